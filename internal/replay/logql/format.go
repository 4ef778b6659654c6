package logql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	tree "text/template/parse"
	"time"
)

// maxFormatted is how many bytes a template, or any function in it, may yield.
const maxFormatted = 64 << 10

var (
	errTooLong = fmt.Errorf("a template is past the limit of %d KB", maxFormatted>>10)
	wideVerb   = regexp.MustCompile(`%[^a-zA-Z%]*(\d{4}|\*|\[)`)
)

func bounded(s string) (string, error) {
	if len(s) > maxFormatted {
		return "", errTooLong
	}
	return s, nil
}

func replace(from, to, s string) (string, error) {
	if len(s)+strings.Count(s, from)*len(to) > maxFormatted {
		return "", errTooLong
	}
	return strings.ReplaceAll(s, from, to), nil
}

func printf(format string, args ...any) (string, error) {
	if wideVerb.MatchString(format) {
		return "", errTooLong
	}
	return bounded(fmt.Sprintf(format, args...))
}

// truncate keeps the first n characters, or with a negative n the last.
func truncate(n int, s string) string {
	runes := []rune(s)
	if n < 0 {
		return string(runes[max(len(runes)+n, 0):])
	}
	return string(runes[:min(n, len(runes))])
}

func toNumber(v any) float64 {
	n, _ := strconv.ParseFloat(fmt.Sprint(v), 64)
	return n
}

// functions take their arguments in Loki's order. Those that read the line read *current.
func functions(current **entry) template.FuncMap {
	return template.FuncMap{
		"__line__":      func() string { return (*current).text },
		"__timestamp__": func() time.Time { return time.Unix(0, (*current).ns).UTC() },
		"lower":         strings.ToLower, "ToLower": strings.ToLower, "upper": strings.ToUpper, "ToUpper": strings.ToUpper,
		"trim": strings.TrimSpace, "TrimSpace": strings.TrimSpace, "trunc": truncate, "replace": replace, "printf": printf,
		"trimPrefix": func(prefix, s string) string { return strings.TrimPrefix(s, prefix) },
		"trimSuffix": func(suffix, s string) string { return strings.TrimSuffix(s, suffix) },
		"contains":   func(part, s string) bool { return strings.Contains(s, part) },
		"hasPrefix":  func(prefix, s string) bool { return strings.HasPrefix(s, prefix) },
		"hasSuffix":  func(suffix, s string) bool { return strings.HasSuffix(s, suffix) },
		"default": func(fallback, s string) string {
			if s == "" {
				return fallback
			}
			return s
		},
		"int": func(v any) int { return int(toNumber(v)) }, "float64": toNumber,
		"addf": func(a, b any) float64 { return toNumber(a) + toNumber(b) },
		"subf": func(a, b any) float64 { return toNumber(a) - toNumber(b) },
		"mulf": func(a, b any) float64 { return toNumber(a) * toNumber(b) },
		"divf": func(a, b any) float64 { return toNumber(a) / toNumber(b) },
		"date": func(layout string, t time.Time) (string, error) { return bounded(t.Format(layout)) },
	}
}

var logic = []string{"and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len"}

// checkTemplate allows nothing that loops, and no function whose result is unbounded.
func checkTemplate(n tree.Node, known template.FuncMap) error {
	var children []tree.Node
	switch n := n.(type) {
	case *tree.TextNode, *tree.FieldNode, *tree.StringNode, *tree.NumberNode, *tree.BoolNode, *tree.DotNode:
	case *tree.ListNode:
		if n != nil {
			children = n.Nodes
		}
	case *tree.ActionNode:
		children = []tree.Node{n.Pipe}
	case *tree.IfNode:
		children = []tree.Node{n.Pipe, n.List, n.ElseList}
	case *tree.PipeNode:
		for _, command := range n.Cmds {
			children = append(children, command.Args...)
		}
	case *tree.IdentifierNode:
		if known[n.Ident] == nil && !slices.Contains(logic, n.Ident) {
			return fmt.Errorf("the function %s is not supported in a template", n.Ident)
		}
	default:
		return fmt.Errorf("%.40s is not supported in a template (want labels, if and functions)", n)
	}
	for _, child := range children {
		if err := checkTemplate(child, known); err != nil {
			return err
		}
	}
	return nil
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.Len()+len(p) > maxFormatted {
		return 0, errTooLong
	}
	return b.Builder.Write(p)
}

// formatter returns a function that fills in a template. If that fails, it marks the entry.
func formatter(source string) (func(*entry) (string, bool), error) {
	if strings.Count(source, "(")+strings.Count(source, "{{") > maxTokens/10 {
		return nil, fmt.Errorf("a template is past the limit of %d actions and parentheses", maxTokens/10)
	}
	var current *entry
	known := functions(&current)
	t, err := template.New("format").Option("missingkey=zero").Funcs(known).Parse(source)
	if err != nil {
		return nil, err
	}
	if t.Tree == nil {
		return nil, errors.New("the template is empty")
	}
	return func(e *entry) (string, bool) {
		current = e
		var out boundedText
		if t.Execute(&out, e.Labels().Map()) != nil {
			e.Set(errorLabel, "TemplateFormatErr")
			return "", false
		}
		return out.String(), true
	}, checkTemplate(t.Root, known)
}

func lineFormatter(source string) (step, error) {
	format, err := formatter(source)
	return func(e *entry) bool {
		if line, ok := format(e); ok {
			e.text = line
		}
		return true
	}, err
}

func labelFormatter(formats []labelFormat) (step, error) {
	var changes []func(*entry)
	for _, f := range formats {
		if f.Template == nil {
			changes = append(changes, func(e *entry) {
				if value := e.Get(f.From); value != "" {
					e.Del(f.From).Set(f.Label, value)
				}
			})
			continue
		}
		format, err := formatter(*f.Template)
		if err != nil {
			return nil, err
		}
		changes = append(changes, func(e *entry) {
			if value, ok := format(e); ok {
				e.Set(f.Label, value)
			}
		})
	}
	return func(e *entry) bool {
		for _, change := range changes {
			change(e)
		}
		return true
	}, nil
}
