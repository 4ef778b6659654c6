package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// The limits of one request.
const (
	maxRequest = 64 << 10
	maxReply   = 32 << 20
	maxRows    = 500_000
	maxSteps   = 11_000
	maxRunning = 4
	timeLimit  = 10 * time.Second
)

// A cost is what a route takes from a trial's budget.
type cost int

const (
	dataQuery cost = iota
	listing
	// A probe tells only what the server is, and is answered past any limit.
	probe
)

type route struct {
	path   string
	cost   cost
	answer func(*call) (any, error)
}

// An api is one of the servers.
type api struct {
	name string
	// prefix starts its paths, where they would clash with another's.
	prefix string
	// methods are those that it takes, or nil if its routes see to that.
	methods []string
	routes  []route
	// price returns the cost of a request, where that is not always its route's.
	price func(*call, cost) cost
	// failure returns the body of an error.
	failure func(status int, message string) any
}

func apis() []api {
	return []api{prometheus(), loki(), jaeger(), alertmanager(), tempo(), grafana(), kubernetes()}
}

// always answers the same in every case.
func always(body any) func(*call) (any, error) {
	return func(*call) (any, error) { return body, nil }
}

// plain is a body that is a line of text and not JSON.
type plain string

// apiOf tells whose form of error a path gets. No two of the APIs share a route.
func apiOf(path string) api {
	has := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	for _, a := range apis() {
		if a.prefix != "" && has(a.prefix) {
			return a
		}
	}
	switch {
	case has("/loki"), has("/api/prom/"), path == "/ready":
		return loki()
	case has("/api/v2/"):
		return alertmanager()
	case has("/api/") && !has("/api/v1/"):
		return jaeger()
	}
	return prometheus()
}

func (e *Endpoint) routes() http.Handler {
	mux := http.NewServeMux()
	for _, a := range apis() {
		for _, rt := range a.routes {
			mux.HandleFunc(a.prefix+rt.path, func(w http.ResponseWriter, r *http.Request) { e.serve(a, rt, r).write(w) })
		}
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		a := apiOf(r.URL.Path)
		a.methods, a.price = nil, nil
		e.serve(a, route{cost: probe, answer: a.noSuchRoute}, r).write(w)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		// A base URL that ends in a slash often doubles it.
		r.URL.Path, r.URL.RawPath = behindGrafana(path.Clean(r.URL.Path)), behindGrafana(path.Clean(r.URL.EscapedPath()))
		mux.ServeHTTP(w, r)
	})
}

func (a api) noSuchRoute(c *call) (any, error) {
	var paths []string
	for _, rt := range a.routes {
		paths = append(paths, rt.path)
	}
	asked := strings.TrimPrefix(c.request.URL.Path, a.prefix)
	c.miss(a.name+" "+asked, asked, paths)
	return nil, statusError{http.StatusNotFound, fmt.Errorf("%.200s is not supported: this replay of %s has %s", asked, a.name, strings.Join(paths, ", "))}
}

// A statusError is an error that is not the 400 of a bad parameter.
type statusError struct {
	status int
	error
}

var (
	errNoCase   = statusError{http.StatusServiceUnavailable, errors.New("no case is being replayed")}
	errTooSlow  = statusError{http.StatusServiceUnavailable, fmt.Errorf("the query ran out of time: the limit is %v", timeLimit)}
	errTooLarge = statusError{http.StatusUnprocessableEntity, fmt.Errorf("the result is past the limit of %d rows or %d MB: select less, or aggregate", maxRows, maxReply>>20)}
)

// ReplyHeader holds the id by which an answer can cite a reply.
const ReplyHeader = "X-Rcabench-Reply"

func (e *Endpoint) serve(a api, rt route, r *http.Request) reply {
	rec := e.current.Load()
	if rec == nil {
		return a.refusal(0, errNoCase)
	}
	c := &call{recording: rec, request: r, free: true}
	err := c.admit(a, rt)
	var out reply
	if err == nil {
		out, err = e.evaluate(c, rt)
	}
	if err != nil {
		out, c.rows, c.shown = a.refusal(http.StatusBadRequest, err), 0, schema.Telemetry{}
		c.missFeature(a, err)
	}
	if rec.meter != nil {
		exchange := schema.ReplayCall{Listing: c.free, Request: describe(a, r), Reply: string(out.body), Rows: c.rows, Shown: c.shown}
		if c.rows == 0 {
			exchange.Missing = c.missing
		}
		out.id = rec.meter.Record(exchange)
	}
	if rec.ctx.Err() != nil {
		return a.refusal(0, errNoCase)
	}
	return out
}

// admit reads the parameters and charges the request.
func (c *call) admit(a api, rt route) error {
	r := c.request
	if a.methods != nil && !slices.Contains(a.methods, r.Method) {
		return statusError{http.StatusMethodNotAllowed, fmt.Errorf("%.20s is not supported (want %s)", r.Method, strings.Join(a.methods, " or "))}
	}
	if err := r.ParseForm(); err != nil || len(r.URL.RawQuery) > maxRequest {
		return fmt.Errorf("cannot read the parameters (want them URL-encoded, in at most %d KB): %w", maxRequest>>10, cmp.Or(err, errors.New("too long")))
	}
	price := rt.cost
	if a.price != nil {
		price = a.price(c, price)
	}
	if c.meter == nil || price == probe {
		return nil
	}
	if err := c.meter.Admit(price == listing); err != nil {
		// Not 429, which clients retry and Prometheus's own does not read.
		return statusError{http.StatusUnprocessableEntity, err}
	}
	c.free = price == listing
	return nil
}

func (e *Endpoint) evaluate(c *call, rt route) (reply, error) {
	ctx, cancel := context.WithCancel(c.request.Context())
	defer cancel()
	defer context.AfterFunc(c.recording.ctx, cancel)()
	select {
	case e.running <- struct{}{}:
		defer func() { <-e.running }()
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
	ctx, stop := context.WithTimeout(ctx, timeLimit)
	defer stop()
	c.ctx = ctx
	body, err := rt.answer(c)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return reply{}, errTooSlow
	case err != nil:
		return reply{}, err
	case c.rows > maxRows:
		return reply{}, errTooLarge
	}
	out, err := encode(http.StatusOK, body)
	if len(out.body) > maxReply {
		return reply{}, errTooLarge
	}
	return out, err
}

// describe gives a request as a person would read it.
func describe(a api, r *http.Request) string {
	words := []string{strings.ToLower(a.name), strings.TrimPrefix(r.URL.Path, a.prefix)}
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		words = slices.Insert(words, 1, r.Method)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Form)) {
		for _, value := range r.Form[key] {
			words = append(words, key+"="+value)
		}
	}
	return strings.Join(words, " ")
}

type reply struct {
	status      int
	contentType string
	body        []byte
	id          string
}

func encode(status int, body any) (reply, error) {
	switch body := body.(type) {
	case plain:
		return encode(status, []byte(body+"\n"))
	case []byte:
		return reply{status: status, contentType: "text/plain; charset=utf-8", body: body}, nil
	}
	data, err := json.Marshal(body)
	return reply{status: status, contentType: "application/json", body: data}, err
}

// refusal gives err its own status, if it has one.
func (a api) refusal(status int, err error) reply {
	if own, ok := errors.AsType[statusError](err); ok {
		status = own.status
	}
	out, _ := encode(status, a.failure(status, err.Error()))
	return out
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store") // The same URL is another case in the next trial.
	if r.id != "" {
		w.Header().Set(ReplyHeader, r.id)
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
}
