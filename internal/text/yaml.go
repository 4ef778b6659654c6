package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// A YAML is a decoded file that can still say on which line a value stood.
type YAML struct {
	name string
	root yaml.Node
}

var (
	yamlLine    = regexp.MustCompile(`(?m)^\s*(?:yaml: )?line (\d+): `)
	yamlUnknown = regexp.MustCompile(`field (.+) not found in type .*`)
	yamlType    = regexp.MustCompile("cannot unmarshal !!(\\w+) (`.*` )?into (.*)")
)

// DecodeYAML fills v from data and refuses unknown keys. Its errors start with
// name and the line. An empty document leaves v as it is.
func DecodeYAML(name string, data []byte, v any) (*YAML, error) {
	if err := CheckPasted(name, data); err != nil {
		return nil, err
	}
	doc := &YAML{name: name}
	err := yaml.Unmarshal(data, &doc.root)
	if err == nil {
		err = checkKeys(&doc.root)
	}
	if err == nil {
		dec := yaml.NewDecoder(bytes.NewReader(data))
		dec.KnownFields(true)
		err = dec.Decode(v)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return doc, nil
	}
	msg := strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:\n")
	msg = yamlUnknown.ReplaceAllString(msg, `unknown key "$1"`)
	msg = strings.Replace(msg, "found character that cannot start any token", "a tab, or a value that starts with @, % or ` (want spaces to indent, and quotes around such a value)", 1)
	msg = yamlType.ReplaceAllStringFunc(msg, func(m string) string {
		part := yamlType.FindStringSubmatch(m)
		if want := describe(part[3]); part[1] == "str" && fitsUnquoted(strings.Trim(part[2], "` "), want) {
			return fmt.Sprintf("%sis in quotes, which make it text (want %s, without them)", part[2], want)
		}
		return fmt.Sprintf("wrong type of value %s(want %s)", part[2], describe(part[3]))
	})
	if !yamlLine.MatchString(msg) {
		return nil, fmt.Errorf("%s: %s", name, strings.TrimPrefix(msg, "yaml: "))
	}
	return nil, errors.New(yamlLine.ReplaceAllString(msg, strings.ReplaceAll(name, "$", "$$")+":$1: "))
}

var plainNumber = regexp.MustCompile(`^[-+]?\d*\.?\d+(e[-+]?\d+|\.\.\.)?$`)

// fitsUnquoted takes a value as the decoder's errors have it: a long one ends in "...".
func fitsUnquoted(value, want string) bool {
	if strings.HasSuffix(want, "number") {
		return plainNumber.MatchString(value)
	}
	return want == describe("bool") && (value == "true" || value == "false")
}

// A List is one text in a YAML file, or a list of them.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = List{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

const maxKeys = 5000

// checkKeys goes before the decoder, which compares all pairs of keys and keeps an
// error for each equal pair.
func checkKeys(n *yaml.Node) error {
	if n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: %d keys side by side (want at most %d)", n.Line, len(n.Content)/2, maxKeys)
	}
	lineOf := map[string]int{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			if first, again := lineOf[child.Value]; again {
				return fmt.Errorf("line %d: mapping key %q already defined at line %d", child.Line, child.Value, first)
			}
			lineOf[child.Value] = child.Line
		}
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

// describe names a Go type as the author of a YAML file knows it.
func describe(goType string) string {
	switch {
	case strings.HasPrefix(goType, "[]"):
		return "a list"
	case strings.HasPrefix(goType, "int"), strings.HasPrefix(goType, "uint"):
		return "a whole number"
	case goType == "float64":
		return "a number"
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "text"
	case goType == "time.Duration":
		return "a duration such as 90s"
	}
	return "keys with values"
}

// Errorf returns an error at the line of the value that path leads to, or of as
// much of path as the file has. A step is a key (string) or a list index (int).
func (y *YAML) Errorf(path []any, format string, args ...any) error {
	at, line := &y.root, 1
	if len(at.Content) > 0 {
		at = at.Content[0]
	}
	for _, step := range path {
		var next *yaml.Node
		for i, child := range at.Content {
			switch {
			case at.Kind == yaml.SequenceNode && step == i:
				next, line = child, child.Line
			case at.Kind == yaml.MappingNode && i%2 == 0 && step == child.Value:
				next, line = at.Content[i+1], child.Line
			}
		}
		if next == nil {
			break
		}
		at = next
	}
	return fmt.Errorf("%s:%d: %w", y.name, line, fmt.Errorf(format, args...))
}
