package secret

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

const key = "sk-test-Zq81LmXw0vPb77RtYk2"

func TestHide(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	t.Setenv("OTHER_API_KEY", "EMPTY")
	t.Setenv("DB_PASSWORD", "hunter2hu")
	t.Setenv("CACHE_URL", "redis://:p%40ssw0rd-long@cache:6379")
	t.Setenv("GREETING", "good morning to you")
	s := FromEnvironment()
	s.AddCommand("http://me:pw@host/v1?api-version=2024-02-01&key=abc")
	s.AddCommand("exec:agent --max-tokens 4096 --api-key from-the-command")
	s.AddOption("", map[string]any{"sort_key": "latency-p95", "headers": map[string]any{"Authorization": "Bearer from-an-option"}})
	for text, want := range map[string]string{
		key:                                   Mark,
		"a " + key + " b " + key:              "a [secret] b [secret]",
		key[9:] + " was cut":                  "[secret] was cut",
		"EMPTY, good morning to you":          "EMPTY, good morning to you",
		"hunter2hu and p@ssw0rd-long":         "[secret] and [secret]",
		"4096 from-the-command":               "4096 [secret]",
		"latency-p95,from-an-option":          "latency-p95,[secret]",
		"http://me:pw@host/v1?key=abc pw abc": "http://me:[secret]@host/v1?key=[secret] pw abc",
		"api-version=2024-02-01":              "api-version=2024-02-01",
	} {
		if got := s.Hide(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestHideInLeavesNodeNames(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	t.Setenv("POSTGRES_PASSWORD", "database")
	trial := schema.Trial{
		Error: key, Stderr: key,
		Steps: []schema.Step{{Request: json.RawMessage(`["` + key + `"]`), Reply: key}},
		Answer: &schema.Diagnosis{RootCause: "database", FaultKind: key, Transcript: key, OtherCauses: []string{key},
			Candidates: []string{key}, Chain: []schema.ChainStep{{Node: key, Text: key}}},
	}
	FromEnvironment().HideIn(&trial, schema.Topology{Nodes: []schema.Node{{Name: "database"}}})
	data, err := json.Marshal(trial)
	if err != nil || strings.Count(string(data), Mark) != 10 || trial.Answer.RootCause != "database" {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestHideKnowsHowVariablesAreReallyNamed(t *testing.T) {
	for name, value := range map[string]string{
		"DB_PASS": "first-value", "MYSQL_PWD": "short", "SECRET_KEY_BASE": "second-value", "TOKEN_URL": "https://login.example/token",
		"OTEL_EXPORTER_OTLP_HEADERS": "x-team=third-value,Authorization=Basic%20Zm91cnRoOnZhbHVl%3D,content-type=application/json",
		"CUSTOM_HEADERS":             "X-Org: fifth-value\nAccept: text/plain",
		"JAVA_OPTS":                  "-Xmx1g -Ddb.password=sixth-value", "BYPASS": "every-check",
	} {
		t.Setenv(name, value)
	}
	s := FromEnvironment()
	s.AddCommand(`exec:TRACE_HEADERS="x-id=seventh-value" DB_PASS=eighth-value agent`)
	for text, want := range map[string]string{
		"first-value second-value third-value":             "[secret] [secret] [secret]",
		"fifth-value sixth-value seventh-value":            "[secret] [secret] [secret]",
		"Basic Zm91cnRoOnZhbHVl= eighth-value":             "Basic [secret] [secret]",
		"{'MYSQL_PWD': 'short'} in short":                  "{'MYSQL_PWD': '[secret]'} in short",
		"application/json every-check login.example/token": "application/json every-check login.example/token",
	} {
		if got := s.Hide(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
