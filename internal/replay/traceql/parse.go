// Package traceql runs a part of Tempo's query language over a bundle's traces.
// docs/replay.md says which part. Anything else is refused by name.
package traceql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxNesting = 32
	maxTokens  = 2000
)

const supported = `this replay has conditions such as { resource.service.name = "cart" && status = error }, ` +
	"the operators &&, ||, >, >>, <, << and ~ between them, select, count, avg, min, max, sum, " +
	"rate and the functions count_, sum_, avg_, min_, max_ and quantile_over_time"

// A Query finds spans and, if it has a metric, measures them.
type Query struct {
	find stage
	// Fields are those that it compares or selects, each once.
	Fields []Field
	// Equalities are its conditions of the form FIELD = "text".
	Equalities []Equality
	// Metric is nil for a search.
	Metric *Metric
}

// An Equality is a field and the text that a query wants in it.
type Equality struct {
	Field
	Text string
}

// Find returns the spans of a trace that the query picks.
func (q *Query) Find(t *Trace) []*Span { return q.find(t.Spans) }

var token = regexp.MustCompile(`^(?:` +
	`"(?:\\.|[^"\\])*"|` + "`[^`]*`|" +
	`-?(?:\d*\.)?\d+(?:[a-zµ]+[\d.]*)*|` +
	`[a-zA-Z_.](?:[\w:/-]|\.(?:"[^"]*")?)*|` +
	`&&|\|\||[!&]?(?:>>|<<)|[!=]~|[!<>]=|[!&][<>]|&~|[-+*/%^=!<>~|,(){}])`)

func split(text string) ([]string, error) {
	var tokens []string
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		next := token.FindString(text)
		if next == "" {
			return nil, fmt.Errorf("parse error at %.30q (want text in double quotes or backticks)", text)
		}
		tokens, text = append(tokens, next), text[len(next):]
		if len(tokens) > maxTokens {
			return nil, fmt.Errorf("the query is past the limit of %d words and symbols", maxTokens)
		}
	}
	return tokens, nil
}

// A parser keeps its first fault in err, and then sees no more tokens.
type parser struct {
	*Query
	tokens []string
	depth  int
	err    error
}

// Parse reads a query.
func Parse(text string) (*Query, error) {
	tokens, err := split(text)
	if err != nil {
		return nil, err
	}
	p := &parser{Query: &Query{}, tokens: tokens}
	p.find = p.pipeline()
	if p.take("with") {
		p.hints()
	}
	if len(p.tokens) > 0 {
		p.unexpected("the end of the query")
	}
	return p.Query, p.err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.tokens = err, nil
	}
}

func (p *parser) unexpected(want string) {
	if len(p.tokens) == 0 {
		p.fail(fmt.Errorf("parse error: the query ends early (want %s)", want))
		return
	}
	p.fail(fmt.Errorf("%.60s is not supported here (want %s): %s", p.tokens[0], want, supported))
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

// takeAny consumes and returns the next token if it is one of these, or else "".
func (p *parser) takeAny(tokens ...string) string {
	next := p.peek()
	if !slices.Contains(tokens, next) {
		return ""
	}
	p.tokens = p.tokens[1:]
	return next
}

func (p *parser) take(token string) bool { return p.takeAny(token) != "" }

func (p *parser) expect(token string) {
	if !p.take(token) {
		p.unexpected(token)
	}
}

// nested reads what follows an opening parenthesis, and the closing one.
func nested[T any](p *parser, read func() T) T {
	p.depth++
	if p.depth > maxNesting {
		p.fail(fmt.Errorf("the query is past the limit of %d nested parentheses", maxNesting))
	}
	inner := read()
	p.expect(")")
	p.depth--
	return inner
}

// hints only tune Tempo. The latest traces come first here in any case.
func (p *parser) hints() {
	p.expect("(")
	for len(p.tokens) > 0 && p.peek() != ")" {
		p.tokens = p.tokens[1:]
	}
	p.expect(")")
}

func (p *parser) pipeline() stage {
	stages := []stage{p.spansets(0)}
	for p.Metric == nil && p.take("|") {
		switch next := p.peek(); {
		case p.take("select"):
			p.fieldList()
		case slices.Contains([]string{"count", "avg", "min", "max", "sum"}, next):
			stages = append(stages, p.aggregate())
		case slices.Contains(metricFunctions, next) && p.depth == 0:
			p.Metric = p.metric()
		default:
			stages = append(stages, p.spansets(0))
		}
	}
	return func(spans []*Span) []*Span {
		for _, s := range stages {
			spans = s(spans)
		}
		return spans
	}
}

// spansetOperators are in order of precedence, weakest first.
var spansetOperators = [][]string{{"||"}, {"&&"}, {">", ">>", "<", "<<", "~"}}

func (p *parser) spansets(level int) stage {
	if level == len(spansetOperators) {
		return p.spanset()
	}
	left := p.spansets(level + 1)
	for {
		operator := p.takeAny(spansetOperators[level]...)
		if operator == "" {
			return left
		}
		left = combine(operator, left, p.spansets(level+1))
	}
}

func (p *parser) spanset() stage {
	if p.take("(") {
		return nested(p, p.pipeline)
	}
	p.expect("{")
	if p.take("}") {
		return func(spans []*Span) []*Span { return spans }
	}
	holds := p.either()
	p.expect("}")
	return func(spans []*Span) []*Span { return keep(spans, holds) }
}

type condition = func(*Span) bool

func (p *parser) either() condition {
	options := []condition{p.both()}
	for p.take("||") {
		options = append(options, p.both())
	}
	return func(s *Span) bool { return slices.ContainsFunc(options, func(c condition) bool { return c(s) }) }
}

func (p *parser) both() condition {
	parts := []condition{p.condition()}
	for p.take("&&") {
		parts = append(parts, p.condition())
	}
	return func(s *Span) bool { return !slices.ContainsFunc(parts, func(c condition) bool { return !c(s) }) }
}

var comparisons = []string{"=", "!=", ">", ">=", "<", "<="}

func (p *parser) condition() condition {
	if p.take("!") {
		inner := p.condition()
		return func(s *Span) bool { return !inner(s) }
	}
	if p.take("(") {
		return nested(p, p.either)
	}
	if word := p.takeAny("true", "false"); word != "" {
		return func(*Span) bool { return word == "true" }
	}
	field := p.field()
	if operator := p.takeAny("=~", "!~"); operator != "" {
		pattern := p.pattern()
		return func(s *Span) bool {
			v := field.Of(s)
			return v.Type == String && pattern.MatchString(v.Text) == (operator == "=~")
		}
	}
	operator := p.takeAny(comparisons...)
	if operator == "" {
		return func(s *Span) bool { return field.Of(s) == Value{Type: Bool, Text: "true"} }
	}
	want := p.literal()
	p.checkType(field, want)
	if operator == "=" && want.Type == String {
		p.Equalities = append(p.Equalities, Equality{field, want.Text})
	}
	return func(s *Span) bool { return compare(field.Of(s), operator, want) }
}

// checkType refuses what could never match, such as status = "error".
func (p *parser) checkType(field Field, v Value) {
	name := strings.ToLower(field.Name)
	switch intrinsic := field.Name == field.Key; {
	case intrinsic && (strings.HasSuffix(name, "status") || strings.HasSuffix(name, "kind")) && v.Type != Keyword:
		p.fail(fmt.Errorf("%s takes a word without quotes, as in status = error or kind = server", field.Name))
	case intrinsic && strings.HasSuffix(name, "duration") && v.Type != Duration:
		p.fail(fmt.Errorf("%s takes a duration such as 250ms", field.Name))
	}
}

func (p *parser) pattern() *regexp.Regexp {
	v := p.literal()
	if v.Type != String {
		p.fail(errors.New("a regular expression needs quotes"))
	}
	pattern, err := regexp.Compile("^(?s:" + v.Text + ")$")
	if err != nil {
		p.fail(err)
	}
	return pattern
}

func (p *parser) field() Field {
	field, ok := FieldNamed(p.peek())
	if !ok {
		p.unexpected("a field such as name, status, duration, span.KEY or resource.KEY")
		return field
	}
	p.tokens = p.tokens[1:]
	if !slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Name == field.Name }) {
		p.Fields = append(p.Fields, field)
	}
	return field
}

func (p *parser) fieldList() []Field {
	p.expect("(")
	fields := []Field{p.field()}
	for p.take(",") {
		fields = append(fields, p.field())
	}
	p.expect(")")
	return fields
}

func (p *parser) literal() Value {
	if word := p.takeAny("ok", "error", "unset", "unspecified", "internal", "server", "client", "producer", "consumer"); word != "" {
		return Value{Type: Keyword, Text: word}
	}
	if word := p.takeAny("true", "false"); word != "" {
		return Value{Type: Bool, Text: word}
	}
	if p.take("nil") {
		return Value{}
	}
	var v Value
	next := p.peek()
	if unquoted, err := strconv.Unquote(next); err == nil {
		v = text(unquoted)
	} else if n, err := strconv.ParseFloat(next, 64); err == nil {
		v = Value{Float, next, n}
	} else if d, err := time.ParseDuration(next); err == nil {
		v = duration(d)
	} else {
		p.unexpected("text in quotes with each backslash doubled, a number, a duration, a status or a kind")
		return v
	}
	p.tokens = p.tokens[1:]
	return v
}

func (p *parser) aggregate() stage {
	function := p.takeAny(p.peek())
	p.expect("(")
	var field Field
	if function != "count" {
		field = p.field()
	}
	p.expect(")")
	operator := p.takeAny(comparisons...)
	if operator == "" {
		p.unexpected("a comparison, as in count() > 2")
	}
	limit := p.literal()
	return func(spans []*Span) []*Span {
		values := numbers(spans, field)
		if len(values) == 0 || !compare(Value{Type: Float, Number: reduce(function, values)}, operator, limit) {
			return nil
		}
		return spans
	}
}

func (p *parser) metric() *Metric {
	m := &Metric{Function: p.takeAny(p.peek())}
	p.expect("(")
	if m.Function != "rate" && m.Function != "count_over_time" {
		m.of = p.field()
	}
	for m.Function == "quantile_over_time" && (len(m.quantiles) == 0 || p.peek() == ",") && p.err == nil {
		p.expect(",")
		q := p.literal()
		if q.Type != Float || !(q.Number >= 0 && q.Number <= 1) {
			p.fail(errors.New("a quantile runs from 0 to 1"))
		}
		m.quantiles = append(m.quantiles, q.Number)
	}
	p.expect(")")
	if p.take("by") {
		m.by = p.fieldList()
	}
	return m
}
