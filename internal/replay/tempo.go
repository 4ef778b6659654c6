package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-logfmt/logfmt"

	"github.com/rcabench/rcabench/internal/replay/traceql"
	"github.com/rcabench/rcabench/schema"
)

const (
	tempoPrefix        = "/tempo"
	defaultTempoTraces = 20
	defaultSpansPerSet = 3
)

func tempo() api {
	return api{
		name: "Tempo", prefix: tempoPrefix, methods: []string{http.MethodGet},
		routes: []route{
			{"/api/traces/{id}", dataQuery, (*call).tempoTrace},
			{"/api/v2/traces/{id}", dataQuery, (*call).tempoTrace},
			{"/api/search", dataQuery, (*call).tempoSearch},
			{"/api/metrics/query", dataQuery, (*call).tempoMetrics},
			{"/api/metrics/query_range", dataQuery, (*call).tempoMetrics},
			{"/api/search/tags", listing, (*call).tempoTags},
			{"/api/v2/search/tags", listing, (*call).tempoTags},
			{"/api/search/tag/{tag}/values", listing, (*call).tempoTagValues},
			{"/api/v2/search/tag/{tag}/values", listing, (*call).tempoTagValues},
			{"/api/status/buildinfo", probe, always(object{"version": "2.8.0"})},
			{"/api/echo", probe, always(plain("echo"))},
			{"/ready", probe, ready},
		},
		price:   (*call).tempoPrice,
		failure: func(_ int, message string) any { return plain(message) },
	}
}

// tempoPrice keeps a listing free only while it cannot tell what happened: it has
// no condition, and its values are names of processes or operations.
func (c *call) tempoPrice(usual cost) cost {
	tag := strings.TrimPrefix(c.request.PathValue("tag"), ".")
	names := slices.Contains([]string{"", "name", "span:name", "host.name"}, tag) ||
		slices.ContainsFunc([]string{"resource.", "service.", "k8s."}, func(prefix string) bool { return strings.HasPrefix(tag, prefix) })
	if usual == listing && (!names || strings.Trim(c.get("q"), "{} ") != "") {
		return dataQuery
	}
	return usual
}

func (c *call) secondVersion() bool { return strings.Contains(c.request.Pattern, "/v2/") }

func (c *call) tempoTrace() (any, error) {
	if accept := c.request.Header.Get("Accept"); strings.Contains(accept, "protobuf") && !strings.Contains(accept, "json") {
		return nil, statusError{http.StatusNotAcceptable, errors.New("protobuf is not supported: ask for application/json")}
	}
	spans := c.traces().byID[traceKey(c.request.PathValue("id"))]
	if spans == nil {
		return nil, errNoTrace
	}
	c.rows = len(spans)
	c.showSpans(spans)
	batches := otlpBatches(traceql.NewTrace(spans, c.traces().resource))
	if c.secondVersion() {
		return object{"trace": object{"resourceSpans": batches}, "metrics": object{}}, nil
	}
	return object{"batches": batches}, nil
}

func (c *call) traceQL() *traceql.Query {
	q, err := traceql.Parse(cmp.Or(strings.TrimSpace(c.get("q")), "{}"))
	c.err = cmp.Or(c.err, err)
	return q
}

func (c *call) tempoWindow() schema.Window {
	if len(c.Traces) == 0 {
		c.err = lacks("traces")
	}
	start, end := c.lokiWindow()
	return schema.Window{Start: schema.TimeOf(c.within(start, end, time.Second)), End: schema.TimeOf(end)}
}

// tagFilter reads the older form of search, in which each value is a part of the text.
func (c *call) tagFilter() func(*traceql.Trace) bool {
	var tests []func(*traceql.Span) bool
	d := logfmt.NewDecoder(strings.NewReader(c.get("tags")))
	for d.ScanRecord() {
		for d.ScanKeyval() {
			key, want := string(d.Key()), strings.ToLower(string(d.Value()))
			if key == "error" && want == "true" || key == "status.code" && want == "error" {
				key, want = "status", "error"
			}
			field := tagField(key)
			tests = append(tests, func(s *traceql.Span) bool { return strings.Contains(strings.ToLower(field.Of(s).Text), want) })
		}
	}
	if d.Err() != nil {
		c.fail("tags", `logfmt, such as service.name=cart`)
	}
	shortest, longest := c.spanDuration("minDuration", 0), c.spanDuration("maxDuration", math.MaxInt64)
	return func(t *traceql.Trace) bool {
		took := int64(t.End - t.Start)
		fails := func(test func(*traceql.Span) bool) bool { return !slices.ContainsFunc(t.Spans, test) }
		return took >= shortest && took <= longest && !slices.ContainsFunc(tests, fails)
	}
}

// tagField takes a name with or without its scope. The name is not empty.
func tagField(tag string) traceql.Field {
	field, ok := traceql.FieldNamed(tag)
	if !ok {
		field, _ = traceql.FieldNamed("." + tag)
	}
	return field
}

func (c *call) tempoSearch() (any, error) {
	window, q, tagged := c.tempoWindow(), c.traceQL(), c.tagFilter()
	limit, perSet := cmp.Or(c.count("limit", 0), defaultTempoTraces), cmp.Or(c.count("spss", 0), defaultSpansPerSet)
	if c.err != nil {
		return nil, c.err
	}
	if q.Metric != nil {
		return nil, fmt.Errorf("%s yields series and not traces: use /api/metrics/query_range", q.Metric.Function)
	}
	found, inspected := []object{}, 0
	for _, t := range c.traces().joined() {
		if len(found) == limit || c.ctx.Err() != nil {
			break
		}
		if t.End < window.Start || t.Start > window.End {
			continue
		}
		inspected++
		if spans := q.Find(t); len(spans) > 0 && tagged(t) {
			found = append(found, c.traceSummary(t, q, spans, perSet))
		}
	}
	if len(found) == 0 {
		c.missFields(q)
	}
	return object{"traces": found, "metrics": object{"inspectedTraces": inspected, "completedJobs": 1, "totalJobs": 1}}, c.ctx.Err()
}

func (c *call) traceSummary(t *traceql.Trace, q *traceql.Query, matched []*traceql.Span, perSet int) object {
	var spans []object
	for _, s := range matched[:min(len(matched), perSet)] {
		span := object{"spanID": s.SpanID, "startTimeUnixNano": nanoseconds(s.Start), "durationNanos": strconv.FormatInt(s.DurationUS*1000, 10)}
		var attributes []object
		for _, field := range q.Fields {
			if v := field.Of(s); field.Name == "name" {
				span["name"] = s.Name
			} else if v.Type != "" && v.Type != traceql.Duration {
				attributes = append(attributes, otlpAttribute(field.Key, v))
			}
		}
		if attributes != nil {
			span["attributes"] = attributes
		}
		spans, c.shown.Traces = append(spans, span), append(c.shown.Traces, *s.Span)
	}
	c.rows += len(spans)
	services := map[string]map[string]int{}
	for _, s := range t.Spans {
		if services[s.Node] == nil {
			services[s.Node] = map[string]int{}
		}
		services[s.Node]["spanCount"]++
		if s.Status == "error" {
			services[s.Node]["errorCount"]++
		}
	}
	set := object{"spans": spans, "matched": len(matched)}
	summary := object{
		"traceID": t.Spans[0].TraceID, "rootServiceName": "<root span not yet received>", "startTimeUnixNano": nanoseconds(t.Start),
		"durationMs": t.End.Sub(t.Start).Milliseconds(), "spanSet": set, "spanSets": []object{set}, "serviceStats": services,
	}
	if t.Root != nil {
		summary["rootServiceName"], summary["rootTraceName"] = t.Root.Node, t.Root.Name
	}
	return summary
}

// missFields notes the attributes that no span has, and the services that there are none of.
func (c *call) missFields(q *traceql.Query) {
	all := c.traces().joined()
	for _, field := range q.Fields {
		has := func(t *traceql.Trace) bool {
			return slices.ContainsFunc(t.Spans, func(s *traceql.Span) bool { return field.Of(s).Type != "" })
		}
		if len(c.missing) < maxMissing && c.ctx.Err() == nil && !slices.ContainsFunc(all, has) {
			var names []string
			for scope, keys := range tagsOf(allSpans(all)) {
				for _, key := range keys {
					names = append(names, scope+"."+key)
				}
			}
			c.miss(field.Name, field.Name, slices.Sorted(slices.Values(names)))
		}
	}
	for _, e := range q.Equalities {
		if e.Key == serviceKey {
			c.missValue(e.Key, e.Text, sortedKeys(c.traces().services))
		}
	}
}

func allSpans(traces []*traceql.Trace) []*traceql.Span {
	var spans []*traceql.Span
	for _, t := range traces {
		spans = append(spans, t.Spans...)
	}
	return spans
}

// found returns the spans that q picks in the whole case.
func (c *call) found(q *traceql.Query) []*traceql.Span {
	var spans []*traceql.Span
	for _, t := range c.traces().joined() {
		if c.err = cmp.Or(c.err, c.ctx.Err()); c.err != nil {
			return nil
		}
		spans = append(spans, q.Find(t)...)
	}
	return spans
}

// tagsOf returns the keys of the spans' attributes, by scope.
func tagsOf(spans []*traceql.Span) map[string][]string {
	own, resource := map[string]bool{}, map[string]bool{}
	for _, s := range spans {
		for _, key := range s.AttributeKeys() {
			own[key] = true
		}
		for key := range s.Resource {
			resource[key] = true
		}
	}
	return map[string][]string{"span": sortedKeys(own), "resource": sortedKeys(resource)}
}

func (c *call) tempoTags() (any, error) {
	tags, wanted := tagsOf(c.found(c.traceQL())), cmp.Or(c.get("scope"), "all")
	if !slices.Contains([]string{"all", "none", "span", "resource", "intrinsic", "event", "link", "instrumentation"}, wanted) {
		c.fail("scope", "span, resource or intrinsic")
	}
	if c.secondVersion() || wanted == "intrinsic" {
		tags["intrinsic"] = traceql.Intrinsics()
	}
	c.limit = c.count("limit", 0)
	scopes, names := []object{}, []string{}
	for _, scope := range sortedKeys(tags) {
		if wanted == "all" || wanted == "none" || wanted == scope {
			scopes, names = append(scopes, object{"name": scope, "tags": first(c, tags[scope])}), append(names, tags[scope]...)
		}
	}
	if c.secondVersion() {
		return object{"scopes": scopes, "metrics": object{}}, c.err
	}
	slices.Sort(names)
	return object{"tagNames": first(c, slices.Compact(names)), "metrics": object{}}, c.err
}

func (c *call) tempoTagValues() (any, error) {
	field, types := tagField(c.request.PathValue("tag")), map[string]traceql.Type{}
	for _, s := range c.found(c.traceQL()) {
		if v := field.Of(s); v.Text != "" {
			types[v.Text] = v.Type
		}
	}
	c.limit = c.count("limit", 0)
	values := first(c, sortedKeys(types))
	if !c.secondVersion() {
		return object{"tagValues": values, "metrics": object{}}, c.err
	}
	typed := []object{}
	for _, value := range values {
		typed = append(typed, object{"type": types[value], "value": value})
	}
	return object{"tagValues": typed, "metrics": object{}}, c.err
}

func (c *call) tempoMetrics() (any, error) {
	c.require("TraceQL such as {} | rate()", "q")
	window, q := c.tempoWindow(), c.traceQL()
	window.End = max(min(window.End, c.Incident.End), window.Start.Add(time.Second))
	ranged, step := strings.HasSuffix(c.request.Pattern, "_range"), window.End.Sub(window.Start)
	if ranged {
		step = c.duration("step", max(step/60, 15*time.Second).Truncate(time.Second))
	}
	if c.err != nil {
		return nil, c.err
	}
	if q.Metric == nil {
		return nil, errors.New("the query yields traces and not series: end it with a function such as | rate()")
	}
	spans := slices.DeleteFunc(c.found(q), func(s *traceql.Span) bool { return !window.Contains(s.Start) })
	if len(spans) == 0 {
		c.missFields(q)
	}
	measured, err := q.Metric.Measure(spans, window, step)
	series := []object{}
	for _, s := range measured {
		var names, samples []object
		for _, label := range s.Labels {
			names = append(names, otlpAttribute(label.Key, label.Value))
		}
		for i, at := range s.Times {
			samples = append(samples, object{"timestampMs": strconv.FormatInt(at.UTC().UnixMilli(), 10), "value": s.Values[i]})
		}
		c.rows += len(samples)
		if ranged {
			series = append(series, object{"labels": names, "samples": samples})
		} else if len(samples) > 0 {
			series = append(series, object{"labels": names, "value": s.Values[0]})
		}
	}
	return object{"series": series, "metrics": object{}}, cmp.Or(c.err, err)
}
