// Package redact replaces personal data and credentials in a case with stand-ins.
//
// A value has one stand-in in all the tables of its case, so rows that shared it
// still do. Stand-ins are numbered, not hashed: there are few enough addresses to try
// them all against a hash.
package redact

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// Rules say what to replace. The zero value finds addresses and tokens.
type Rules struct{ own []finder }

// Compile adds the user's regular expressions. Of one that has a group, only the
// first group is replaced.
func Compile(patterns []string) (*Rules, error) {
	r := &Rules{}
	for _, text := range patterns {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, err
		}
		if pattern.MatchString("") {
			return nil, fmt.Errorf("the pattern %q matches empty text", text)
		}
		r.own = append(r.own, finder{sort: ownPatterns, pattern: pattern})
	}
	return r, nil
}

// A Count says how many distinct values were replaced, and how often.
type Count struct{ Values, Places int }

// Apply changes a case and its truth in place, and returns a count for each sort of value.
func (r *Rules) Apply(b *schema.Bundle, t *schema.Truth) (map[string]Count, error) {
	x := &redactor{
		finders:  slices.Concat(r.own, builtIn),
		standIns: map[sort]map[string]string{}, places: map[sort]int{},
		texts: map[string]result{},
	}
	for _, f := range x.finders {
		x.standIns[f.sort] = map[string]string{}
	}
	// The truth comes last, or the first stand-in would be the answer's.
	x.topology(&b.Topology)
	x.tables(&b.Telemetry)
	page := schema.Telemetry{Alerts: []schema.Alert{b.Page}}
	x.tables(&page)
	b.Page = page.Alerts[0]
	x.truth(t)
	counts := map[string]Count{}
	for s, values := range x.standIns {
		counts[s.name] = Count{Values: len(values), Places: x.places[s]}
	}
	if err := b.Validate(); err != nil {
		return counts, fmt.Errorf("after redaction: %w", err)
	}
	return counts, nil
}

type redactor struct {
	finders  []finder
	standIns map[sort]map[string]string
	places   map[sort]int
	// texts remembers what became of those that rows repeat.
	texts map[string]result
}

// A result is a text without its values, and the sorts of those that it had.
type result struct {
	text  string
	found []sort
}

// fixedColumns hold ids and our own words, never the user's.
var fixedColumns = []string{
	"trace_id", "span_id", "parent_id", "status", "level", "kind", "measure", "statistic", "worse",
}

func (x *redactor) tables(t *schema.Telemetry) {
	for _, table := range schema.Tables(2) {
		for _, column := range table.Columns {
			if slices.Contains(fixedColumns, column.Name) {
				continue
			}
			for row := range table.Len(t) {
				x.field(column, column.Field(t, row))
			}
		}
	}
}

func (x *redactor) field(column schema.Column, field any) {
	switch field := field.(type) {
	case *string:
		if column.Name == "manifest" && *field != "" {
			*field = x.manifest(*field)
		} else {
			x.replace(field)
		}
	case *schema.Pairs:
		x.pairs(field)
	case *map[string]string:
		// Rows may share a map, so it is not changed in place.
		*field, _ = x.labels(*field)
	}
}

func (x *redactor) pairs(p *schema.Pairs) {
	if labels, changed := x.labels(p.Map()); changed {
		*p = schema.PairsOf(labels)
	}
}

func (x *redactor) labels(labels map[string]string) (_ map[string]string, changed bool) {
	redacted := labels
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		newKey, value := x.text(key), x.text(labels[key])
		if value == labels[key] && secretLabel.MatchString(key) {
			value = x.standIn(tokens, value)
			x.places[tokens]++
		}
		if newKey == key && value == labels[key] {
			continue
		}
		if !changed {
			redacted, changed = maps.Clone(labels), true
		}
		delete(redacted, key)
		redacted[newKey] = value
	}
	return redacted, changed
}

// manifest redacts the texts inside JSON, which a pattern could otherwise break.
func (x *redactor) manifest(text string) string {
	var value any
	_ = json.Unmarshal([]byte(text), &value) // A valid case holds valid JSON.
	data, _ := json.Marshal(x.value(value))
	return string(data)
}

func (x *redactor) value(v any) any {
	switch v := v.(type) {
	case string:
		return x.text(v)
	case []any:
		for i := range v {
			v[i] = x.value(v[i])
		}
	case map[string]any:
		members := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			members[x.text(key)] = x.value(v[key])
		}
		return members
	}
	return v
}

func (x *redactor) topology(t *schema.Topology) {
	for i := range t.Nodes {
		n := &t.Nodes[i]
		x.replace(&n.Name, &n.Team, &n.Namespace)
		x.pairs(&n.Resource)
		for j := range n.Instances {
			x.replace(&n.Instances[j].Name, &n.Instances[j].Host)
			x.pairs(&n.Instances[j].Resource)
		}
	}
	for i := range t.Edges {
		x.replace(&t.Edges[i].From, &t.Edges[i].To)
	}
}

// truth covers the parts that an import has.
func (x *redactor) truth(t *schema.Truth) {
	x.replace(&t.Scenario)
	for i := range t.RootCauses {
		cause := &t.RootCauses[i]
		x.replace(&cause.Node, &cause.Instance, &cause.Change)
	}
	for i := range t.Chain {
		x.replace(&t.Chain[i].From, &t.Chain[i].To)
	}
}

func (x *redactor) replace(texts ...*string) {
	for _, text := range texts {
		*text = x.text(*text)
	}
}

func (x *redactor) text(text string) string {
	r, known := x.texts[text]
	if !known {
		r = x.redact(text)
		if len(text) <= 128 && len(x.texts) < 50_000 {
			x.texts[text] = r
		}
	}
	for _, s := range r.found {
		x.places[s]++
	}
	return r.text
}

// redact finds all values before it replaces any, so that no stand-in is taken for one.
func (x *redactor) redact(text string) result {
	var matches []match
	lower := strings.ToLower(text)
	for _, f := range x.finders {
		matches = append(matches, f.find(text, lower)...)
	}
	if len(matches) == 0 {
		return result{text: text}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.start - b.start })
	var r result
	var out strings.Builder
	done := 0
	for i := 0; i < len(matches); {
		// Values that overlap are replaced as one.
		m := matches[i]
		for i++; i < len(matches) && matches[i].start < m.end; i++ {
			m.end = max(m.end, matches[i].end)
		}
		out.WriteString(text[done:m.start])
		out.WriteString(x.standIn(m.sort, text[m.start:m.end]))
		done, r.found = m.end, append(r.found, m.sort)
	}
	r.text = out.String() + text[done:]
	return r
}

func (x *redactor) standIn(s sort, value string) string {
	known := x.standIns[s]
	if known[value] == "" {
		known[strings.Clone(value)] = s.prefix + strconv.Itoa(len(known)+1) + s.suffix
	}
	return known[value]
}
