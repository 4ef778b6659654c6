package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/rcabench/rcabench/internal/replay/scrape"
)

const (
	// maxSamples is how many points a query may hold in memory at once.
	maxSamples       = 5_000_000
	maxSubquerySteps = 100_000
	maxSubqueryReads = 10_000_000
	subqueryStep     = 15 * time.Second
)

var promParser = sync.OnceValue(func() parser.Parser { return parser.NewParser(parser.Options{}) })

var engine = sync.OnceValue(func() *promql.Engine {
	return promql.NewEngine(promql.EngineOpts{
		MaxSamples: maxSamples, Timeout: timeLimit, Parser: promParser(), EnableAtModifier: true, EnableNegativeOffset: true,
		NoStepSubqueryIntervalFn: func(int64) int64 { return subqueryStep.Milliseconds() },
	})
})

// A schedule is the times at which a query is evaluated. With no step it is an
// instant query, at start.
type schedule struct {
	start, end time.Time
	step       time.Duration
}

func (c *call) instant(at time.Time) schedule {
	return schedule{start: c.upToNow(at), end: c.upToNow(at)}
}

func (c *call) steps(start, end time.Time, step time.Duration) schedule {
	start = c.within(start, end, step)
	if end.Sub(c.now) > max(step, time.Minute) {
		c.warnings = append(c.warnings, "the recording ends at "+c.now.Format(time.RFC3339))
	}
	s := schedule{c.upToNow(start), c.upToNow(end), step}
	if c.err == nil && s.end.Sub(s.start)/step > maxSteps {
		c.err = fmt.Errorf("exceeded the limit of %d points per series: lengthen the step", maxSteps)
	}
	return s
}

func (s schedule) timesMS() []int64 {
	var times []int64
	for at := s.start.UnixMilli(); at <= s.end.UnixMilli(); at += max(s.step.Milliseconds(), 1) {
		times = append(times, at)
	}
	return times
}

// A result is the data of an answer to a query, in Prometheus and Loki alike.
type result struct {
	Type   parser.ValueType `json:"resultType"`
	Result any              `json:"result"`
	Stats  *lokiStats       `json:"stats,omitempty"`
	Flags  []string         `json:"encodingFlags,omitempty"`
}

func (c *call) promQL(from scrape.Selector, text string, s schedule, lookback time.Duration) (result, error) {
	var q promql.Query
	var err error
	if options := promql.NewPrometheusQueryOpts(false, lookback, nil); s.step == 0 {
		q, err = engine().NewInstantQuery(c.ctx, from, options, text, s.start)
	} else {
		q, err = engine().NewRangeQuery(c.ctx, from, options, text, s.start, s.end, s.step)
	}
	if err != nil {
		return result{}, fmt.Errorf(`invalid parameter "query": %w`, err)
	}
	defer q.Close()
	if err := checkSubqueries(q.Statement().(*parser.EvalStmt).Expr, s.end.Sub(s.start).Seconds(), float64(len(s.timesMS()))); err != nil {
		return result{}, err
	}
	answer := q.Exec(c.ctx)
	if _, late := errors.AsType[promql.ErrQueryTimeout](answer.Err); late {
		return result{}, context.DeadlineExceeded
	} else if answer.Err != nil {
		return result{}, statusError{http.StatusUnprocessableEntity, answer.Err}
	}
	warnings, _ := answer.Warnings.AsStrings(text, 10, 0)
	c.warnings = append(c.warnings, warnings...)

	// The engine reuses a result's memory once its query is closed.
	out := result{Type: answer.Value.Type(), Result: answer.Value}
	switch v := answer.Value.(type) {
	case promql.Vector:
		v = first(c, v)
		out.Result, c.rows = append(promql.Vector{}, v...), len(v)
	case promql.Matrix:
		m := append(promql.Matrix{}, first(c, v)...)
		for i := range m {
			m[i].Floats = slices.Clone(m[i].Floats)
		}
		out.Result, c.rows = m, m.TotalSamples()
	default:
		c.rows = 1
	}
	return out, nil
}

// checkSubqueries bounds the subqueries under n, which is evaluated at a number of
// steps over a span of seconds. The engine allocates for every step before its own
// limits apply, and reads all of a series' windows without looking at the clock.
func checkSubqueries(n parser.Node, seconds, steps float64) error {
	if sub, ok := n.(*parser.SubqueryExpr); ok {
		step := cmp.Or(sub.Step, subqueryStep).Seconds()
		reads := steps * sub.Range.Seconds() / step
		seconds += sub.Range.Seconds()
		if steps = seconds/step + 1; steps > maxSubquerySteps || reads > maxSubqueryReads {
			return statusError{http.StatusUnprocessableEntity, fmt.Errorf("a subquery is past the limit of %d steps, or of %d over all its windows: lengthen its step", maxSubquerySteps, maxSubqueryReads)}
		}
	}
	for child := range parser.ChildrenIter(n) {
		if err := checkSubqueries(child, seconds, steps); err != nil {
			return err
		}
	}
	return nil
}

// first applies Prometheus's limit parameter.
func first[S ~[]E, E any](c *call, items S) S {
	if c.limit == 0 || len(items) <= c.limit {
		return items
	}
	c.warnings = append(c.warnings, "results truncated due to limit")
	return items[:c.limit]
}
