package importer

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rcabench/rcabench/schema"
)

// OTLP is decoded here, and not by the collector's pdata, because that reads a
// document whole and refuses Tempo's ids.

type otlpAttributes []struct {
	Key   string    `json:"key"`
	Value otlpValue `json:"value"`
}

type otlpValue struct {
	String scalar `json:"stringValue"`
	Int    scalar `json:"intValue"`
	Double scalar `json:"doubleValue"`
	Bool   scalar `json:"boolValue"`
	Bytes  scalar `json:"bytesValue"`
	Array  struct {
		Values []otlpValue `json:"values"`
	} `json:"arrayValue"`
	Pairs struct {
		Values otlpAttributes `json:"values"`
	} `json:"kvlistValue"`
}

func (v *otlpValue) text() string {
	var parts []string
	for i := range v.Array.Values {
		parts = append(parts, v.Array.Values[i].text())
	}
	for _, pair := range v.Pairs.Values {
		parts = append(parts, pair.Key+"="+pair.Value.text())
	}
	return cmp.Or(string(cmp.Or(v.String, v.Int, v.Double, v.Bool, v.Bytes)), strings.Join(parts, " "))
}

func (attributes otlpAttributes) labels() map[string]string {
	labels := make(map[string]string, len(attributes))
	for i := range attributes {
		labels[attributes[i].Key] = attributes[i].Value.text()
	}
	return labels
}

var otlpScopes = []string{"scopeSpans", "instrumentationLibrarySpans", "scopeLogs", "scopeMetrics"}

// resource reads the rows of one resource. Any that come before the resource
// itself have to wait for it.
func (w *walker) resource() error {
	var labels map[string]string
	var waiting []jsontext.Value
	err := w.object(func(key string) error {
		switch {
		case key == "resource":
			var resource struct {
				Attributes otlpAttributes `json:"attributes"`
			}
			err := w.decode(&resource)
			labels = resource.Attributes.labels()
			return err
		case !slices.Contains(otlpScopes, key):
			return w.dec.SkipValue()
		case labels != nil:
			return w.scopes(labels)
		}
		raw, err := w.dec.ReadValue()
		waiting = append(waiting, raw.Clone())
		return err
	})
	for _, raw := range waiting {
		if err == nil {
			later := *w
			later.dec = jsontext.NewDecoder(bytes.NewBuffer(raw), jsonOptions)
			err = later.scopes(labels)
		}
	}
	return err
}

func (w *walker) scopes(resource map[string]string) error {
	rows := map[string]func(map[string]string) error{"spans": w.otlpSpan, "logRecords": w.otlpLog, "metrics": w.otlpMetric}
	return w.array(func() error {
		w.scope = ""
		return w.object(func(key string) error {
			if read := rows[key]; read != nil {
				return w.array(func() error { return read(resource) })
			}
			if key != "scope" {
				return w.dec.SkipValue()
			}
			var scope struct {
				Name string `json:"name"`
			}
			err := w.decode(&scope)
			w.scope = scope.Name
			return err
		})
	})
}

// otlpEnum reads a value given by its number, or by its name after a prefix.
func otlpEnum(value scalar, prefix string, names []string) string {
	if n, err := strconv.Atoi(string(value)); err == nil && n >= 1 && n <= len(names) {
		return names[n-1]
	}
	return strings.ToLower(strings.TrimPrefix(string(value), prefix))
}

func (w *walker) otlpSpan(resource map[string]string) error {
	var in struct {
		TraceID    string         `json:"traceId"`
		SpanID     string         `json:"spanId"`
		ParentID   string         `json:"parentSpanId"`
		Name       string         `json:"name"`
		Kind       scalar         `json:"kind"`
		Start      integer        `json:"startTimeUnixNano"`
		End        integer        `json:"endTimeUnixNano"`
		Attributes otlpAttributes `json:"attributes"`
		Events     []struct {
			Attributes otlpAttributes `json:"attributes"`
		} `json:"events"`
		Status struct {
			Code    scalar `json:"code"`
			Message string `json:"message"`
		} `json:"status"`
	}
	if err := w.decode(&in); err != nil {
		return err
	}
	s := schema.Span{
		TraceID: in.TraceID, SpanID: in.SpanID, ParentID: in.ParentID, Name: in.Name, Kind: otlpEnum(in.Kind, "SPAN_KIND_", spanKinds),
		Start: schema.Time(in.Start / 1000), DurationUS: int64(in.End-in.Start) / 1000, Message: in.Status.Message, Attributes: in.Attributes.labels(),
	}
	if otlpEnum(in.Status.Code, "STATUS_CODE_", []string{"ok", "error"}) == "error" {
		s.Status = "error"
	}
	for _, event := range in.Events {
		s.Message = cmp.Or(s.Message, event.Attributes.labels()["exception.message"])
	}
	w.addTagged(s, resource)
	return nil
}

// addTagged adds a span of a process. The process's labels come before the span's
// tags, where "service" may well mean the callee.
func (c *collector) addTagged(s schema.Span, resource map[string]string) {
	if s.Node, s.Instance = c.identify(nil, resource); len(c.nodeLabels) > 0 || s.Node == "" {
		s.Node, s.Instance = c.identify(s.Attributes, resource)
	}
	if c.inWindows(s.Start) && !c.tracesOnly {
		c.noteResource(process{s.Node, s.Instance}, resource)
	}
	c.addSpan(s)
}

func (w *walker) otlpLog(resource map[string]string) error {
	var in struct {
		Time       integer        `json:"timeUnixNano"`
		Observed   integer        `json:"observedTimeUnixNano"`
		Severity   scalar         `json:"severityNumber"`
		Level      string         `json:"severityText"`
		Event      string         `json:"eventName"`
		Body       otlpValue      `json:"body"`
		TraceID    string         `json:"traceId"`
		Attributes otlpAttributes `json:"attributes"`
	}
	if err := w.decode(&in); err != nil {
		return err
	}
	labels := in.Attributes.labels()
	l := schema.Log{Time: schema.Time(cmp.Or(in.Time, in.Observed) / 1000), TraceID: in.TraceID}
	l.Node, l.Instance = w.identify(labels, resource)
	l.Message = strings.Join(slices.DeleteFunc([]string{in.Event, in.Body.text(), labels["exception.message"]}, func(s string) bool { return s == "" }), " ")
	// Severities come in fours: trace, debug, info, warn, error and fatal.
	level := strings.TrimRight(strings.TrimPrefix(string(in.Severity), "SEVERITY_NUMBER_"), "234")
	if n, err := strconv.Atoi(string(in.Severity)); err == nil && n >= 1 && n <= 24 {
		level = []string{"trace", "debug", "info", "warn", "error", "fatal"}[(n-1)/4]
	}
	l.Level = cmp.Or(levels[strings.ToLower(level)], levelOf(in.Level, l.Message))
	delete(labels, "exception.message")
	l.Attributes, l.Stream = w.pairs(labels), w.pairs(plainKeys(promoted(resource)))
	w.addLog(l)
	return nil
}
