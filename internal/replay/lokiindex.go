package replay

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/rcabench/rcabench/internal/replay/logql"
)

// A streamSize is what one stream logged in a range.
type streamSize struct {
	labels       labels.Labels
	lines, bytes int
}

func (c *call) streamSizes() (*logql.Query, map[string]*streamSize) {
	c.require(`a stream selector, such as {service="cart"}`, "query")
	start, end := c.lokiWindow()
	start = c.within(start, end, time.Second)
	q, err := logql.ParseSelector(c.get("query"))
	if c.err = cmp.Or(c.err, err); c.err != nil {
		return nil, nil
	}
	sizes := map[string]*streamSize{}
	c.err = c.logs().Scan(c.ctx, q, start.UnixNano(), end.UnixNano(), false, func(e logql.Entry) bool {
		id := e.Stream.String()
		if sizes[id] == nil {
			sizes[id] = &streamSize{labels: e.Stream}
		}
		sizes[id].lines++
		sizes[id].bytes += len(e.Line)
		return true
	})
	return q, sizes
}

func (c *call) lokiIndexStats() (any, error) {
	q, sizes := c.streamSizes()
	if c.err != nil {
		return nil, c.err
	}
	lines, bytes := 0, 0
	for _, size := range sizes {
		lines, bytes = lines+size.lines, bytes+size.bytes
	}
	if c.rows = min(lines, 1); lines == 0 {
		c.missStreams(q)
	}
	return object{"streams": len(sizes), "chunks": len(sizes), "entries": lines, "bytes": bytes}, nil
}

// lokiVolume adds up bytes by the selector's labels or by targetLabels, the largest first.
func (c *call) lokiVolume() (any, error) {
	q, sizes := c.streamSizes()
	c.limit = c.count("limit", defaultLines)
	by := cmp.Or(c.get("aggregateBy"), "series")
	if by != "series" && by != "labels" {
		c.fail("aggregateBy", "series or labels")
	}
	if c.err != nil {
		return nil, c.err
	}
	targets := strings.FieldsFunc(c.get("targetLabels"), func(r rune) bool { return r == ',' || r == ' ' })
	if len(targets) == 0 && by == "series" {
		for _, m := range q.Selectors()[0] {
			targets = append(targets, m.Name)
		}
	}
	volumes := map[string]*promql.Sample{}
	add := func(set labels.Labels, bytes int) {
		if volumes[set.String()] == nil {
			volumes[set.String()] = &promql.Sample{Metric: set, T: c.now.UnixMilli()}
		}
		volumes[set.String()].F += float64(bytes)
	}
	for _, size := range sizes {
		if by == "series" {
			add(size.labels.MatchLabels(true, targets...), size.bytes)
			continue
		}
		size.labels.Range(func(l labels.Label) {
			if len(targets) == 0 || slices.Contains(targets, l.Name) {
				add(labels.FromStrings(l.Name, ""), size.bytes)
			}
		})
	}
	vector := promql.Vector{}
	for _, id := range sortedKeys(volumes) {
		vector = append(vector, *volumes[id])
	}
	slices.SortStableFunc(vector, func(a, b promql.Sample) int { return cmp.Compare(b.F, a.F) })
	vector = first(c, vector)
	c.rows = len(vector)
	return c.lokiResult(q, result{Type: parser.ValueTypeVector, Result: vector})
}
