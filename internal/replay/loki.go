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

	"github.com/prometheus/prometheus/model/labels"

	"github.com/rcabench/rcabench/internal/replay/logql"
)

const (
	defaultLines = 100
	maxLines     = 5000
)

func loki() api {
	return api{
		name: "Loki", methods: []string{http.MethodGet, http.MethodPost},
		routes: []route{
			{"/loki/api/v1/query", dataQuery, (*call).lokiInstant},
			{"/loki/api/v1/query_range", dataQuery, (*call).lokiRange},
			{"/loki/api/v1/index/stats", dataQuery, (*call).lokiIndexStats},
			{"/loki/api/v1/index/volume", dataQuery, (*call).lokiVolume},
			{"/loki/api/v1/labels", listing, (*call).lokiLabels},
			{"/loki/api/v1/label/{name}/values", listing, (*call).lokiLabels},
			{"/loki/api/v1/series", listing, (*call).lokiSeries},
			{"/loki/api/v1/status/buildinfo", probe, always(object{"version": "3.5.0"})},
			{"/ready", probe, ready},
		},
		failure: func(_ int, message string) any { return plain(message) },
	}
}

type lokiStats struct {
	Summary struct {
		Returned int `json:"totalEntriesReturned"`
	} `json:"summary"`
}

func (c *call) lokiResult(q *logql.Query, r result) (any, error) {
	if c.rows == 0 {
		c.missStreams(q)
	}
	r.Stats = &lokiStats{}
	r.Stats.Summary.Returned = c.rows
	return c.success(r)
}

func (c *call) missStreams(q *logql.Query) {
	streams, _ := c.logs().Streams("")
	for _, selector := range q.Selectors() {
		c.missMatchers(selector, streams)
	}
}

// lokiTime takes a whole number of up to ten digits for seconds, as Loki does.
func (c *call) lokiTime(name string, fallback time.Time) time.Time {
	return parameter(c, name, fallback, "Unix nanoseconds or seconds, or RFC 3339", func(text string) (time.Time, bool) {
		if ns, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) > 10 {
			// Milliseconds or microseconds would be a moment in 1970, with no lines.
			return time.Unix(0, ns), ns > 1e16 && ns < latest.UnixNano()
		}
		return readTime(text)
	})
}

func (c *call) logQL() *logql.Query {
	c.require("LogQL, in the URL or a form-encoded body", "query")
	if c.err != nil {
		return nil
	}
	q, err := logql.Parse(c.get("query"))
	if c.err = err; err == nil && len(c.Logs)+len(c.Events) == 0 {
		c.err = lacks("logs")
	}
	return q
}

func (c *call) lokiInstant() (any, error) {
	s := c.instant(c.lokiTime("time", c.now))
	q := c.logQL()
	if c.err != nil {
		return nil, c.err
	}
	if !q.IsMetric() {
		return nil, errors.New("log queries are not supported as an instant query type: use /loki/api/v1/query_range")
	}
	return c.lokiMetric(q, s)
}

// lokiWindow reads start, end and since, which Tempo has too. The window has yet to
// pass through call.within.
func (c *call) lokiWindow() (start, end time.Time) {
	end = c.lokiTime("end", c.now.Add(skew))
	if c.get("start") == "" && end.After(c.now.Add(skew)) {
		end = c.now.Add(skew)
	}
	return c.lokiTime("start", c.upToNow(end).Add(-c.duration("since", time.Hour))), end
}

func (c *call) lokiRange() (any, error) {
	start, end := c.lokiWindow()
	q := c.logQL()
	if c.err != nil {
		return nil, c.err
	}
	if !q.IsMetric() {
		return c.lokiLines(q, c.within(start, end, time.Second), end)
	}
	usual := time.Duration(math.Max(math.Floor(end.Sub(start).Seconds()/250), 1)) * time.Second
	s := c.steps(start, end, c.duration("step", usual))
	if c.err != nil {
		return nil, c.err
	}
	return c.lokiMetric(q, s)
}

func (c *call) lokiMetric(q *logql.Query, s schedule) (any, error) {
	ranges, err := c.logs().Measure(c.ctx, q, s.timesMS())
	if err != nil {
		return nil, err
	}
	r, err := c.promQL(ranges, q.PromQL, s, time.Millisecond)
	if err != nil {
		return nil, fmt.Errorf("evaluating %.200s: %w", q.PromQL, err)
	}
	return c.lokiResult(q, r)
}

type stream struct {
	Labels labels.Labels `json:"stream"`
	Values [][]any       `json:"values"`
}

func (c *call) lokiLines(q *logql.Query, start, end time.Time) (any, error) {
	limit, interval := c.count("limit", defaultLines), c.duration("interval", 0)
	if limit == 0 || limit > maxLines {
		c.fail("limit", fmt.Sprintf("1 to %d lines", maxLines))
	}
	backward := parameter(c, "direction", true, "forward or backward", func(text string) (bool, bool) {
		return strings.EqualFold(text, "backward"), strings.EqualFold(text, "backward") || strings.EqualFold(text, "forward")
	})
	if c.err != nil {
		return nil, c.err
	}
	streams, known := []*stream{}, map[string]*stream{}
	categorized := strings.Contains(c.request.Header.Get("X-Loki-Response-Encoding-Flags"), categorizeLabels)
	var previous int64
	size := 0
	err := c.logs().Scan(c.ctx, q, start.UnixNano(), end.UnixNano(), backward, func(e logql.Entry) bool {
		if c.rows > 0 && time.Duration(e.NS-previous).Abs() < interval {
			return true
		}
		set, value := e.Labels, []any{strconv.FormatInt(e.NS, 10), e.Line}
		if categorized {
			var others object
			set, others = categorize(e)
			value = append(value, others)
		}
		id := set.String()
		if known[id] == nil {
			known[id] = &stream{Labels: set}
			streams = append(streams, known[id])
		}
		known[id].Values = append(known[id].Values, value)
		if e.Log != nil {
			c.shown.Logs = append(c.shown.Logs, *e.Log)
		} else {
			c.shown.Events = append(c.shown.Events, *e.Event)
		}
		size += len(e.Line) + len(id)
		previous = e.NS
		c.rows++
		return c.rows < limit && size <= maxReply
	})
	if err != nil {
		return nil, err
	}
	if size > maxReply {
		return nil, errTooLarge
	}
	r := result{Type: "streams", Result: streams}
	if categorized {
		r.Flags = []string{categorizeLabels}
	}
	return c.lokiResult(q, r)
}

const categorizeLabels = "categorize-labels"

// categorize tells the labels of an entry's stream from its own.
func categorize(e logql.Entry) (stream labels.Labels, others object) {
	indexed, categories := map[string]string{}, map[string]map[string]string{"structuredMetadata": {}, "parsed": {}}
	e.Labels.Range(func(l labels.Label) {
		switch l.Value {
		case e.Stream.Get(l.Name):
			indexed[l.Name] = l.Value
		case e.Metadata.Get(l.Name):
			categories["structuredMetadata"][l.Name] = l.Value
		default:
			categories["parsed"][l.Name] = l.Value
		}
	})
	others = object{}
	for category, set := range categories {
		if len(set) > 0 {
			others[category] = set
		}
	}
	return labels.FromMap(indexed), others
}

// lokiLabels, like every listing, covers the whole case: see call.matched.
func (c *call) lokiLabels() (any, error) {
	sets, err := c.logs().Streams(c.get("query"))
	if err != nil {
		return nil, err
	}
	return c.success(labelList(sets, c.request.PathValue("name")))
}

func (c *call) lokiSeries() (any, error) {
	selectors := slices.Concat(c.request.Form["match[]"], c.request.Form["match"])
	if len(selectors) == 0 {
		selectors = []string{"{}"}
	}
	all := []labels.Labels{}
	for _, selector := range selectors {
		sets, err := c.logs().Streams(selector)
		if err = cmp.Or(err, c.ctx.Err()); err != nil {
			return nil, err
		}
		all = append(all, sets...)
		slices.SortFunc(all, labels.Compare)
		all = slices.CompactFunc(all, labels.Equal)
	}
	return c.success(all)
}
