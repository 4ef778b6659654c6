// Package capture pulls stretches of time from the servers that hold a system's telemetry.
//
// It only reads, and leaves the meaning of a reply to its Sink. A reply that a server may
// have cut short is asked for again in smaller parts, or is an error: a case with a hole
// in it would be scored as if it were whole.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Source is one server, or for Kubernetes one context.
type Source struct {
	// URL is by default in the environment, under the source's name and _URL.
	URL string `yaml:"url"`
	// Match selects what to pull, in the server's own terms.
	Match text.List `yaml:"match"`
	// Tenant goes into the header X-Scope-OrgID.
	Tenant string `yaml:"tenant"`

	Context    string    `yaml:"context"`
	Namespaces text.List `yaml:"namespaces"`
	// Objects asks for a cluster's objects, which are as they are now.
	Objects bool `yaml:"objects"`
}

// UnmarshalYAML also takes a URL alone. It has the older signature, as only that keeps
// unknown keys an error.
func (s *Source) UnmarshalYAML(decode func(any) error) error {
	if decode(&s.URL) == nil {
		return nil
	}
	type keys Source
	return decode((*keys)(s))
}

// Kubernetes is the name of the one source that is no URL.
const Kubernetes = "kubernetes"

// A backend is one kind of source.
type backend struct {
	signal schema.Signal
	pull   func(*puller) error
}

var backends = map[string]backend{
	"prometheus":   {schema.Metrics, (*puller).prometheus},
	"loki":         {schema.Logs, (*puller).loki},
	"tempo":        {schema.Traces, (*puller).tempo},
	"jaeger":       {schema.Traces, (*puller).jaeger},
	"alertmanager": {schema.Alerts, (*puller).alertmanager},
	"grafana":      {schema.Events, (*puller).grafana},
	Kubernetes:     {schema.Events, (*puller).kubernetes},
}

// SignalOf returns the signal that a source is asked for.
func SignalOf(name string) schema.Signal { return backends[name].signal }

// Check reports what is wrong with a source, without calling it.
func Check(name string, s Source) error {
	_, known := backends[name]
	switch {
	case !known:
		return fmt.Errorf("unknown source %q (want %s)", name, text.Or(slices.Sorted(maps.Keys(backends))))
	case name == Kubernetes && (s.URL != "" || s.Tenant != "" || len(s.Match) > 0):
		return errors.New("kubernetes takes only the keys context, namespaces and objects")
	case name == Kubernetes && s.Context == "":
		// Whichever context is current may be another cluster, or none.
		return errors.New("kubernetes has no context (want one that kubectl config get-contexts lists)")
	case name == Kubernetes:
		return nil
	case s.Context != "" || len(s.Namespaces) > 0 || s.Objects:
		return fmt.Errorf("%s takes only the keys url, match and tenant", name)
	}
	_, err := baseURL(name, s)
	return err
}

// variable names one of a source's settings in the environment.
func variable(source, setting string) string { return strings.ToUpper(source) + "_" + setting }

// baseURL's errors do not repeat the URL, which may hold a password.
func baseURL(name string, s Source) (*url.URL, error) {
	address := cmp.Or(s.URL, os.Getenv(variable(name, "URL")))
	base, err := url.Parse(address)
	switch {
	case address == "":
		return nil, fmt.Errorf("%s has no url, and %s is not set", name, variable(name, "URL"))
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, fmt.Errorf("the url of %s does not start with http:// or https:// and a host", name)
	case base.User != nil:
		return nil, fmt.Errorf("the url of %s holds a credential: set %s and %s instead",
			name, variable(name, "USERNAME"), variable(name, "PASSWORD"))
	case base.RawQuery != "":
		return nil, fmt.Errorf("the url of %s has a query (want the server's address, and a selector under match)", name)
	}
	return base, nil
}

// A Sink takes what the sources hold. Its methods are called one at a time.
type Sink interface {
	// Read takes JSON in the source's own format.
	Read(reply io.Reader) error
	// Describe takes a metric's type and unit, as a Prometheus knows them.
	Describe(metric, kind, unit string)
	Warn(message string)
}

// A Display shows how far one source is, in its only task.
type Display interface {
	Add(task, n int)
	Say(line string)
	Close()
}

// A Job says what to pull, and where to.
type Job struct {
	// Windows do not overlap. Changes is the longer stretch for which events are pulled.
	Windows []schema.Window
	Changes schema.Window
	// MaxReply is how many bytes of one reply may be held in memory.
	MaxReply int
	Sink     Sink
	// Show, if set, starts the display of a source's progress.
	Show func(source string, total int) Display
}

// Traffic is what a pull took.
type Traffic struct {
	Requests int
	Bytes    int64
}

// Pull reads all that a source holds of a job's windows.
func Pull(ctx context.Context, name string, s Source, job Job) (Traffic, error) {
	if err := Check(name, s); err != nil {
		return Traffic{}, err
	}
	p := &puller{ctx: ctx, name: name, Source: s, Job: job, display: noDisplay{}}
	if job.Show != nil {
		p.display = job.Show(name, progressSteps)
	}
	defer p.display.Close()
	if name != Kubernetes {
		p.connect()
		defer p.client.HTTPClient.CloseIdleConnections()
	}
	if err := backends[name].pull(p); err != nil {
		return p.traffic, fmt.Errorf("%s: %w", name, cmp.Or(ctx.Err(), err))
	}
	p.advance(1)
	return p.traffic, nil
}

type noDisplay struct{}

func (noDisplay) Add(int, int) {}
func (noDisplay) Say(string)   {}
func (noDisplay) Close()       {}
