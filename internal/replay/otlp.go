package replay

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rcabench/rcabench/internal/replay/traceql"
	"github.com/rcabench/rcabench/schema"
)

// otlpBatches writes a trace as Tempo does: in OTLP's JSON, but with ids in base64
// and enumerations by name.
func otlpBatches(t *traceql.Trace) []object {
	var order []*traceql.Span
	spans := map[[2]string][]object{}
	for _, s := range t.Spans {
		process := [2]string{s.Node, s.Instance}
		if spans[process] == nil {
			order = append(order, s)
		}
		spans[process] = append(spans[process], otlpSpan(s))
	}
	var batches []object
	for _, s := range order {
		var attributes []object
		for _, key := range sortedKeys(s.Resource) {
			attributes = append(attributes, otlpAttribute(key, traceql.Typed(key, s.Resource[key])))
		}
		batches = append(batches, object{
			"resource":   object{"attributes": attributes},
			"scopeSpans": []object{{"scope": object{}, "spans": spans[[2]string{s.Node, s.Instance}]}},
		})
	}
	return batches
}

func otlpSpan(s *traceql.Span) object {
	span := object{
		"traceId": idBytes(s.TraceID, 16), "spanId": idBytes(s.SpanID, 8), "name": s.Name,
		"kind":              "SPAN_KIND_" + strings.ToUpper(cmp.Or(s.Kind, "unspecified")),
		"startTimeUnixNano": nanoseconds(s.Start), "endTimeUnixNano": nanoseconds(s.Start + schema.Time(s.DurationUS)),
	}
	status := object{"code": "STATUS_CODE_" + strings.ToUpper(s.Status)}
	if s.Message != "" {
		status["message"] = s.Message
	}
	span["status"] = status
	if s.ParentID != "" {
		span["parentSpanId"] = idBytes(s.ParentID, 8)
	}
	var attributes []object
	for _, key := range s.AttributeKeys() {
		attributes = append(attributes, otlpAttribute(key, s.Attribute(key)))
	}
	if attributes != nil {
		span["attributes"] = attributes
	}
	return span
}

func otlpAttribute(key string, v traceql.Value) object {
	value := object{"stringValue": v.Text}
	switch v.Type {
	case traceql.Int:
		value = object{"intValue": v.Text}
	case traceql.Float:
		value = object{"doubleValue": v.Number}
	case traceql.Bool:
		value = object{"boolValue": v.Text == "true"}
	}
	return object{"key": key, "value": value}
}

// idBytes hashes an imported id that is not hexadecimal, so that spans still join.
func idBytes(id string, size int) []byte {
	data, err := hex.DecodeString(strings.Repeat("0", max(2*size-len(id), 0)) + id)
	if err != nil || len(data) != size {
		sum := xxh3.HashString128(id).Bytes()
		return sum[:size]
	}
	return data
}

func nanoseconds(t schema.Time) string { return strconv.FormatInt(int64(t)*1000, 10) }
