package capture

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/rcabench/rcabench/schema"
)

// A promReply says in one of these ways that a store behind it did not answer.
type promReply[T any] struct {
	Status   string   `json:"status"`
	Error    string   `json:"error"`
	Warnings []string `json:"warnings"`
	Partial  bool     `json:"isPartial"`
	Data     T        `json:"data"`
}

func (r *promReply[T]) check() error {
	switch {
	case r.Status != "success":
		return fmt.Errorf("the query did not succeed: %.300q", r.Error)
	case len(r.Warnings) > 0:
		return fmt.Errorf("the reply may be incomplete: %.300q", strings.Join(r.Warnings, "; "))
	case r.Partial:
		return errors.New("the reply is incomplete, as a storage node did not answer")
	}
	return nil
}

// prometheus pulls the stored samples one metric at a time. A range query would give
// them again at its own steps, and a counter's rate would change.
func (p *puller) prometheus() error {
	var selectors []string
	for _, match := range p.matches(`{__name__=~".+"}`) {
		found, err := p.selectorsFor(match)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			p.Sink.Warn("no series matches " + match)
		}
		selectors = append(selectors, found...)
	}
	slices.Sort(selectors)
	selectors = slices.Compact(selectors)
	if err := p.metadata(); err != nil {
		return err
	}
	for i, selector := range selectors {
		samples := func(w schema.Window) error { return p.samples(selector, w) }
		if err := p.inSlices(p.Windows, time.Millisecond, longestSlice, whole.split(i, len(selectors)), samples); err != nil {
			return fmt.Errorf("%s: %w", selector, err)
		}
	}
	return nil
}

// selectorsFor splits a selector into one for each metric that it matches.
func (p *puller) selectorsFor(match string) ([]string, error) {
	matchers, err := parser.NewParser(parser.Options{}).ParseMetricSelector(match)
	if err != nil {
		return nil, fmt.Errorf(`match %q is no selector (want one such as {namespace="shop"}): %w`, match, err)
	}
	var others string
	for _, m := range matchers {
		if m.Name != model.MetricNameLabel {
			others += "," + m.String()
		}
	}
	var selectors []string
	for _, w := range p.Windows {
		var names promReply[[]string]
		query := url.Values{"match[]": {match}, "start": {seconds(w.Start)}, "end": {seconds(w.End)}}
		if _, err := p.get("api/v1/label/__name__/values", query, &names); err != nil {
			return nil, err
		}
		if err := names.check(); err != nil {
			return nil, err
		}
		for _, name := range names.Data {
			selectors = append(selectors, "{__name__="+strconv.Quote(name)+others+"}")
		}
	}
	return selectors, nil
}

func seconds(t schema.Time) string { return fmt.Sprintf("%d.%03d", t/1e6, t%1e6/1e3) }

func (p *puller) samples(selector string, w schema.Window) error {
	milliseconds := (w.End - w.Start + 1) / 1000
	query := url.Values{"query": {fmt.Sprintf("%s[%dms]", selector, milliseconds)}, "time": {seconds(w.End)}}
	var reply promReply[struct{}]
	body, err := p.get("api/v1/query", query, &reply)
	if err == nil {
		err = reply.check()
	}
	if err != nil {
		return err
	}
	return p.feed(body)
}

// metadata tells counters from gauges. Without it, their names have to.
func (p *puller) metadata() error {
	var reply promReply[map[string][]struct {
		Type string `json:"type"`
		Unit string `json:"unit"`
	}]
	_, err := p.get("api/v1/metadata", nil, &reply)
	if err != nil {
		p.Sink.Warn("counters are known only by their names, as there is no metadata: " + err.Error())
		return p.ctx.Err()
	}
	for _, name := range slices.Sorted(maps.Keys(reply.Data)) {
		entries := reply.Data[name]
		agree := true
		for _, entry := range entries {
			agree = agree && entry.Type == entries[0].Type
		}
		if len(entries) > 0 && agree {
			p.Sink.Describe(name, entries[0].Type, entries[0].Unit)
		}
	}
	return nil
}
