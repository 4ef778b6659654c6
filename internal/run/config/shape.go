package config

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rcabench/rcabench/internal/text"
)

// checkShape finds what the YAML decoder would let pass or explain poorly: an
// unknown key, a fraction where a count belongs, an empty gate and a second document. It
// leaves bad syntax in the first document to the decoder.
func checkShape(name string, data []byte) error {
	var first, second yaml.Node
	docs := yaml.NewDecoder(bytes.NewReader(data))
	if docs.Decode(&first) != nil || len(first.Content) == 0 {
		return nil
	}
	if docs.Decode(&second) == nil && len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
		return fmt.Errorf("%s:%d: a second document starts here (want one: remove the --- line)", name, second.Line)
	}
	if line, problem := misfit(first.Content[0], reflect.TypeFor[Config](), ""); problem != "" {
		return fmt.Errorf("%s:%d: %s", name, line, problem)
	}
	return nil
}

// keysOf returns the keys of a struct in the file, and their fields.
func keysOf(t reflect.Type) (keys []string, fields []reflect.StructField) {
	for f := range t.Fields() {
		if key := f.Tag.Get("yaml"); key != "" && key != "-" {
			keys, fields = append(keys, key), append(fields, f)
		}
	}
	return keys, fields
}

// needsValue matches the keys that, left empty, would let a gate pass on nothing.
var needsValue = regexp.MustCompile(`^check\.(min\.|max\.|max_drop$|baseline$)`)

func misfit(n *yaml.Node, t reflect.Type, path string) (line int, problem string) {
	switch {
	case n.Tag == "!!float" && (t.Kind() == reflect.Int || t == reflect.TypeFor[int64]()):
		if strings.Trim(n.Value[strings.Index(n.Value, ".")+1:], "0") != "" {
			return n.Line, fmt.Sprintf("%s is %s (want a whole number)", path, n.Value)
		}
	case n.ShortTag() == "!!null" && needsValue.MatchString(path):
		return n.Line, fmt.Sprintf("%s has no value (give it one, or remove the key)", path)
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Map:
		for pair := range slices.Chunk(n.Content, 2) {
			if line, problem = misfit(pair[1], t.Elem(), path+"."+pair[0].Value); problem != "" {
				return line, problem
			}
		}
	case n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for _, item := range n.Content {
			if line, problem = misfit(item, t.Elem(), path); problem != "" {
				return line, problem
			}
		}
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		keys, fields := keysOf(t)
		for pair := range slices.Chunk(n.Content, 2) {
			key := pair[0].Value
			full := strings.TrimPrefix(path+"."+key, ".")
			if i := slices.Index(keys, key); i >= 0 {
				line, problem = misfit(pair[1], fields[i].Type, full)
			} else if key == "api_key" {
				line, problem = pair[0].Line, "a key does not belong in this file: set OPENAI_API_KEY in the environment or in .env"
			} else if key != "<<" {
				line, problem = pair[0].Line, fmt.Sprintf("unknown key %q (want %s)", full, text.Or(keys))
			}
			if problem != "" {
				return line, problem
			}
		}
	}
	return 0, ""
}
