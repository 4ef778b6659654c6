package logql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/rcabench/rcabench/internal/replay/scrape"
)

const (
	// What the ranges of one query may yield, before they are aggregated.
	maxSeries = 50_000
	maxPoints = 2_000_000
	// maxRange keeps times in nanoseconds from overflowing.
	maxRange = 10 * 365 * 24 * time.Hour
)

// A Query yields either log lines or, if it is a metric query, numbers.
type Query struct {
	lines *filter
	// PromQL is a metric query with each range, such as rate({...}[5m]), replaced
	// by the name of a metric that Logs.Measure provides.
	PromQL string
	ranges []measure
	// grouped are the labels that it groups by. A series keeps no other metadata.
	grouped []string
}

type measure struct {
	filter
	width, offset    time.Duration
	bytes, perSecond bool
	// summary is nil where the lines' amounts are added up.
	summary  func([]float64) float64
	grouping *grouping
}

// Selectors returns the stream selectors of q.
func (q *Query) Selectors() [][]*labels.Matcher {
	if q.lines != nil {
		return [][]*labels.Matcher{q.lines.selector}
	}
	var all [][]*labels.Matcher
	for _, m := range q.ranges {
		all = append(all, m.selector)
	}
	return all
}

// IsMetric reports whether q yields numbers.
func (q *Query) IsMetric() bool { return q.lines == nil }

// Parse reads a query.
func Parse(text string) (*Query, error) {
	e, err := parse(text)
	if err != nil {
		return nil, err
	}
	for e.First.Group != nil && len(e.Rest) == 0 {
		e = e.First.Group
	}
	q := &Query{}
	if e.First.Logs != nil && len(e.Rest) == 0 {
		f, err := compile(e.First.Logs)
		q.lines = &f
		if f.unwraps {
			err = errors.New("unwrap needs a function around it, as in avg_over_time({...} | unwrap took [5m])")
		}
		return q, err
	}
	q.PromQL, err = q.translate(e)
	return q, err
}

func (q *Query) translate(e *expression) (string, error) {
	first, err := q.operand(e.First)
	if err != nil {
		return "", err
	}
	words := []string{first}
	for _, next := range e.Rest {
		if words = append(words, next.Operator); next.Bool {
			words = append(words, "bool")
		}
		if next.Matching != "" {
			words = append(words, q.list(next.Matching, next.Labels))
		}
		operand, err := q.operand(next.Operand)
		if err != nil {
			return "", err
		}
		words = append(words, operand)
	}
	return strings.Join(words, " "), nil
}

func (q *Query) list(word string, n names) string {
	if word == "by" {
		q.grouped = append(q.grouped, n.Names...)
	}
	return word + " (" + strings.Join(n.Names, ", ") + ")"
}

func (q *Query) operand(o operand) (string, error) {
	switch {
	case o.Number != "":
		return o.Number, nil
	case o.Vector != "":
		return "vector(" + o.Vector + ")", nil
	case o.Range != nil:
		return q.addRange(o.Range)
	case o.Group != nil:
		inner, err := q.translate(o.Group)
		return "(" + inner + ")", err
	case o.Logs != nil:
		return "", errors.New("log lines cannot be added up or compared: count them first, as in count_over_time({...}[5m])")
	}
	a := o.Aggregate
	inner, err := q.translate(&a.Of)
	if a.K != "" {
		inner = a.K + ", " + inner
	}
	text := a.Function + "(" + inner + ")"
	for _, g := range []*grouping{a.Before, a.After} {
		if g != nil {
			text += " " + q.list(g.Word, g.Labels)
		}
	}
	return text, err
}

func (q *Query) addRange(r *rangeCall) (string, error) {
	f, err := compile(&r.Logs, r.Stages...)
	if err != nil {
		return "", err
	}
	width, badWidth := model.ParseDuration(r.Range)
	offset, badOffset := model.ParseDuration(cmp.Or(r.Offset, "0s"))
	if err := cmp.Or(badWidth, badOffset); err != nil {
		return "", err
	}
	if width == 0 || time.Duration(max(width, offset)) > maxRange {
		return "", errors.New("a range runs from 1ms to 10y, and an offset up to 10y")
	}
	quantile, _ := readNumber(r.Quantile)
	m := measure{
		filter: f, width: time.Duration(width), offset: time.Duration(offset), summary: summary(r.Function, quantile), grouping: r.Grouping,
		bytes: strings.HasPrefix(r.Function, "bytes"), perSecond: strings.HasSuffix(r.Function, "rate"),
	}
	ofValues := m.summary != nil || r.Function == "sum_over_time"
	switch {
	case (r.Quantile != "") != (r.Function == "quantile_over_time") || quantile > 1:
		return "", errors.New("only quantile_over_time starts with a number, which runs from 0 to 1")
	case ofValues && !f.unwraps:
		return "", fmt.Errorf("%s needs | unwrap LABEL", r.Function)
	case f.unwraps && !ofValues && r.Function != "rate":
		return "", fmt.Errorf("%s takes no unwrap", r.Function)
	case r.Grouping != nil && m.summary == nil:
		return "", fmt.Errorf("%s takes no grouping: put sum by (...) around it", r.Function)
	case r.Grouping != nil:
		q.list(r.Grouping.Word, r.Grouping.Labels)
	}
	q.ranges = append(q.ranges, m)
	return rangeName(len(q.ranges) - 1), nil
}

func rangeName(i int) string { return "range" + strconv.Itoa(i+1) }

// Measure evaluates the ranges of a metric query at each of the times, which
// are in milliseconds and rise. It returns the storage for q.PromQL, which must be
// evaluated at those times with no looking back.
func (l *Logs) Measure(ctx context.Context, q *Query, timesMS []int64) (scrape.Selector, error) {
	byName := map[string][]scrape.Series{}
	series, points := 0, 0
	for i, m := range q.ranges {
		groups, err := l.group(ctx, m, q.grouped, timesMS)
		if err != nil {
			return nil, err
		}
		series += len(groups)
		for _, g := range groups {
			values := g.measure(ctx, m, timesMS)
			if points += len(values); series > maxSeries || points > maxPoints {
				return nil, errTooMany
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			byName[rangeName(i)] = append(byName[rangeName(i)], scrape.Series{Metric: g.labels, Read: scrape.Stored(func() []promql.FPoint { return values })})
		}
	}
	return func(name ...*labels.Matcher) []scrape.Series { return byName[name[0].Value] }, nil
}

var errTooMany = fmt.Errorf("the query is past the limit of %d series or %d points before aggregation (narrow the selector, lengthen the step, or add | keep LABEL)", maxSeries, maxPoints)

// A group is the lines that have one set of labels.
type group struct {
	labels labels.Labels
	ns     []int64
	// totals[i] is the lines or bytes before line i.
	totals  []float64
	amounts []float64
}

// window returns the start and, just past it, the end of the range that ends at ms.
func (m measure) window(ms int64) (fromNS, toNS int64) {
	toNS = ms*1e6 - int64(m.offset) + 1
	return toNS - int64(m.width), toNS
}

func (l *Logs) group(ctx context.Context, m measure, grouped []string, timesMS []int64) (groups []*group, failure error) {
	from, _ := m.window(timesMS[0])
	_, to := m.window(timesMS[len(timesMS)-1])
	known := map[string]*group{}
	var key []byte
	err := l.scan(ctx, m.filter, from, to, false, func(r row, e *entry) bool {
		if kind := e.Get(errorLabel); kind != "" {
			failure = fmt.Errorf(`pipeline error: %s for a line of %s (add | __error__="" to skip such lines)`, kind, l.streams[r.stream])
			return false
		}
		e.metadata.Range(func(label labels.Label) {
			if !slices.Contains(grouped, label.Name) {
				e.Del(label.Name)
			}
		})
		found := e.Labels()
		if by := m.grouping; by != nil {
			found = found.MatchLabels(by.Word == "by", by.Labels.Names...)
		}
		key = found.Bytes(key)
		g := known[string(key)]
		if g == nil {
			g = &group{labels: found, totals: []float64{0}}
			known[string(key)], groups = g, append(groups, g)
		}
		amount := 1.0
		if m.bytes {
			amount = float64(len(e.text))
		} else if m.unwraps {
			amount = e.value
		}
		g.amounts = append(g.amounts, amount)
		g.ns, g.totals = append(g.ns, r.ns), append(g.totals, g.totals[len(g.ns)]+amount)
		return len(groups) <= maxSeries
	})
	slices.SortFunc(groups, func(a, b *group) int { return labels.Compare(a.labels, b.labels) })
	return groups, cmp.Or(err, failure)
}

func (g *group) measure(ctx context.Context, m measure, timesMS []int64) []promql.FPoint {
	var points []promql.FPoint
	for _, ms := range timesMS {
		from, to := m.window(ms)
		first, _ := slices.BinarySearch(g.ns, from)
		past, _ := slices.BinarySearch(g.ns, to)
		if first == past || ctx.Err() != nil {
			continue
		}
		v := g.totals[past] - g.totals[first]
		if m.summary != nil {
			v = m.summary(g.amounts[first:past])
		}
		if m.perSecond {
			v /= m.width.Seconds()
		}
		points = append(points, promql.FPoint{T: ms, F: v})
	}
	return points
}
