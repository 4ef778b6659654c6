package sim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A phrase is a kind of log line.
type phrase struct {
	name string
	// salt tells apart the luck of lines that one instance writes in one tick.
	salt  uint64
	level string
	lines lines
}

// lines maps the software or the kind of a node, or anyone, to the templates that it
// chooses from. A template has fields in braces: see Sim.field. It may start with a
// level of its own, as in "warn: ".
type lines = map[string][]string

// A Wording replaces the names and words that the mechanisms give their telemetry.
// It is applied on the way out, so nothing that happens depends on it.
type Wording struct {
	// Names maps the name of a series to another.
	Names map[string]string
	// Lines is by the name of a phrase or, for one about a failure, "phrase.failure".
	Lines map[string]lines
	// Failures is by the name of a failure, then by the software or kind of the callee.
	Failures map[string]words
	// Formats wrap a message, by the software or kind of the node that writes it.
	Formats words
	// Repeats is how often an instance writes one kind of line between two scrapes.
	Repeats int
}

// The phrases of the core.
var (
	saysServed = &phrase{name: "served", level: "info", lines: lines{
		"service":  {"handled {op} status=200 in {ms} ms"},
		"balancer": {`{ip} "{op} HTTP/1.1" 200 {bytes} rt={s} upstream={backend}`},
	}}
	saysRequestFailed = &phrase{name: "request_failed", level: "error", lines: lines{
		"service":  {"{op} failed with status {status} after {ms} ms: {failure}"},
		"balancer": {`warn: {ip} "{op} HTTP/1.1" {status} rt={s} {failure}`},
		anyone:     {"{failure} ({op})"},
	}}
	saysCallFailed = &phrase{name: "call_failed", level: "error", lines: lines{
		"balancer": {`{failure} while proxying "{op}" to {peer}, client: {ip}, after {s} s`},
		anyone:     {"call to {peer} failed after {ms} ms (attempt {attempt}): {failure}"},
	}}
)

// Languages are the software that a service can be.
var Languages = []string{"go", "java", "node", "python"}

var plainWording = Wording{
	Repeats: 4,
	Lines: map[string]lines{"request_failed.internal_error": {
		"go":     {"unhandled error in {op}: panic recovered: runtime error: invalid memory address or nil pointer dereference"},
		"java":   {"unhandled error in {op}: java.lang.NullPointerException: cannot invoke method on null"},
		"node":   {"unhandled error in {op}: TypeError: Cannot read properties of undefined"},
		"python": {"unhandled error in {op}: AttributeError: 'NoneType' object has no attribute 'id'"},
	}},
	Formats: words{
		"database": "[{backend_pid}] {TAG}:  {message}",
		"go":       "level={level} msg={quoted}",
		"java":     "[http-exec-{thread}] {LEVEL} {message}",
		"node":     `{"level":"{level}","msg":{quoted}}`,
		"python":   "{LEVEL}:app:{message}",
		anyone:     "{message}",
	},
}

func (w *Wording) orPlain() *Wording {
	if w == nil {
		return &plainWording
	}
	return w
}

func (w *Wording) linesPerScrape() int { return w.orPlain().Repeats }

func (w *Wording) name(g Gauge) string {
	if name, ok := w.orPlain().Names[g.Name]; ok {
		return name
	}
	return g.Name
}

// forNode returns the entry that suits a node best, from the first table that has one.
func forNode[T any](n *Node, tables ...map[string]T) (none T) {
	for _, table := range tables {
		for _, speaker := range []string{cmp.Or(n.Software, string(n.Kind)), string(n.Kind), anyone} {
			if entry, ok := table[speaker]; ok {
				return entry
			}
		}
	}
	return none
}

func (w *Wording) failure(callee *Node, o outcome) string {
	return forNode(callee, w.orPlain().Failures[o.name], o.text)
}

// template returns the level of a line and its text with fields in braces, or
// no text if this kind of node does not write such a line.
func (s *Sim) template(r *logRecord) (level, text string) {
	w, n := s.m.Wording.orPlain(), s.nodeOf(r.life)
	var particular lines
	if r.outcome != nil {
		particular = w.Lines[r.phrase.name+"."+r.outcome.name]
	}
	choices := forNode(n, particular, w.Lines[r.phrase.name], r.phrase.lines)
	if len(choices) == 0 {
		return "", ""
	}
	level, text = r.phrase.level, choices[r.key%uint64(len(choices))]
	if own, rest, found := strings.Cut(text, ": "); found && slices.Contains(Levels, own) {
		level, text = own, rest
	}
	if r.outcome != nil {
		callee := &s.m.Nodes[s.m.Ops[s.m.Steps[r.step].Op].Node]
		text = strings.ReplaceAll(text, "{failure}", w.failure(callee, r.outcome))
		text = strings.ReplaceAll(text, "{status}", httpStatus(n.Kind, r.outcome))
	}
	return level, text
}

// Levels are those that a log line can have.
var Levels = []string{"debug", "info", "warn", "error"}

func httpStatus(kind schema.NodeKind, o outcome) string {
	switch {
	case o == nil:
		return "200"
	case kind == schema.Balancer && o == dependencyFailed:
		return "502"
	}
	return cmp.Or(o.status, "500")
}

// dress puts a message in the format of the node's software. What follows its first
// line, such as a stack trace, follows the format too.
func (w *Wording) dress(n *Node, level, message string, key uint64) string {
	format := forNode(n, w.orPlain().Formats, plainWording.Formats)
	message, trace, hasTrace := strings.Cut(message, "\n")
	line := expand(format, func(name string, _ int) string {
		switch name {
		case "message":
			return message
		case "quoted":
			return strconv.Quote(message)
		case "level":
			return level
		case "LEVEL":
			return strings.ToUpper(level)
		case "TAG":
			return map[string]string{"info": "LOG", "warn": "WARNING", "error": "ERROR"}[level]
		case "thread":
			return strconv.FormatInt(1+below(key, 32), 10)
		case "service":
			return n.Name
		}
		return strconv.FormatInt(100+below(key, 900), 10)
	})
	if hasTrace {
		return line + "\n" + trace
	}
	return line
}

// expand fills in the fields of a template. A field is a word in braces, and value is
// also told how much of the template follows it.
func expand(template string, value func(name string, rest int) string) string {
	const roomForFields = 64
	var b strings.Builder
	b.Grow(len(template) + roomForFields)
	for {
		before, after, found := strings.Cut(template, "{")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed || strings.ContainsAny(name, `{" `) {
			b.WriteString("{")
			template = after
			continue
		}
		b.WriteString(value(name, len(rest)))
		template = rest
	}
}
