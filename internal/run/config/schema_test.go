package config

import (
	"encoding/json"
	goflag "flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"

	"github.com/rcabench/rcabench/internal/testenv"
)

var update = goflag.Bool("update", false, "rewrite docs/eval_config.schema.json")

type object = map[string]any

// schemaOf describes how a type is written in the file. Null is an unset key.
func schemaOf(t reflect.Type) object {
	types := func(names ...string) object { return object{"type": append(names, "null")} }
	s := types(map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
		reflect.Float64: "number", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}[t.Kind()])
	switch t {
	case reflect.TypeFor[List]():
		s = types("string", "array")
	case reflect.TypeFor[Numbers]():
		return object{"type": []string{"number", "array", "null"}, "minimum": 0, "maximum": 1, "items": object{"type": "number", "minimum": 0, "maximum": 1}}
	case reflect.TypeFor[Rounds]():
		s = types("integer", "string")
	case reflect.TypeFor[Duration]():
		s = types("string", "number")
	case reflect.TypeFor[Entry]():
		s = types("string", "object")
	}
	switch t.Kind() {
	case reflect.Interface:
		return object{}
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		s["items"] = schemaOf(t.Elem())
	case reflect.Map:
		s["additionalProperties"] = schemaOf(t.Elem())
	case reflect.Struct:
		properties := object{}
		keys, fields := keysOf(t)
		for i, key := range keys {
			property := schemaOf(fields[i].Type)
			property["description"] = fields[i].Tag.Get("doc")
			properties[key] = property
		}
		s["properties"], s["additionalProperties"] = properties, false
	}
	return s
}

func readDoc(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(testenv.Repo(), "docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestTheSchemaFollowsTheType(t *testing.T) {
	s := schemaOf(reflect.TypeFor[Config]())
	s["$schema"], s["title"] = "https://json-schema.org/draft/2020-12/schema", "rcabench configuration"
	want, err := json.MarshalIndent(s, "", " ")
	equal(t, err, nil)
	if *update {
		equal(t, os.WriteFile(filepath.Join(testenv.Repo(), "docs", "eval_config.schema.json"), append(want, '\n'), 0o666), nil)
	}
	if readDoc(t, "eval_config.schema.json") != string(want)+"\n" {
		t.Error("the schema is stale: go test ./internal/run/config -update")
	}
}

func TestTheManualsExamplesLoadAndFitTheSchema(t *testing.T) {
	var s jsonschema.Schema
	equal(t, json.Unmarshal([]byte(readDoc(t, "eval_config.schema.json")), &s), nil)
	resolved, err := s.Resolve(nil)
	equal(t, err, nil)
	validate := func(file string) error {
		var value any
		equal(t, yaml.Unmarshal([]byte(file), &value), nil)
		return resolved.Validate(value)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readDoc(t, "configuration.md"), -1)
	for _, example := range append(examples, []string{"", compatible}) {
		mustLoad(t, example[1], "")
		equal(t, validate(example[1]), nil)
	}
	if len(examples) == 0 || validate("agent: {adaptor: x}") == nil || validate("benchmark: {noise_level: [2]}") == nil {
		t.Error("found no example, or the schema accepts a mistake")
	}
}

func TestTheManualHasEveryKeyAndFlag(t *testing.T) {
	manual := readDoc(t, "configuration.md")
	for _, section := range []any{Benchmark{}, Evaluation{}, Agent{}, Sweep{}, Run{}} {
		keys, _ := keysOf(reflect.TypeOf(section))
		for _, key := range keys {
			if !strings.Contains(manual, "| `"+key+"` |") {
				t.Errorf("the key %s is missing", key)
			}
		}
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	AddFlags(set)
	set.VisitAll(func(f *pflag.Flag) {
		if !strings.Contains(manual, "`--"+f.Name) {
			t.Errorf("the flag --%s is missing", f.Name)
		}
	})
}
