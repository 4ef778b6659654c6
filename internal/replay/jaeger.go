package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

const defaultTraces = 100

func jaeger() api {
	return api{
		name: "Jaeger", methods: []string{http.MethodGet},
		routes: []route{
			{"/api/traces", dataQuery, (*call).searchTraces},
			{"/api/traces/{id}", dataQuery, (*call).oneTrace},
			{"/api/dependencies", dataQuery, (*call).dependencies},
			{"/api/services", listing, (*call).services},
			{"/api/services/{service}/operations", listing, (*call).operationNames},
			{"/api/operations", listing, (*call).operations},
		},
		failure: func(status int, message string) any {
			return jaegerBody{Errors: []object{{"code": status, "msg": message}}}
		},
	}
}

type jaegerBody struct {
	Data   any      `json:"data"`
	Total  int      `json:"total"`
	Limit  int      `json:"limit"`
	Offset int      `json:"offset"`
	Errors []object `json:"errors"`
}

func (c *call) services() (any, error) {
	names := sortedKeys(c.traces().services)
	return jaegerBody{Data: names, Total: len(names)}, nil
}

// operationsOf maps the names of a service's spans to their kinds.
func (c *call) operationsOf(service string) map[string]map[string]bool {
	kinds := map[string]map[string]bool{}
	for i := range c.Traces {
		if s := &c.Traces[i]; s.Node == service {
			if kinds[s.Name] == nil {
				kinds[s.Name] = map[string]bool{}
			}
			kinds[s.Name][s.Kind] = true
		}
	}
	return kinds
}

func (c *call) operationNames() (any, error) {
	names := sortedKeys(c.operationsOf(c.request.PathValue("service")))
	return jaegerBody{Data: names, Total: len(names)}, nil
}

func (c *call) operations() (any, error) {
	c.require("the name of a service", "service")
	kinds, list := c.operationsOf(c.get("service")), []object{}
	for _, name := range sortedKeys(kinds) {
		for _, kind := range sortedKeys(kinds[name]) {
			if cmp.Or(c.get("spanKind"), kind) == kind {
				list = append(list, object{"name": name, "spanKind": kind})
			}
		}
	}
	return jaegerBody{Data: list, Total: len(list)}, c.err
}

var errNoTrace = statusError{http.StatusNotFound, errors.New("trace not found")}

func (c *call) oneTrace() (any, error) {
	body, err := c.tracesByID([]string{c.request.PathValue("id")})
	if len(body.Errors) > 0 {
		return nil, errNoTrace
	}
	return body, err
}

func (c *call) tracesByID(ids []string) (jaegerBody, error) {
	var body jaegerBody
	var found [][]*schema.Span
	for _, id := range ids {
		if spans := c.traces().byID[traceKey(id)]; spans != nil {
			found, c.rows = append(found, spans), c.rows+len(spans)
		} else {
			body.Errors = append(body.Errors, object{"msg": errNoTrace.Error(), "traceID": id})
		}
	}
	// A span is some hundreds of bytes, so more would only be refused later.
	if c.rows > maxReply/256 {
		return body, errTooLarge
	}
	traces := []object{}
	for _, spans := range found {
		traces = append(traces, c.traces().jaegerTrace(spans))
		c.showSpans(spans)
	}
	body.Data = traces
	return body, nil
}

// epoch reads a whole number of units since 1970. One that is in a larger unit
// would be a moment in 1970, with nothing in it, and is refused.
func (c *call) epoch(name string, unit time.Duration, unitName string, fallback time.Time) time.Time {
	return parameter(c, name, fallback, "Unix "+unitName, func(text string) (time.Time, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		t := time.Unix(0, n*int64(unit))
		return t, err == nil && n >= 0 && n < latest.UnixNano()/int64(unit) && (t.Year() > 1970 || name == "start" || name == "from")
	})
}

func (c *call) spanDuration(name string, fallback int64) int64 {
	return parameter(c, name, fallback, "a duration such as 250ms", func(text string) (int64, bool) {
		d, err := time.ParseDuration(text)
		return cmp.Or(d.Microseconds(), fallback), err == nil
	})
}

func (c *call) wantedTags() (map[string]string, error) {
	tags := map[string]string{}
	for _, tag := range c.request.Form["tag"] {
		key, value, ok := strings.Cut(tag, ":")
		if !ok {
			return nil, fmt.Errorf("malformed tag %.100q (want key:value)", tag)
		}
		tags[key] = value
	}
	for _, text := range c.request.Form["tags"] {
		if json.Unmarshal([]byte(text), &tags) != nil {
			return nil, fmt.Errorf(`malformed tags %.100q (want a JSON object of strings, such as {"error":"true"})`, text)
		}
	}
	return tags, nil
}

// searchTraces returns the latest traces in which one span meets all the conditions.
func (c *call) searchTraces() (any, error) {
	if len(c.Traces) == 0 {
		return nil, lacks("traces")
	}
	if ids := c.request.Form["traceID"]; len(ids) > 0 {
		return c.tracesByID(ids)
	}
	c.require("the name of a service", "service")
	end := c.epoch("end", time.Microsecond, "microseconds", c.now.Add(skew))
	start := c.epoch("start", time.Microsecond, "microseconds", time.Time{})
	if start.IsZero() {
		start = c.upToNow(end).Add(-c.duration("lookback", 48*time.Hour))
	} else {
		start = c.within(start, end, time.Second)
	}
	shortest, longest := c.spanDuration("minDuration", 0), c.spanDuration("maxDuration", math.MaxInt64)
	if longest < shortest {
		c.fail("maxDuration", "at least minDuration")
	}
	limit := cmp.Or(c.count("limit", defaultTraces), defaultTraces)
	tags, err := c.wantedTags()
	if err = cmp.Or(c.err, err); err != nil {
		return nil, err
	}
	service, operation, window := c.get("service"), c.get("operation"), schema.Window{Start: schema.TimeOf(start), End: schema.TimeOf(end)}
	var ids []string
	seen := map[string]bool{}
	for i := len(c.Traces) - 1; i >= 0 && len(ids) < limit; i-- {
		s := &c.Traces[i]
		if s.Node == service && cmp.Or(operation, s.Name) == s.Name && window.Contains(s.Start) &&
			s.DurationUS >= shortest && s.DurationUS <= longest && !seen[s.TraceID] && c.traces().hasTags(s, tags) {
			seen[s.TraceID], ids = true, append(ids, s.TraceID)
		}
	}
	if len(ids) == 0 {
		c.missValue("service", service, sortedKeys(c.traces().services))
	}
	return c.tracesByID(ids)
}

// dependencies has every edge of the topology, with a count of 0 if no trace shows it.
func (c *call) dependencies() (any, error) {
	end := c.epoch("endTs", time.Millisecond, "milliseconds", c.now)
	lookback := parameter(c, "lookback", 24*time.Hour, "milliseconds", func(text string) (time.Duration, bool) {
		d, err := time.ParseDuration(text + "ms")
		return cmp.Or(d, 24*time.Hour), err == nil && d >= 0
	})
	end = c.upToNow(end)
	counts := c.traces().calls(schema.Window{Start: schema.TimeOf(end.Add(-lookback)), End: schema.TimeOf(end.Add(skew))})
	for _, e := range c.Topology.Edges {
		counts[e] += 0
	}
	links := []object{}
	for _, e := range slices.SortedFunc(maps.Keys(counts), func(a, b schema.Edge) int {
		return cmp.Or(strings.Compare(a.From, b.From), strings.Compare(a.To, b.To))
	}) {
		if service := c.get("service"); service == "" || service == e.From || service == e.To {
			links = append(links, object{"parent": e.From, "child": e.To, "callCount": counts[e]})
		}
	}
	c.rows = len(links)
	return jaegerBody{Data: links}, c.err
}
