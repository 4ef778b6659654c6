package server

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/schema"
)

func TestTheTruthIsHiddenUntilAskedFor(t *testing.T) {
	t.Parallel()
	data, ids := samples(t, 1, func(_ *schema.Bundle, truth *schema.Truth) {
		truth.Scenario, truth.RootCauses[0].Kind = "telltale_scenario", "telltale_kind"
	})
	c, page := start(t, withConsole(t, t.TempDir(), "--dataset", data)), "GET /cases/"+ids[0]
	hidden := []string{"!telltale", "!root cause", "!true path", "!evidence", "!onset"}
	c.want(200, "GET /cases", "", append(hidden, ids[0])...)
	for _, signal := range []string{"metrics", "traces", "logs"} {
		plain := c.want(200, page+"?signal="+signal, "", hidden...)
		if asked := c.want(200, page+"?evidence=1&signal="+signal, ""); strings.Count(asked.body, "<tr") != strings.Count(plain.body, "<tr") {
			t.Errorf("%s: the filter for evidence works with the truth hidden", signal)
		}
	}
	c.want(200, page+"?truth=1", "", "telltale_kind", "root cause", "true path", `class="card evidence"`)
	c.want(200, page+"?truth=1&missing=1", "", "This case has no metrics", `!class="card evidence"`)
}

func TestFiltersAndBadAddresses(t *testing.T) {
	t.Parallel()
	data, ids := samples(t, 2, nil)
	must(t, os.WriteFile(filepath.Join(data, "cases", ids[1], "case.json"), []byte("{"), 0o666))
	c, page := start(t, withConsole(t, filepath.Join(t.TempDir(), "none"), "--dataset", data)), "GET /cases/"+ids[0]
	c.want(200, "GET /cases?from=named&difficulty=hard&q=MISLEADING", "", "misleading_lb_502_cache_rootcause", "!cache_crash", "!cascading_db_latency")
	c.want(200, "GET /cases?q=nothing&page=-3", "", "No case matches")
	c.want(200, page+"?node=cart&page=99999999999", "", ">cart</a></b>", "!>payment</a></b>")
	c.want(200, page+"?signal=logs&q=no+free+worker", "", `name="line" form="view" size="22" value="no free worker"`, "!upstream answered")
	c.want(200, page+"?trial=0+0+0+3600", "", "at 10:07:30 UTC")
	c.want(400, page+"?trial=first", "", "want its noise")
	c.want(200, page+"?signal=traces&trace=lost", "", "was not sampled")
	c.want(200, "GET /results", "", "No run is here yet")
	c.want(200, "GET /models", "", "No model is configured")
	c.want(500, "GET /cases/"+ids[1], "", "case.json")
	c.want(400, page+"?noise=NaN", "", "want a number from 0 to 1")
	c.want(400, page+"?signal=smoke", "", "want metrics")
	c.want(404, page+"?node=nobody", "", "no node")
	c.want(404, "GET /cases/..%2Ftruth%2F"+ids[0], "", "no case or named scenario")
	c.want(404, "GET /static/..%2Fpages%2Fframe.html", "")
	c.want(404, "GET /play/gone", "", "expired")
	c.want(400, "POST /play", "mode=remediate&case="+ids[0], "not played live")
}

func TestResultsFollowTheFolder(t *testing.T) {
	t.Parallel()
	data, ids := samples(t, 2, nil)
	results := filepath.Join(t.TempDir(), "results")
	c := start(t, withConsole(t, results))
	c.want(200, "GET /results", "", "No run is here yet")
	play(t, data, results, "--adapter", "alert,oracle", "--noise-level", "0.3")
	c.want(200, "GET /results", "", "accuracy", "<svg", "alert")
	c.want(200, "GET /results?view=trials&show=missed", "", "✗ gateway", "✓ payment-db", `selected>noise 0.3, missing 0<`)
	c.want(200, "GET /results?view=trials&show=split", "", "There is no such case")
	c.want(200, "GET /results/"+ids[0], "", "<h2>alert</h2>", "<h2>oracle</h2>", "(right)", "(wrong", "!Open its telemetry")
	c.want(200, "GET /results/"+ids[0]+"?agent=oracle&agent=&condition=noise+0,+missing+0", "", "!<h2>alert</h2>", `selected>noise 0, missing 0<`)
	c.want(404, "GET /results/"+ids[0]+"?agent=nobody", "", "want alert or oracle")
}

func TestACaseOfTheResultsIsSimulatedAgain(t *testing.T) {
	data, id := generated(t, "--topology", "mini", "--count", "1")
	results := filepath.Join(t.TempDir(), "results")
	play(t, data, results, "--adapter", "alert")
	c := start(t, withConsole(t, results))
	c.want(200, "GET /cases", "", "Cases of the results", id)
	c.want(200, "GET /cases/"+id, "", "web_server", "Fix it live")
}

// The expected scores are those of the worked example in docs/scoring.md.
func TestAPersonIsScoredAsAnAgent(t *testing.T) {
	t.Parallel()
	data, ids := samples(t, 1, nil)
	c := start(t, withConsole(t, t.TempDir(), "--dataset", data))
	game := "POST " + c.want(200, "POST /play", "mode=diagnose", `id="left">10<`, "!"+ids[0]).path
	c.want(200, game, "signal=metrics&signal=logs&node=cart", "1. metrics cart; logs cart")
	c.want(200, game, "raw=gibberish", `id="left">8<`, "error:")
	c.want(400, game, "raw=+")
	for range 3 {
		c.want(200, game, "raw=traces+payment")
	}
	scored := c.want(200, game, url.Values{"answer": {"1"}, "cause": {"node:payment-db"}, "chain": {"gateway waits on checkout\r\n\r\nnot cart, but payment"}}.Encode(), ids[0])
	for metric, want := range map[string]string{"accuracy": "1.00", "reasoning_chain_coverage": "1.00", "chain_precision": "0.80", "step_efficiency": "0.83"} {
		if !strings.Contains(scored.body, fmt.Sprintf("<td>%s</td><td>%s</td>", metric, want)) {
			t.Errorf("%s is not %s", metric, want)
		}
	}
	c.want(409, game, "raw=logs", "this game is over")
	c.want(200, game, "reset=1", `id="left">10<`)
	for range 10 {
		c.want(200, game, "raw=alerts")
	}
	c.want(409, game, "raw=alerts", "no round is left")
	c.want(200, game, "answer=1&cause=none", "(wrong")
}

const markup = `</pre></td>"'><img src=x onerror=alert(1)><script>alert(2)</script>`

// hostile puts markup in every text of a case, and in the name of its root.
func hostile(b *schema.Bundle, truth *schema.Truth) {
	withChanges(b, truth)
	name, _ := json.Marshal("db" + markup)
	for _, v := range []any{b, truth} {
		data, _ := json.Marshal(v)
		_ = json.Unmarshal([]byte(strings.ReplaceAll(string(data), `"payment-db"`, string(name))), v)
	}
	b.Page.Summary, b.Settings = markup, schema.NodeSettings{"cart": {markup: markup}}
	b.Events = append(b.Events, schema.Event{Time: b.Page.Time, Node: "cart", Kind: markup, Message: markup, ID: "chg-9",
		Details: schema.PairsOf(map[string]string{schema.DetailDiff: markup, markup: markup})})
	truth.Rivals[0].Because, b.Objects[0].Name = markup, markup
	for i := range b.Metrics {
		b.Metrics[i].Labels = map[string]string{markup: markup + b.Metrics[i].Labels["peer"] + b.Metrics[i].Labels["zone"]}
	}
	for i := range b.Traces {
		b.Traces[i].Name, b.Traces[i].Message = markup, markup
	}
	for i := range b.Logs {
		b.Logs[i].Message += markup
	}
	truth.Evidence = nil
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	data, ids := samples(t, 1, hostile)
	results := filepath.Join(t.TempDir(), "results")
	play(t, data, results, "--adapter", "oracle", "--name", "agent<img src=x>")
	c := start(t, withConsole(t, results, "--dataset", data))
	inert := []string{"&lt;img src=x", "!<img src=x", "!<script>alert"}
	for _, signal := range []string{"metrics", "traces", "logs", "settings", "objects"} {
		c.want(200, "GET /cases/"+ids[0]+"?truth=1&signal="+signal, "", inert...)
	}
	for _, path := range []string{"/results", "/results?view=trials", "/results/" + ids[0], "/cases?q=" + url.QueryEscape(markup)} {
		c.want(200, "GET "+path, "", inert...)
	}
	c.want(404, "GET /cases/"+url.PathEscape(markup), "", inert...)
	game := "POST " + c.want(200, "POST /play", "mode=diagnose", inert...).path
	c.want(200, game, "raw=logs+cart", inert...)
	c.want(200, game, "answer=1&cause=node:"+url.QueryEscape(markup)+"&chain="+url.QueryEscape(markup), inert...)
}

type syncedLog struct {
	sync.Mutex
	strings.Builder
}

func (l *syncedLog) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Builder.Write(p)
}

// settled returns a duel's page once it is no longer live.
func (c *client) settled(path string) string {
	c.Helper()
	for range 3000 {
		if r := c.want(200, "GET "+path, ""); !strings.Contains(r.body, "data-live") {
			return html.UnescapeString(r.body)
		}
		time.Sleep(20 * time.Millisecond)
	}
	c.Fatal("the duel does not end")
	return ""
}

func TestTheKeyAndTheEndpointStayOnTheServer(t *testing.T) {
	const key = "sk-made-up-0123456789abcdef"
	t.Setenv("OPENAI_API_KEY", key)
	asked := false
	endpoint := chattest.Serve(t, func(r chattest.Request) chattest.Response {
		switch {
		case r.Body["model"] == "refused":
			return chattest.Fail(401, "invalid_api_key", "no such key: "+key)
		case !asked:
			asked = true
			return chattest.Call("query", `{"signal": "logs", "node": "cart", "text": "`+key+`"}`)
		}
		return chattest.Say(`{"root_cause_node": "payment-db", "reasoning_chain": ["` + key + `"]}`)
	})
	data, ids := samples(t, 1, nil)
	o, log := withConsole(t, t.TempDir(), "--dataset", data, "--model", "leaky,refused", "--api-endpoint", endpoint.URL), &syncedLog{}
	o.Console.Log = log
	c := start(t, o)
	c.want(200, "GET /models", "", "llm/leaky", "llm/refused", "!127.0.0.1")
	form := url.Values{"mode": {"diagnose"}, "case": {ids[0]}, "model": {"llm/leaky", "unlisted"}, "api_endpoint": {c.url}}
	c.want(400, "POST /models", form.Encode(), "choose two of the configured models")
	form["model"][1] = "llm/refused"
	page := c.settled(c.want(200, "POST /models", form.Encode()).path)
	for part, want := range map[string]bool{"1. logs cart": true, "(right)": true, "Its endpoint failed": true, key: false, "127.0.0.1": false} {
		if strings.Contains(page, part) != want {
			t.Errorf("the page holds %q: %v", part, !want)
		}
	}
	log.Lock()
	defer log.Unlock()
	if said := log.String(); !strings.Contains(said, "no such key") || strings.Contains(said, key) {
		t.Errorf("the log says %q", said)
	}
}

func TestDuelsAreLimitedAndCanBeStopped(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	endpoint := chattest.Serve(t, func(chattest.Request) chattest.Response {
		<-release
		return chattest.Say("")
	})
	data, _ := samples(t, 1, nil)
	c := start(t, withConsole(t, t.TempDir(), "--dataset", data, "--model", "slow", "--name", "slow", "--api-endpoint", endpoint.URL))
	const form = "mode=diagnose&model=slow&model=slow"
	first := c.want(200, "POST /models", form, "data-live").path
	c.want(200, "POST /models", form)
	c.want(429, "POST /models", form, "2 comparisons are running")
	c.want(200, "POST "+first, "")
	if page := c.settled(first); strings.Count(page, "It was stopped") != 2 {
		t.Error(page)
	}
}
