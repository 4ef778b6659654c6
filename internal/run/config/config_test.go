package config

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/rcabench/rcabench/schema"
)

const compatible = `# 评测配置
benchmark:
  scenario_type: "Microservice"  # 场景类型
  difficulty: medium
  noise_level: 0.1
  missing_data_ratio: 0.05
evaluation:
  metrics: [accuracy, robustness]
  acceptable_answer_range: 1
agent:
  type: llm_based
  model: m1
  api_endpoint: http://localhost:8000/v1/chat/completions
  max_interaction_rounds: 7
`

func load(t *testing.T, file, args string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("OPENAI_MODEL", "")
	t.Setenv("OPENAI_BASE_URL", "")
	if file != "" {
		if err := os.WriteFile(DefaultFile, []byte(file), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := AddFlags(set)
	if err := set.Parse(strings.Fields(args)); err != nil {
		return nil, err
	}
	return flags.Load()
}

func mustLoad(t *testing.T, file, args string) *Config {
	t.Helper()
	c, err := load(t, file, args)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestTheFlagWins(t *testing.T) {
	c := mustLoad(t, compatible, "")
	equal(t, c.Benchmark.Types, List{"microservice"})
	equal(t, c.Evaluation.HopRange, 1)
	equal(t, c.Conditions(), []schema.Condition{{}, {NoiseLevel: 0.1, MissingRatio: 0.05}})

	c = mustLoad(t, compatible, "--difficulty hard,easy --noise-level 0.3,0 --missing-data-ratio 0 --hop-range 0 --timeout 90")
	equal(t, c.Benchmark.Difficulties, List{"easy", "hard"})
	equal(t, c.Evaluation.HopRange, 0)
	equal(t, c.Run.Timeout, Duration(90*time.Second))
	equal(t, c.Conditions(), []schema.Condition{{}, {NoiseLevel: 0.3}})

	c = mustLoad(t, compatible, "--dataset d")
	equal(t, len(c.Benchmark.Types)+len(c.Benchmark.Difficulties), 0)
}

func TestPresets(t *testing.T) {
	for _, c := range []struct{ file, args, want string }{
		{"sweep: {preset: paper}", "", "240 0 3"},
		{"sweep: {preset: paper}\nevaluation: {repeats: 2}", "", "240 0 2"},
		{"benchmark: {count: 99}", "--preset quick", "12 0 1"},
		{"", "--count 5 --preset paper", "5 0 3"},
		{"", "--preset quick --dataset d", "0 12 1"},
	} {
		got := mustLoad(t, c.file, c.args)
		equal(t, fmt.Sprint(got.Benchmark.Count, got.Benchmark.Limit, got.Evaluation.Repeats), c.want)
	}
}

func TestLineup(t *testing.T) {
	for _, c := range []struct{ file, args, want string }{
		{"", "", "random 10; alert 10; baro 10; tracewalk 10; oracle 10"},
		{compatible, "", "llm m1 7"},
		{compatible, "--adapter dir/mine.py --adapter Baro,alert", "mine m1 7; baro 7; alert 7"},
		{compatible, "--adapter a/x.py --adapter b/x.py --max-rounds 3", "a/x.py m1 3; b/x.py m1 3"},
		{compatible, "--model a,b --strategy react,tools", "llm/a/react a 7 strategy:react; llm/a/tools a 7 strategy:tools; llm/b/react b 7 strategy:react; llm/b/tools b 7 strategy:tools"},
		{"agent: {name: mine, adapter: x.py}", "--adapter baro", "baro 10"},
		{"agent: {adapter: x.py, options: {k: 1, j: 2}}\nagents: [baro]", "--option k=a:b", "x 10 j:2 k:a:b; baro 10"},
		{"agent: {type: llm_based}\nagents: [{model: a}, {model: b}]", "", "llm/a a 10; llm/b b 10"},
		{"agents: [{name: one, adapter: x.py, model: a}, baro]", "--adapter one", "one a 10"},
		{"", "--adapter http://u:secret@host:1/a?key=k --adapter http://host:2", "host#1 10; host#2 10"},
	} {
		lineup, err := mustLoad(t, c.file, c.args).Lineup()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, a := range lineup {
			options := strings.Trim(strings.TrimPrefix(fmt.Sprint(a.Options), "map"), "[]")
			got = append(got, strings.Join(strings.Fields(fmt.Sprintln(a.Name, a.Model, *a.MaxRounds, options)), " "))
		}
		equal(t, strings.Join(got, "; "), c.want)
	}
}

func TestErrorsSayWhereAndWhatWouldWork(t *testing.T) {
	for _, c := range []struct{ file, args, want string }{
		{"benchmark:\n\n  difficulty: hrad", "", `eval_config.yaml:3: unknown difficulty "hrad" (want easy, medium, hard or all)`},
		{"evaluation:\n  repeat: 2", "", `:2: unknown key "evaluation.repeat" (want mode, metrics, acceptable_answer_range, repeats, observation or graders)`},
		{"agents:\n- baro\n- adaptor: x", "", `:3: unknown key "agents.adaptor"`},
		{"agents:\n- baro\n- max_interaction_rounds: 0", "", `:3: max_interaction_rounds is 0 (want 1 to 1000)`},
		{"benchmark:\n  noise_level: 10", "", ":2: noise_level is 10 (want 0 to 1)"},
		{"benchmark:\n  noise_level: 0,1", "", `:2: bad number "0,1"`},
		{"benchmark:\n  noise_level: .nan", "", `:2: bad number`},
		{"evaluation:\n  repeats: 2.5", "", ":2: evaluation.repeats is 2.5 (want a whole number)"},
		{"run:\n  timeout: soon", "", `:2: bad duration "soon"`},
		{"agent:\n  api_key: sk-1", "", ":2: a key does not belong in this file"},
		{"agent:\n  api_endpoint: localhost:8000", "", ":2: api_endpoint is not a URL"},
		{"prices:\n  m: {input: 1}", "", `:2: bad price of "m"`},
		{"agent: {}\n---\nrun: {}", "", ":2: a second document"},
		{"benchmark: easy", "", ":1: wrong type of value"},
		{compatible, "--noise-level 2", "--noise-level: noise_level is 2 (want 0 to 1)"},
		{"", "--max-rounds 0", "--max-rounds: "},
		{"", "--dataset d --count 3", "--count: applies to a generated suite"},
		{"", "--config none.yaml", "none.yaml"},
	} {
		if _, err := load(t, c.file, c.args); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q %s: got %v, want %s", c.file, c.args, err, c.want)
		}
	}
}

func TestEnvFile(t *testing.T) {
	c := mustLoad(t, "agent: {type: llm_based}", "")
	t.Setenv("OPENAI_BASE_URL", "http://set")
	write := func(s string) error {
		if err := os.WriteFile(".env", []byte(s), 0o666); err != nil {
			t.Fatal(err)
		}
		return LoadEnv()
	}
	equal(t, write("\ufeffexport OPENAI_MODEL='m2'\r\nOPENAI_BASE_URL=http://file\r\n"), nil)
	lineup, _ := c.Lineup()
	equal(t, lineup[0].Model+" "+lineup[0].Endpoint, "m2 http://set")
	if err := write(`OPENAI_API_KEY="sk-unclosed`); err == nil || strings.Contains(err.Error(), "sk-") {
		t.Errorf("got %v, want an error without the key", err)
	}
}
