package replay

import (
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/schema"
)

func (c *call) showSpans(spans []*schema.Span) {
	for _, s := range spans {
		c.shown.Traces = append(c.shown.Traces, *s)
	}
}

// showSeries notes the bundle's series behind a result. One that sums over nodes
// shows none of them, and one that picks some shows only those.
func (c *call) showSeries(read []scrape.Series, r result, w schema.Window) {
	named := map[string]bool{}
	name := func(l labels.Label) { named[l.Value] = true }
	switch found := r.Result.(type) {
	case promql.Vector:
		for _, s := range found {
			s.Metric.Range(name)
		}
	case promql.Matrix:
		for _, s := range found {
			s.Metric.Range(name)
		}
	}
	var sources []*schema.Series
	seen, nodes := map[*schema.Series]bool{}, map[string]bool{}
	for _, s := range read {
		for _, from := range s.From {
			if !seen[from] {
				seen[from], nodes[from.Node] = true, true
				sources = append(sources, from)
			}
		}
	}
	for _, s := range sources {
		if c.rows > 0 && s.Node != "" && (len(nodes) == 1 || named[s.Node] || named[s.Instance]) {
			c.shown.Metrics = append(c.shown.Metrics, s.Within(w))
		}
	}
}
