// Package replay serves a bundle through the APIs of Prometheus, Loki, Jaeger,
// Alertmanager, Tempo, Grafana and Kubernetes, so that an agent can be scored as it ships.
//
// It is given a bundle and nothing else, so it has no case id, seed or truth to
// give away. What it cannot answer as the real server would, it refuses in that
// server's form of error. docs/replay.md is the manual.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/replay/kube"
	"github.com/rcabench/rcabench/internal/replay/logql"
	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/schema"
)

// A Meter keeps the accounts of one trial. It is called concurrently.
type Meter interface {
	// Admit is asked before a data query or a listing is run. Its error is the
	// agent's answer.
	Admit(listing bool) error
	// Record is told of each request, before the agent has the reply. It returns
	// the id by which an answer can cite that reply, if it has one.
	Record(schema.ReplayCall) (id string)
}

// An Endpoint serves all the APIs on one port, for one case at a time.
type Endpoint struct {
	url        string
	kubeconfig string
	server     *http.Server
	current    atomic.Pointer[recording]
	// running holds a token for each request being evaluated, to bound memory.
	running chan struct{}
	// Stack names the telemetry of simulated cases. Change it only before Open.
	Stack *stack.Stack
}

// Loopback is the address of an endpoint on any free port of this machine.
const Loopback = "127.0.0.1:0"

// Listen starts an endpoint, which refuses every request until Open.
func Listen(address string) (*Endpoint, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	bound := *listener.Addr().(*net.TCPAddr)
	e := &Endpoint{running: make(chan struct{}, maxRunning), Stack: stack.Default()}
	handler := e.routes()
	if bound.IP.IsLoopback() {
		handler = localOnly(handler)
	} else if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	e.url = "http://" + bound.String()
	e.kubeconfig, err = writeKubeconfig(e.url + kubernetesPrefix)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	e.server = &http.Server{
		Handler: handler, MaxHeaderBytes: 4 * maxRequest, ErrorLog: log.New(io.Discard, "", 0),
		ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: time.Hour,
	}
	go func() { _ = e.server.Serve(listener) }()
	return e, nil
}

// localOnly refuses a web page that has pointed its own name at this machine.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		if net.ParseIP(host) == nil && host != "localhost" && host != "host.docker.internal" {
			apiOf(r.URL.Path).refusal(http.StatusForbidden, errors.New("this endpoint answers only to localhost or an IP address")).write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// URL returns the base URL of Prometheus, Loki, Jaeger and Alertmanager.
func (e *Endpoint) URL() string { return e.url }

// Announce tells an agent of the endpoint.
func (e *Endpoint) Announce(obs *schema.Observation) {
	obs.Replay = &schema.Replay{
		Prometheus: e.url, Loki: e.url, Jaeger: e.url, Alertmanager: e.url,
		Tempo: e.url + tempoPrefix, Grafana: e.url + grafanaPrefix, Kubernetes: e.url + kubernetesPrefix, Kubeconfig: e.kubeconfig,
	}
	obs.Text = fmt.Sprintf("%s\n## APIs\nPrometheus, Loki, Jaeger and Alertmanager all answer at %s, Tempo under %s, Grafana, whose annotations "+
		"are the changes, under %s, and Kubernetes, read-only, under %s and to kubectl. The label service names a node, "+
		"and metric names have _ for each dot. Every %d data queries take one of your rounds; listings of names and labels are free.\n",
		obs.Text, e.url, tempoPrefix, grafanaPrefix, kubernetesPrefix, schema.MaxQueries)
}

// Env returns the variables that lead a client to the endpoint, as KEY=VALUE pairs.
func (e *Endpoint) Env() []string {
	return []string{
		"PROMETHEUS_URL=" + e.url, "LOKI_URL=" + e.url, "JAEGER_URL=" + e.url, "ALERTMANAGER_URL=" + e.url,
		"TEMPO_URL=" + e.url + tempoPrefix, "GRAFANA_URL=" + e.url + grafanaPrefix, "KUBERNETES_URL=" + e.url + kubernetesPrefix,
		// kubectl would leave a folder for each port in the user's own cache.
		"KUBECONFIG=" + e.kubeconfig, "KUBECACHEDIR=" + filepath.Join(filepath.Dir(e.kubeconfig), "cache"),
	}
}

// Open serves b, whose times it leaves as they are (see EndAt), until the
// function that it returns is called. That also abandons the queries in flight.
// With a nil meter, requests are not limited in number.
func (e *Endpoint) Open(b *schema.Bundle, meter Meter) (shut func()) {
	ctx, cancel := context.WithCancel(context.Background())
	rec := &recording{Bundle: b, ctx: ctx, meter: meter, now: b.Incident.End.UTC(), opened: time.Now(), cluster: cluster.New(b), stack: e.Stack}
	rec.alerts = rec.allAlerts()
	rec.metrics = sync.OnceValue(func() *scrape.Store { return scrape.Load(b, rec.cluster, rec.stack, rec.alerts) })
	rec.logs = sync.OnceValue(func() *logql.Logs { return logql.Load(b, rec.cluster, rec.stack) })
	rec.traces = sync.OnceValue(func() *traceIndex {
		return indexTraces(b, func(node, instance string) map[string]string { return rec.expand(rec.stack.Resources, node, instance) })
	})
	rec.objects = sync.OnceValue(func() *kube.Objects { return kube.New(b, rec.cluster) })
	rec.commands.paid = map[string]int{}
	e.current.Store(rec)
	return func() {
		e.current.CompareAndSwap(rec, nil)
		cancel()
	}
}

// Close frees the port, and removes the kubeconfig.
func (e *Endpoint) Close() error {
	return errors.Join(e.server.Close(), os.RemoveAll(filepath.Dir(e.kubeconfig)))
}

// A recording is a case being served. Each index is built when first needed.
type recording struct {
	*schema.Bundle
	ctx   context.Context
	meter Meter
	// now is the end of the incident. The recording's clock stands still there,
	// so that a slow agent sees what a quick one does.
	now      time.Time
	opened   time.Time
	cluster  *cluster.Cluster
	stack    *stack.Stack
	alerts   []scrape.Alert
	metrics  func() *scrape.Store
	logs     func() *logql.Logs
	traces   func() *traceIndex
	objects  func() *kube.Objects
	commands commands
}

// expand returns the stack's labels for a node or its instance, if the case was simulated.
func (rec *recording) expand(l stack.Labels, node, instance string) map[string]string {
	if !cluster.Simulated(rec.Bundle) {
		return nil
	}
	return l.Expand(rec.cluster.Fields(node, instance))
}
