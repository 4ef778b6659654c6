package traceql

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// A Type is that of a value, as Tempo's API names it.
type Type string

// The types. A Keyword is a status or a kind of span.
const (
	String   Type = "string"
	Int      Type = "int"
	Float    Type = "float"
	Bool     Type = "bool"
	Duration Type = "duration"
	Keyword  Type = "keyword"
)

// A Value is that of a field or a literal. The zero value is nil.
type Value struct {
	Type Type
	Text string
	// Number is in seconds for a duration.
	Number float64
}

func (v Value) numeric() bool { return v.Type == Int || v.Type == Float || v.Type == Duration }

// Typed gives an attribute, which a bundle keeps as text, the type that agents
// compare it by.
func Typed(key, text string) Value {
	counts := slices.ContainsFunc([]string{"status_code", "count", "port", "bytes", "size", schema.KeySampleRate}, func(suffix string) bool {
		return strings.HasSuffix(key, suffix)
	})
	n, err := strconv.Atoi(text)
	switch {
	case text == "":
		return Value{}
	case counts && err == nil && strconv.Itoa(n) == text:
		return Value{Int, text, float64(n)}
	case text == "true" || text == "false":
		return Value{Type: Bool, Text: text}
	}
	return Value{Type: String, Text: text}
}

func duration(d time.Duration) Value { return Value{Duration, d.String(), d.Seconds()} }

// A Trace is spans that share an id.
type Trace struct {
	Spans []*Span
	// Root is nil if the bundle lacks it.
	Root       *Span
	Start, End schema.Time
}

// A Span is one of the bundle's, in its trace.
type Span struct {
	*schema.Span
	Trace *Trace
	// Parent is nil for a root, and if the bundle lacks it.
	Parent   *Span
	Resource map[string]string
}

// NewTrace joins spans, of which there is at least one. Resource gives the
// attributes of the process that made each.
func NewTrace(spans []*schema.Span, resource func(*schema.Span) map[string]string) *Trace {
	t := &Trace{Start: spans[0].Start, Spans: make([]*Span, len(spans))}
	all, byID := make([]Span, len(spans)), make(map[string]*Span, len(spans))
	for i, s := range spans {
		all[i] = Span{Span: s, Trace: t, Resource: resource(s)}
		t.Spans[i], byID[s.SpanID] = &all[i], &all[i]
		t.Start, t.End = min(t.Start, s.Start), max(t.End, s.Start+schema.Time(s.DurationUS))
	}
	for _, s := range t.Spans {
		if s.ParentID != "" {
			s.Parent = byID[s.ParentID]
		} else if t.Root == nil {
			t.Root = s
		}
	}
	return t
}

// Attribute returns one of the span's own attributes.
func (s *Span) Attribute(key string) Value {
	text := s.Attributes[key]
	if key == "peer.service" {
		text = cmp.Or(text, s.Peer)
	}
	return Typed(key, text)
}

// AttributeKeys returns the keys of the span's own attributes, sorted.
func (s *Span) AttributeKeys() []string {
	keys := slices.Collect(maps.Keys(s.Attributes))
	if s.Peer != "" {
		keys = append(keys, "peer.service")
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// A Field is something that a span has.
type Field struct {
	// Name is as the query wrote it, and Key is without the scope.
	Name, Key string
	Of        func(*Span) Value
}

func text(s string) Value { return Value{Type: String, Text: s} }

func ofRoot(read func(*Span) string) func(*Span) Value {
	return func(s *Span) Value {
		if s.Trace.Root == nil {
			return Value{}
		}
		return text(read(s.Trace.Root))
	}
}

// intrinsics lists the spellings of each field that is no attribute.
var intrinsics = []struct {
	names []string
	of    func(*Span) Value
}{
	{[]string{"name", "span:name"}, func(s *Span) Value { return text(s.Name) }},
	{[]string{"status", "span:status"}, func(s *Span) Value { return Value{Type: Keyword, Text: s.Status} }},
	{[]string{"statusMessage", "span:statusMessage"}, func(s *Span) Value { return text(s.Message) }},
	{[]string{"kind", "span:kind"}, func(s *Span) Value { return Value{Type: Keyword, Text: cmp.Or(s.Kind, "unspecified")} }},
	{[]string{"duration", "span:duration"}, func(s *Span) Value { return duration(time.Duration(s.DurationUS) * time.Microsecond) }},
	{[]string{"span:id"}, func(s *Span) Value { return text(s.SpanID) }},
	{[]string{"span:parentID"}, func(s *Span) Value { return text(s.ParentID) }},
	{[]string{"trace:id"}, func(s *Span) Value { return text(s.TraceID) }},
	{[]string{"traceDuration", "trace:duration"}, func(s *Span) Value { return duration(s.Trace.End.Sub(s.Trace.Start)) }},
	{[]string{"rootName", "trace:rootName"}, ofRoot(func(s *Span) string { return s.Name })},
	{[]string{"rootServiceName", "trace:rootService"}, ofRoot(func(s *Span) string { return s.Node })},
	// Queries use it only to pick out roots, as nestedSetParent < 0.
	{[]string{"nestedSetParent"}, func(s *Span) Value {
		if s.ParentID == "" {
			return Value{Int, "-1", -1}
		}
		return Value{Int, "1", 1}
	}},
}

// Intrinsics returns the names of the fields that are no attributes, sorted.
func Intrinsics() []string {
	var names []string
	for _, field := range intrinsics {
		names = append(names, field.names...)
	}
	slices.Sort(names)
	return names
}

// FieldNamed returns a field such as duration, span.route or .service.name, and
// whether there is one.
func FieldNamed(name string) (Field, bool) {
	for _, field := range intrinsics {
		if slices.Contains(field.names, name) {
			return Field{name, name, field.of}, true
		}
	}
	scope, key, _ := strings.Cut(name, ".")
	key = strings.ReplaceAll(key, `"`, "")
	own := func(s *Span) Value { return s.Attribute(key) }
	resource := func(s *Span) Value { return Typed(key, s.Resource[key]) }
	either := func(s *Span) Value { return cmp.Or(own(s), resource(s)) }
	of := map[string]func(*Span) Value{"span": own, "resource": resource, "": either}[scope]
	return Field{name, key, of}, of != nil && key != ""
}
