package capture

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/rcabench/rcabench/schema"
)

// Neither Jaeger's search nor Tempo's has a next page, so a full one is asked for again
// over less time.
const (
	jaegerPage = 200
	tempoPage  = 1000
	// tempoSecond is the page of one second, which Tempo cannot split.
	tempoSecond = 100_000
	// tempoWorkers fetch the traces that a search found.
	tempoWorkers = 4
)

// seenTraces holds hashes, which take a tenth of the memory of the ids.
type seenTraces map[uint64]struct{}

// isNew reports whether no search has found a trace before.
func (seen seenTraces) isNew(id string) bool {
	hash := xxhash.Sum64String(strings.TrimLeft(id, "0"))
	_, found := seen[hash]
	seen[hash] = struct{}{}
	return !found
}

type jaegerReply[T any] struct {
	Data   []T `json:"data"`
	Errors []struct {
		Message string `json:"msg"`
	} `json:"errors"`
}

func jaegerGet[T any](p *puller, path string, query url.Values) ([]T, error) {
	var reply jaegerReply[T]
	_, err := p.get(path, query, &reply)
	if err == nil && len(reply.Errors) > 0 {
		err = fmt.Errorf("the reply is incomplete: %.300q", reply.Errors[0].Message)
	}
	return reply.Data, err
}

// jaegersOwn are the services under which Jaeger traces the queries made to it.
var jaegersOwn = []string{"jaeger", "jaeger-query", "jaeger-all-in-one"}

func (p *puller) jaeger() error {
	services, err := jaegerGet[string](p, "api/services", nil)
	if err != nil {
		return err
	}
	for _, service := range p.Match {
		if !slices.Contains(services, service) {
			return fmt.Errorf("match names the service %q, which Jaeger does not know", service)
		}
	}
	if len(p.Match) > 0 {
		services = slices.Clone(p.Match)
	} else {
		services = slices.DeleteFunc(services, func(s string) bool { return slices.Contains(jaegersOwn, s) })
	}
	slices.Sort(services)
	seen := seenTraces{}
	for i, service := range services {
		search := func(w schema.Window) error { return p.searchJaeger(service, w, seen) }
		if err := p.inSlices(p.Windows, time.Microsecond, longestSlice, whole.split(i, len(services)), search); err != nil {
			return err
		}
	}
	return p.dependencies()
}

func (p *puller) searchJaeger(service string, w schema.Window, seen seenTraces) error {
	traces, err := jaegerGet[jsontext.Value](p, "api/traces", url.Values{
		"service": {service}, "limit": {strconv.Itoa(jaegerPage)},
		"start": {strconv.FormatInt(int64(w.Start), 10)}, "end": {strconv.FormatInt(int64(w.End), 10)},
	})
	if err != nil {
		return err
	}
	if len(traces) >= jaegerPage {
		return errFull(jaegerPage, "traces")
	}
	for _, trace := range traces {
		var head struct {
			ID string `json:"traceID"`
		}
		err := json.Unmarshal(trace, &head, jsonOptions)
		if err == nil && seen.isNew(head.ID) {
			err = p.feed(trace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dependencies adds the calls that no trace in the windows shows. Few installations count them.
func (p *puller) dependencies() error {
	if len(p.Match) > 0 {
		return nil
	}
	for _, w := range p.Windows {
		query := url.Values{
			"endTs":    {strconv.FormatInt(int64(w.End/1000), 10)},
			"lookback": {strconv.FormatInt(w.End.Sub(w.Start).Milliseconds(), 10)},
		}
		calls, err := jaegerGet[jsontext.Value](p, "api/dependencies", query)
		if err != nil {
			p.Sink.Warn("the call graph comes from the traces alone: " + err.Error())
			return p.ctx.Err()
		}
		for _, call := range calls {
			if err := p.feed(call); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *puller) tempo() error {
	seen := seenTraces{}
	queries := p.matches("{}")
	for i, query := range queries {
		search := func(w schema.Window) error { return p.searchTempo(query, w, seen) }
		if err := p.inSlices(p.Windows, time.Second, longestSlice, whole.split(i, len(queries)), search); err != nil {
			return err
		}
	}
	return nil
}

var traceID = regexp.MustCompile(`^[[:xdigit:]]{1,32}$`)

func (p *puller) searchTempo(query string, w schema.Window, seen seenTraces) error {
	start, end, limit := int64(w.Start/1e6), int64(w.End/1e6)+1, tempoPage
	if end-start == 1 {
		limit = tempoSecond
	}
	var found struct {
		Traces []struct {
			ID string `json:"traceID"`
		} `json:"traces"`
		Metrics struct {
			Completed int `json:"completedJobs"`
			Total     int `json:"totalJobs"`
		} `json:"metrics"`
	}
	_, err := p.get("api/search", url.Values{
		"q": {query}, "limit": {strconv.Itoa(limit)}, "spss": {"1"},
		"start": {strconv.FormatInt(start, 10)}, "end": {strconv.FormatInt(end, 10)},
	}, &found)
	switch jobs := found.Metrics; {
	case err != nil:
		return err
	case len(found.Traces) >= limit:
		return errFull(limit, "traces")
	case jobs.Completed < jobs.Total:
		p.Sink.Warn(fmt.Sprintf("traces from %s on may be missing: the search finished %d of its %d jobs",
			w.Start, jobs.Completed, jobs.Total))
	}
	workers, failed := errgroup.WithContext(p.ctx)
	workers.SetLimit(tempoWorkers)
	for _, trace := range found.Traces {
		if failed.Err() == nil && seen.isNew(trace.ID) {
			workers.Go(func() error { return p.tempoTrace(trace.ID) })
		}
	}
	return cmp.Or(workers.Wait(), p.ctx.Err())
}

func (p *puller) tempoTrace(id string) error {
	if !traceID.MatchString(id) {
		return fmt.Errorf("a search gave %.80q, which is no trace id", id)
	}
	trace, err := p.get("api/traces/"+id, nil, nil)
	if err != nil {
		// Less time would not make this trace smaller.
		return errors.New(err.Error())
	}
	return p.feed(trace)
}
