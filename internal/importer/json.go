package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxNesting limits the wrappers around records, such as "data" and "result".
const maxNesting = 16

var errUnknownJSON = errors.New("not OTLP, Jaeger or Zipkin JSON, a Prometheus or Loki response, " +
	"Alertmanager alerts, Grafana annotations or a Kubernetes list")

var jsonOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// A walker streams the JSON of any of the telemetry formats. It goes down through
// the wrappers that they use, and knows each record by its keys, so that one file
// may hold any mix of them.
type walker struct {
	*collector
	in  *input
	dec *jsontext.Decoder
	// metric names the series that have no name of their own.
	metric string
	// scope is the library that made the current rows of OTLP.
	scope string
	// known is set once anything in the file was in a known format.
	known bool
	// unknown counts the objects that were in none.
	unknown int
}

func (c *collector) readJSON(path, metric string) error {
	return c.withInput(path, func(in *input) error { return c.walk(in, path, metric) })
}

// walk reads JSON from a file or a server, which name stands for in warnings.
func (c *collector) walk(in *input, name, metric string) error {
	w := &walker{collector: c, in: in, dec: jsontext.NewDecoder(in, jsonOptions), metric: metric}
	for w.dec.PeekKind() != 0 {
		in.nextRecord()
		if err := w.value(); err != nil {
			return err
		}
	}
	if _, err := w.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return err
	}
	if !w.known {
		return errUnknownJSON
	}
	if w.unknown > 0 {
		c.report.warn("%s: left out %d objects in no known format", name, w.unknown)
	}
	return nil
}

func (w *walker) value() error {
	if w.dec.StackDepth() > maxNesting {
		return fmt.Errorf("nested deeper than the limit of %d", maxNesting)
	}
	switch w.dec.PeekKind() {
	case '[':
		empty := true
		err := w.array(func() error { empty = false; return w.value() })
		w.known = w.known || empty
		return err
	case '{':
		return w.record()
	}
	return w.dec.SkipValue()
}

// record reads an object that may be a wrapper, a record, or both.
func (w *walker) record() error {
	r, wraps, unknownBefore := record{}, false, w.unknown
	err := w.object(func(key string) (err error) {
		switch key {
		case "resourceSpans", "batches", "resourceLogs", "resourceMetrics":
			w.known, wraps = true, true
			return w.array(w.resource)
		case "data", "result", "trace", "alerts", "items":
			wraps = true
			return w.value()
		}
		raw, err := w.dec.ReadValue()
		r[key] = raw.Clone()
		return err
	})
	var read func(record) error
	switch {
	case err != nil:
		return err
	case string(r["status"]) == `"error"`:
		return fmt.Errorf("the query had failed: %s", cmp.Or(string(r["error"]), string(r["message"])))
	// These records have a key "data" that wraps nothing.
	case r.has("time", "text"):
		read, w.unknown = w.annotation, unknownBefore
	case string(r["kind"]) == `"Secret"` || string(r["kind"]) == `"ConfigMap"`:
		read, w.unknown = w.kubeObject, unknownBefore
	case wraps:
		if string(r["isPartial"]) == "true" || len(r["warnings"]) > len("null") {
			w.report.warn("a response may be incomplete: %.200s", cmp.Or(string(r["warnings"]), "isPartial is true"))
		}
		return nil
	case r.has("spans", "processes"):
		read = w.jaegerTrace
	case r.has("traceId", "binaryAnnotations"):
		return errors.New("these are Zipkin v1 spans (export them from /api/v2)")
	case r.has("traceId", "id"):
		read = w.zipkinSpan
	case r.has("metric"):
		read = w.prometheusSeries
	case r.has("stream", "values"):
		read = w.lokiStream
	case r.has("labels", "startsAt"):
		read = w.alert
	case r.has("line", "timestamp"):
		read = w.lokiLine
	case r.has("parent", "child", "callCount"):
		read = w.jaegerDependency
	case r.has("involvedObject") || r.has("regarding"):
		read = w.kubeEvent
	case r.has("kind", "metadata"):
		read = w.kubeObject
	default:
		w.unknown++
		return nil
	}
	w.known = true
	if err := read(r); err != nil {
		return fmt.Errorf("the record that ends at byte %d: %w", w.dec.InputOffset(), err)
	}
	return nil
}

// A record is an object whose values are yet to be decoded.
type record map[string]jsontext.Value

func (r record) has(keys ...string) bool {
	for _, key := range keys {
		if r[key] == nil {
			return false
		}
	}
	return true
}

// decode fills each target from the value of its key, if there is one.
func (r record) decode(targets map[string]any) error {
	for _, key := range sortedKeys(targets) {
		if r[key] == nil {
			continue
		}
		if err := json.Unmarshal(r[key], targets[key], jsonOptions); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func (w *walker) object(member func(key string) error) error {
	return w.within('{', '}', "an object", func() error {
		key, err := w.dec.ReadToken()
		if err != nil {
			return err
		}
		return member(key.String())
	})
}

func (w *walker) array(element func() error) error {
	return w.within('[', ']', "a list", func() error {
		w.in.nextRecord()
		return element()
	})
}

// within calls next for as long as a list or an object goes on. Null is empty.
func (w *walker) within(opens, closes jsontext.Kind, what string, next func() error) error {
	token, err := w.dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	} else if token.Kind() != opens {
		return fmt.Errorf("want %s at byte %d, in %s", what, w.dec.InputOffset(), w.dec.StackPointer())
	}
	for w.dec.PeekKind() != closes {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = w.dec.ReadToken()
	return err
}

func (w *walker) decode(v any) error { return json.UnmarshalDecode(w.dec, v) }

// A scalar is any JSON value as text: exporters differ on what they quote.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) (err error) {
	if data[0] == '"' {
		data, _ = jsontext.AppendUnquote(nil, data) // The decoder has checked it.
	} else if bytes.Equal(data, []byte("null")) {
		data = nil
	}
	*s = scalar(data)
	return nil
}

// An integer may be quoted, or written as a float.
type integer int64

func (n *integer) UnmarshalJSON(data []byte) error {
	text := string(bytes.Trim(data, `"`))
	if text == "" || text == "null" {
		return nil
	}
	whole, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		real, err := strconv.ParseFloat(text, 64)
		if err != nil || !(real > -9e18 && real < 9e18) {
			return fmt.Errorf("%.40q is not a whole number", text)
		}
		whole = int64(real)
	}
	*n = integer(whole)
	return nil
}

func (s scalar) float() (float64, error) {
	v, err := strconv.ParseFloat(string(s), 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a number", string(s))
	}
	return v, nil
}

func labelsOf(values map[string]scalar) map[string]string {
	labels := make(map[string]string, len(values))
	for key, value := range values {
		labels[key] = string(value)
	}
	return labels
}
