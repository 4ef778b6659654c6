package traceql

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

const maxPoints = 500_000

var metricFunctions = []string{"rate", "count_over_time", "sum_over_time", "avg_over_time", "min_over_time", "max_over_time", "quantile_over_time"}

// A Metric turns spans into series.
type Metric struct {
	Function  string
	of        Field
	quantiles []float64
	by        []Field
}

// A Series is the points of one group of spans.
type Series struct {
	Labels []Label
	// Times are the ends of the steps.
	Times  []schema.Time
	Values []float64
}

// A Label is a field and its value.
type Label struct {
	Key   string
	Value Value
}

// Measure groups spans that start in a window, and sums them up for each step. A
// count is 0 in a step that has none, and other figures are absent.
func (m *Metric) Measure(spans []*Span, w schema.Window, step time.Duration) ([]Series, error) {
	steps := max(int((w.End.Sub(w.Start)+step-1)/step), 1)
	groups := map[string][]*Span{}
	for _, s := range spans {
		key := fmt.Sprint(m.labels(s))
		groups[key] = append(groups[key], s)
	}
	if len(groups)*steps*max(len(m.quantiles), 1) > maxPoints {
		return nil, fmt.Errorf("the query is past the limit of %d points: lengthen the step, or group by less", maxPoints)
	}
	var all []Series
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		byStep := make([][]*Span, steps)
		for _, s := range groups[key] {
			i := min(int(s.Start.Sub(w.Start)/step), steps-1)
			byStep[i] = append(byStep[i], s)
		}
		add := func(figure func([]float64) float64, more ...Label) {
			series := Series{Labels: append(m.labels(groups[key][0]), more...)}
			for i, inStep := range byStep {
				if values := numbers(inStep, m.of); len(values) > 0 || m.of.Of == nil {
					series.Times = append(series.Times, w.Start.Add(time.Duration(i+1)*step))
					series.Values = append(series.Values, figure(values))
				}
			}
			all = append(all, series)
		}
		switch m.Function {
		case "quantile_over_time":
			for _, q := range m.quantiles {
				label := Label{"p", Value{Float, strconv.FormatFloat(q, 'g', -1, 64), q}}
				add(func(values []float64) float64 { return stats.NearestRank(values, q) }, label)
			}
		case "rate":
			add(func(values []float64) float64 { return float64(len(values)) / step.Seconds() })
		default:
			add(func(values []float64) float64 { return reduce(strings.TrimSuffix(m.Function, "_over_time"), values) })
		}
	}
	return all, nil
}

func (m *Metric) labels(s *Span) []Label {
	if len(m.by) == 0 && len(m.quantiles) == 0 {
		return []Label{{"__name__", text(m.Function)}}
	}
	var labels []Label
	for _, field := range m.by {
		v := field.Of(s)
		if v.Type == "" {
			v = text("<nil>")
		}
		labels = append(labels, Label{field.Name, v})
	}
	return labels
}
