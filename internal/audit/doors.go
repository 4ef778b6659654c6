package audit

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/rcabench/rcabench/internal/replay"
	"github.com/rcabench/rcabench/internal/replay/kube"
	"github.com/rcabench/rcabench/schema"
)

// The doors are the ways to a case that the replay adds to supplements. Each shows
// rows that the rules and the classifier do not read, or shows them for free.
const (
	doorListings    = "listings"
	doorDescribe    = "describe"
	doorHistory     = "rollout history"
	doorAnnotations = "annotations"
)

// Doors returns their names, in the order to show them.
func Doors() []string { return []string{doorListings, doorDescribe, doorHistory, doorAnnotations} }

// A Door says what one of the Doors gives away.
type Door struct {
	// Accuracy is that of the classifier with this door alone, and Tells are what it
	// went by. Both are empty if the cases are too few to fit one.
	Accuracy float64 `json:"accuracy"`
	Tells    []Tell  `json:"tells,omitempty"`
	// Unread counts the cases in which a reply was past the replay's limits.
	Unread int `json:"unread_cases,omitempty"`
}

type object = map[string]any

// A tour is what a client of the replay gets through each door of one case.
type tour struct {
	// shown holds Kubernetes' objects, Grafana's annotations, or the sets of labels in listings.
	shown  map[string][]object
	text   map[string]string
	unread map[string]bool

	ctx context.Context
	url string
	err error
}

// noRounds is the meter of an agent that has spent its budget.
type noRounds struct{}

func (noRounds) Admit(listing bool) error {
	if listing {
		return nil
	}
	return errors.New("no rounds are left")
}

func (noRounds) Record(schema.ReplayCall) string { return "" }

// takeTour asks over HTTP, so that it reads what an agent would and nothing else.
func takeTour(ctx context.Context, e *replay.Endpoint, b *schema.Bundle) (*tour, error) {
	t := &tour{shown: map[string][]object{}, text: map[string]string{}, unread: map[string]bool{}, ctx: ctx, url: e.URL()}
	shut := e.Open(b, noRounds{})
	t.readSeries()
	t.readTraceNames()
	shut()

	defer e.Open(b, nil)()
	t.readObjects()
	var annotations []object
	t.get(doorAnnotations, "/grafana/api/annotations?limit=100000", &annotations)
	t.shown[doorAnnotations] = annotations
	return t, t.err
}

// get leaves the reply as it is if the request is refused.
func (t *tour) get(door, path string, reply any) {
	if t.err != nil {
		return
	}
	var status int
	var body []byte
	status, body, t.err = fetch(t.ctx, t.url+path)
	switch {
	case status == http.StatusOK && t.err == nil:
		t.text[door] += string(body)
		t.err = json.Unmarshal(body, reply)
	case strings.Contains(string(body), "limit"):
		t.unread[door] = true
	}
}

func fetch(ctx context.Context, address string) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func (t *tour) readSeries() {
	// A histogram's count stands for all its series. The first observation has the alerts.
	const series = `{__name__=~".+",__name__!~".+_(bucket|sum)|ALERTS"}`
	for _, path := range []string{"/api/v1/series?match[]=" + url.QueryEscape(series), "/loki/api/v1/series"} {
		var reply struct{ Data []object }
		t.get(doorListings, path, &reply)
		t.shown[doorListings] = append(t.shown[doorListings], reply.Data...)
	}
}

// readTraceNames tries every attribute, and so finds those whose values are free.
func (t *tour) readTraceNames() {
	add := func(set object) { t.shown[doorListings] = append(t.shown[doorListings], set) }
	var services struct{ Data []string }
	t.get(doorListings, "/api/services", &services)
	for _, service := range services.Data {
		var operations struct {
			Data []struct{ Name, SpanKind string }
		}
		t.get(doorListings, "/api/operations?service="+url.QueryEscape(service), &operations)
		for _, o := range operations.Data {
			add(object{nameLabel: o.SpanKind + " spans", "service": service, "operation": o.Name})
		}
	}
	var tags struct{ TagNames []string }
	t.get(doorListings, "/tempo/api/search/tags", &tags)
	for _, tag := range tags.TagNames {
		var values struct{ TagValues []string }
		t.get(doorListings, "/tempo/api/search/tag/"+url.PathEscape(tag)+"/values", &values)
		for _, value := range values.TagValues {
			add(object{nameLabel: "spans", tag: value})
		}
	}
}

func (t *tour) readObjects() {
	for _, r := range kube.Resources() {
		door, path := doorDescribe, "/kubernetes/apis/"
		if r.Group() == "" {
			path = "/kubernetes/api/"
		}
		if r.Kind == "ReplicaSet" || r.Kind == "ControllerRevision" {
			door = doorHistory
		}
		var list struct{ Items []object }
		t.get(door, path+r.APIVersion+"/"+r.Plural, &list)
		t.shown[door] = append(t.shown[door], list.Items...)
	}
}
