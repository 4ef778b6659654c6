package logql

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logfmt/logfmt"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/rcabench/rcabench/internal/replay/scrape"
)

// errorLabel marks a line that a stage could not read. The line is kept.
const errorLabel = "__error__"

// An entry is a line on its way through a pipeline, with its labels.
type entry struct {
	*labels.Builder
	text     string
	ns       int64
	metadata labels.Labels
	// value is set by unwrap.
	value float64
}

// A step is a compiled stage. It reports whether the line goes on, and may change it.
type step func(*entry) bool

// A filter is a compiled pipeline. It serves one scan at a time.
type filter struct {
	selector []*labels.Matcher
	steps    []step
	// textual is how many of the first steps read no labels.
	textual int
	unwraps bool
}

func compile(p *pipeline, more ...stage) (f filter, err error) {
	for _, m := range p.Selector {
		matcher, err := Matcher(m.Label, m.Operator, m.Value)
		if err != nil {
			return f, err
		}
		f.selector = append(f.selector, matcher)
	}
	if scrape.Matches(labels.EmptyLabels(), f.selector) {
		return f, errors.New(`a selector needs a matcher that an empty value does not satisfy, such as {service=~".+"}`)
	}
	for _, s := range slices.Concat(p.Stages, more) {
		var next step
		switch {
		case s.Line != nil:
			next, err = lineFilter(s.Line.Operator, s.Line.Texts)
			if f.textual == len(f.steps) {
				f.textual++
			}
		case s.Piped.Pattern != nil:
			next, err = patternParser(*s.Piped.Pattern)
		case s.Piped.Format != nil:
			next, err = lineFormatter(*s.Piped.Format)
		case s.Piped.Formats != nil:
			next, err = labelFormatter(s.Piped.Formats)
		case s.Piped.Unwrap != nil:
			next, f.unwraps = unwrapper(s.Piped.Unwrap), true
		case s.Piped.Parser != "":
			next, err = fieldParser(s.Piped.Parser, s.Piped.Fields)
		case s.Piped.Regexp != nil:
			next, err = regexpParser(*s.Piped.Regexp)
		case s.Piped.Trim != "":
			next = trimmer(s.Piped.Trim == "keep", s.Piped.Trimmed)
		default:
			next, err = s.Piped.Filter.compile()
		}
		if err != nil {
			return f, err
		}
		f.steps = append(f.steps, next)
	}
	return f, nil
}

// Matcher returns the matcher that one of =, !=, =~ and !~ stands for.
func Matcher(label, operator, value string) (*labels.Matcher, error) {
	for _, kind := range []labels.MatchType{labels.MatchEqual, labels.MatchNotEqual, labels.MatchRegexp, labels.MatchNotRegexp} {
		if kind.String() == operator {
			return labels.NewMatcher(kind, label, value)
		}
	}
	return nil, fmt.Errorf("%s %s cannot take a string (want a number, or one of =, !=, =~ and !~)", label, operator)
}

func lineFilter(operator string, texts []string) (step, error) {
	var tests []func(string) bool
	for _, text := range texts {
		test := func(line string) bool { return strings.Contains(line, text) }
		if operator[1] == '~' {
			pattern, err := regexp.Compile(text)
			if err != nil {
				return nil, err
			}
			test = pattern.MatchString
		}
		if operator[1] == '>' {
			p, err := parsePattern(text)
			if err != nil {
				return nil, err
			}
			test = func(line string) bool {
				_, fits := p.captures(line)
				return fits
			}
		}
		tests = append(tests, test)
	}
	return func(e *entry) bool {
		return slices.ContainsFunc(tests, func(test func(string) bool) bool { return test(e.text) }) == (operator[0] == '|')
	}, nil
}

// extract adds a parsed field, beside any label that already has its name.
func (e *entry) extract(name, value string) {
	if e.Get(name) != "" {
		name += "_extracted"
	}
	e.Set(name, value)
}

func fieldParser(format string, wanted []field) (step, error) {
	for _, f := range wanted {
		if strings.Contains(f.Path, "[") {
			return nil, fmt.Errorf(`the path %q is not supported (want names and dots, such as "response.status")`, f.Path)
		}
	}
	return func(e *entry) bool {
		fields := map[string]string{}
		if format == "logfmt" {
			readLogfmt(e.text, fields)
		} else if !readJSON(e.text, fields) {
			e.Set(errorLabel, "JSONParserErr")
		}
		for _, f := range wanted {
			e.extract(f.Label, fields[scrape.Name(cmp.Or(f.Path, f.Label))])
		}
		if len(wanted) == 0 {
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				e.extract(name, fields[name])
			}
		}
		return true
	}, nil
}

// readLogfmt keeps the pairs up to the first that is malformed.
func readLogfmt(line string, fields map[string]string) {
	d := logfmt.NewDecoderSize(strings.NewReader(line), len(line)+1)
	for d.ScanRecord() {
		for d.ScanKeyval() {
			if name := scrape.Name(string(d.Key())); len(d.Value()) > 0 && fields[name] == "" {
				fields[name] = string(d.Value())
			}
		}
	}
}

func readJSON(line string, fields map[string]string) bool {
	var object map[string]any
	d := json.NewDecoder(strings.NewReader(line))
	if d.UseNumber(); d.Decode(&object) != nil {
		return false
	}
	flatten("", object, fields)
	return true
}

func flatten(prefix string, object map[string]any, fields map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch value := object[key].(type) {
		case map[string]any:
			flatten(prefix+key+"_", value, fields)
		case string, json.Number, bool:
			fields[scrape.Name(prefix+key)] = fmt.Sprint(value)
		}
	}
}

func regexpParser(text string) (step, error) {
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	names := pattern.SubexpNames()
	if strings.Join(names, "") == "" {
		return nil, errors.New("regexp needs a named group, such as (?P<status>[0-9]+)")
	}
	return func(e *entry) bool {
		for i, value := range pattern.FindStringSubmatch(e.text) {
			if names[i] != "" {
				e.extract(scrape.Name(names[i]), value)
			}
		}
		return true
	}, nil
}

func trimmer(keep bool, names []string) step {
	return func(e *entry) bool {
		e.Labels().Range(func(l labels.Label) {
			if slices.Contains(names, l.Name) != keep && (!keep || l.Name != errorLabel) {
				e.Del(l.Name)
			}
		})
		return true
	}
}

func (c *condition) compile() (step, error) {
	first, err := c.First.compile()
	if err != nil || len(c.Rest) == 0 {
		return first, err
	}
	steps, either := []step{first}, c.Rest[0].Or
	for _, next := range c.Rest {
		if next.Or != either {
			return nil, errors.New("a label filter that mixes and with or needs parentheses")
		}
		s, err := next.Predicate.compile()
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	return func(e *entry) bool {
		return slices.ContainsFunc(steps, func(s step) bool { return s(e) == either }) == either
	}, nil
}

func (p *predicate) compile() (step, error) {
	if p.Group != nil {
		return p.Group.compile()
	}
	if p.Text != nil {
		m, err := Matcher(p.Label, p.Operator, *p.Text)
		return func(e *entry) bool { return m.Matches(e.Get(p.Label)) }, err
	}
	read := readNumber
	if strings.HasSuffix(strings.ToLower(p.Duration), "b") {
		read = readBytes
	} else if p.Duration != "" {
		read = readSeconds
	}
	limit, err := read(p.Number + p.Duration)
	if err != nil || strings.Contains(p.Operator, "~") {
		return nil, fmt.Errorf("%s %s %s is not supported (want a quoted string, or a comparison with a number, a duration such as 250ms or a size such as 2MB)", p.Label, p.Operator, p.Number+p.Duration)
	}
	has := func(sign string) bool { return strings.Contains(p.Operator, sign) }
	below, equal, above := has("<") || has("!"), has("=") && !has("!"), has(">") || has("!")
	return func(e *entry) bool {
		text := e.Get(p.Label)
		if text == "" {
			return false
		}
		v, err := read(text)
		if err != nil {
			e.Set(errorLabel, "LabelFilterErr")
			return true
		}
		return v < limit && below || v == limit && equal || v > limit && above
	}, nil
}
