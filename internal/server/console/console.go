// Package console is the web console: pages to look at cases, play them, and
// compare agents.
//
// The server renders every page, and all of a view's state is in its URL or its
// session, so each works without script. html/template escapes all text; the only
// markup let through is that of internal/draw and report, which escape their own.
package console

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

//go:embed pages static
var files embed.FS

// Options name all that the console may read.
type Options struct {
	// Config gives the dataset, the models, the budget of rounds and the hop range.
	Config *config.Config
	// Results are the results folders, which need not exist yet.
	Results []string
	// Baseline, if set, holds the results to compare them with, on the terms of Gate.
	Baseline []string
	Gate     report.Gate
	// Unwatched is how long a comparison of models goes on with no page showing it:
	// 20 seconds, if it is 0.
	Unwatched time.Duration
	// Log takes what a page must not show.
	Log io.Writer
}

type console struct {
	config   *config.Config
	cases    *library
	results  *runs
	baseline *runs // nil without one
	gate     report.Gate
	overview atomic.Pointer[overview]
	sessions *session.Store
	tasks    *episode.Library
	log      *log.Logger

	games roster[*sitting]

	models    []model
	unwatched time.Duration
	duels     roster[*duel]
	// starting lets one duel start at a time, and working counts those that run.
	starting sync.Mutex
	working  sync.WaitGroup
}

// Register adds the console's views to mux. Once the sessions are closed, wait
// returns when the agents that it started have ended.
func Register(mux *http.ServeMux, o Options, sessions *session.Store, tasks *episode.Library) (wait func(), err error) {
	c := &console{config: o.Config, results: &runs{dirs: o.Results}, sessions: sessions, tasks: tasks,
		log: log.New(o.Log, "", log.Ltime), unwatched: cmp.Or(o.Unwatched, 20*time.Second)}
	if len(o.Baseline) > 0 {
		c.baseline, c.gate = &runs{dirs: o.Baseline}, o.Gate
	}
	if c.cases, err = newLibrary(o.Config.Benchmark.Dataset, c.results); err != nil {
		return nil, err
	}
	if c.models, err = modelsOf(o.Config); err != nil {
		return nil, err
	}
	mux.Handle("GET /{$}", http.RedirectHandler("/cases", http.StatusSeeOther))
	for pattern, h := range map[string]handler{
		"GET /cases":        c.listCases,
		"GET /cases/{id}":   c.showCase,
		"GET /play":         c.offerGames,
		"POST /play":        c.startGame,
		"GET /play/{id}":    c.showGame,
		"POST /play/{id}":   c.playGame,
		"GET /results":      c.showResults,
		"GET /results/{id}": c.showTrials,
		"GET /models":       c.offerDuel,
		"POST /models":      c.startDuel,
		"GET /models/{id}":  c.showDuel,
		"POST /models/{id}": c.stopDuel,
	} {
		mux.Handle(pattern, h)
	}
	mux.HandleFunc("GET /play/{id}/trajectory.json", c.saveTrajectory)
	return c.working.Wait, nil
}

// Static serves the style sheet, the script and the icon, below /static/.
func Static() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/static/shared.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		fmt.Fprint(w, draw.Style)
	})
	static, _ := fs.Sub(files, "static")
	mux.Handle("/static/{file}", http.StripPrefix("/static", http.FileServerFS(static)))
	return mux
}

// A handler's error becomes a page that says what went wrong.
type handler func(r *http.Request) (Page, error)

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var p Page
	err := r.ParseForm()
	if err != nil {
		err = refuse(http.StatusBadRequest, "the form cannot be read: %v", err)
	} else {
		p, err = h(r)
	}
	if err != nil {
		p = Failure(statusOf(err), err.Error())
	}
	p.ServeHTTP(w, r)
}

// Failure is the page for a request that failed.
func Failure(status int, message string) Page {
	return Page{Template: "failure", Title: http.StatusText(status), Status: status, Data: message}
}

// A refusal is an error that the request is to blame for.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func statusOf(err error) int {
	var r refusal
	switch {
	case errors.As(err, &r):
		return r.status
	case errors.Is(err, session.ErrUnknown):
		return http.StatusNotFound
	case errors.Is(err, session.ErrFull):
		return http.StatusTooManyRequests
	}
	return http.StatusInternalServerError
}

// conditionOf reads the parameters noise and missing.
func conditionOf(form url.Values) (c schema.Condition, err error) {
	for key, field := range map[string]*float64{"noise": &c.NoiseLevel, "missing": &c.MissingRatio} {
		if spelled := form.Get(key); spelled != "" {
			if *field, err = strconv.ParseFloat(spelled, 64); err != nil || c.Validate() != nil {
				return c, refuse(http.StatusBadRequest, "%s is %q (want a number from 0 to 1)", key, text.Clip(spelled, 40))
			}
		}
	}
	return c, nil
}
