package server

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/internal/run"
)

// scriptedModels serves two made-up models, which diagnose cache_crash and then mend
// it. careful looks first and is right, and hasty is wrong at once.
func scriptedModels(t *testing.T) string {
	scripts := map[any][]string{
		"careful": {
			`{"queries": [{"signal": "logs", "node": "web_server", "level": "error"}]}`, `{"queries": [{"signal": "metrics", "node": "cache"}]}`,
			`{"root_cause_node": "cache", "reasoning_chain": ["web_server cannot connect to cache", "cache is down"]}`,
			"check_status(cache)", "restart_service(cache)", "resolve_incident(cache crashed, restarted it)",
		},
		"hasty": {
			`{"root_cause_node": "web_server", "reasoning_chain": ["web_server returns errors"]}`,
			"restart_service(web_server)", "resolve_incident(web_server, restarted it)",
		},
	}
	return chattest.Serve(t, func(r chattest.Request) chattest.Response {
		script := scripts[r.Body["model"]]
		if len(script) == 0 {
			return chattest.Fail(400, "script", "the script has ended")
		}
		scripts[r.Body["model"]] = script[1:]
		return chattest.Say(script[0])
	}).URL
}

// generated returns a dataset for flags of rcabench run, and the id of its first case.
func generated(t testing.TB, args ...string) (dir, id string) {
	t.Setenv("RCABENCH_CACHE", t.TempDir())
	dir, err := run.DatasetDir(t.Context(), configure(t, args...), io.Discard)
	must(t, err)
	d, err := dataset.Open(dir)
	must(t, err)
	return dir, d.Cases[0].ID
}

// TestInChromium starts the one browser that all these tests share.
func TestInChromium(t *testing.T) {
	b := openBrowser(&client{TB: t})
	for _, group := range []struct {
		name string
		run  func(*testing.T, *browser)
	}{
		{"tour", tour}, {"lead", followingALead}, {"production", productionCases},
		{"play", playing}, {"models", comparingModels}, {"results", readingResults}, {"phone", onAPhone},
	} {
		t.Run(group.name, func(t *testing.T) { group.run(t, &browser{TB: t, ctx: b.ctx}) })
	}
}

// tour goes through every view, by keyboard.
func tour(t *testing.T, b *browser) {
	data, id := generated(t, "--topology", "shop", "--count", "4", "--difficulty", "medium", "--fault-kind", "*_too_*")
	results := filepath.Join(t.TempDir(), "results")
	play(t, data, results, "--adapter", "alert,tracewalk,baro", "--noise-level", "0.3")
	o := withConsole(t, results, "--dataset", data, "--model", "careful,hasty", "--api-endpoint", scriptedModels(t))
	b.url = start(t, o).url
	step := func(name string, f func(b *browser)) { b.step(name, b.url, f) }

	step("browse a case", func(b *browser) {
		b.visit("/", id)
		b.picture("cases")
		b.do(chromedp.Click("//a[contains(., '" + id + "')]"))
		b.see("Reveal the truth")
		b.until(`document.querySelectorAll(".charts svg").length === 12 && !document.body.innerText.includes("root cause")`)
		b.picture("case")
		b.press("#truth", enter, "root cause")
		b.until(`document.activeElement.id === "truth" && document.querySelector("figure.evidence")`)
		b.picture("case-truth")
		b.press("#noise", kb.ArrowRight, "0.01")
		b.until(`location.search.includes("noise=0.01") && location.search.includes("truth=1")`)
		b.press("#tab-traces", enter, "its logs")
		b.picture("case-traces")
		b.press("#graph a", enter, "selected")
		b.press("#tab-logs", enter, "Newest first")
		b.picture("case-logs")
		b.press("#q-logs", "no such line"+enter, "No logs match")
		b.until("(history.back(), true)")
		b.see("Newest first")
	})

	step("resolve cache_crash", func(b *browser) {
		b.visit("/play?case=cache_crash", "Start remediating")
		b.picture("play")
		b.press("#remediate", enter, "The briefing")
		b.press("#raw", "check_status(cache)"+enter, "1. check_status(cache)")
		b.choose("#action", "restart_service")
		b.until(`document.getElementById("key").disabled`)
		b.choose("#service", "cache")
		b.press("#act", enter, "2. restart_service(cache)")
		b.press("#raw", "inspect_metrics(web_server)"+enter, "3. inspect_metrics")
		b.picture("remediate")
		b.choose("#action", "resolve_incident")
		b.press("#root_cause", "the cache crashed"+enter, "Resolved")
		b.picture("remediate-done")
		b.press("#reset", enter, "That wipes 4 moves and your score")
		pause()
		b.press("#wipe", enter, "None yet")
	})

	step("diagnose and triage", func(b *browser) {
		b.visit("/play?case="+id, "Start diagnosing")
		b.press("#diagnose", enter, "Your answer")
		b.press("#chain", "a note", "")
		b.press("#ask", enter, "1. metrics")
		b.until(`document.getElementById("chain").value === "a note"`)
		b.picture("diagnose")
		b.choose("#cause", "node:cart")
		b.press("#answer", enter, "Your score")
		b.picture("diagnose-done")

		b.visit("/play", "Start triaging")
		b.press("#triage-seed", "3"+enter, "Next: classify")
		pause()
		b.press("#choice-network_issue", enter, "1. classify(network_issue)")
		b.picture("triage")
	})

	step("read results", func(b *browser) {
		b.visit("/results", "tracewalk")
		b.picture("results")
		b.press("#tab-trials", enter, id)
		b.picture("results-trials")
		b.press("tbody a", enter, "Beside")
		b.until(`document.querySelectorAll(".story .graph svg").length === 2`)
		b.picture("results-sides")
	})

	step("compare two scripted models", func(b *browser) {
		b.visit("/models?case=cache_crash", "First model")
		b.picture("models")
		b.press("#compare", enter, "(right)")
		b.until(`!("live" in document.getElementById("main").dataset)`)
		b.until(`/careful.*2\. metrics cache.*\(right\)/s.test(document.getElementById("side-0").innerText)`)
		b.until(`/hasty.*web_server \(wrong/s.test(document.getElementById("side-1").innerText)`)
		b.picture("models-diagnose")

		b.visit("/models?case=cache_crash", "First model")
		b.choose("#mode", "remediate")
		b.press("#compare", enter, "(right)")
		b.until(`/careful.*2\. restart_service\(cache\).*\(right\)/s.test(document.getElementById("side-0").innerText)`)
		b.until(`/hasty.*\(wrong/s.test(document.getElementById("side-1").innerText)`)
		b.picture("models-remediate")
	})

	step("try the API", func(b *browser) {
		b.visit("/docs", "/episode/reset")
		for _, route := range strings.Fields("reset step") {
			b.press("#post-episode-"+route+" summary", enter, "Send")
			b.press("#post-episode-"+route+" button", enter, "200 OK")
		}
		b.see(`"last_action": "check_status(cache)"`)
		b.picture("docs")
	})

	step("sign in to an empty console", func(b *browser) {
		locked := withConsole(b, b.TempDir())
		locked.Token = token
		b.url = start(b, locked).url
		b.visit("/results", "needs its token")
		b.picture("sign-in")
		b.press("#token", token+enter, "No run is here yet")
		b.picture("results-empty")
		b.press("nav [href='/cases']", enter, "cache_crash")
		b.choose("#difficulty", "hard")
		b.until(`!document.body.innerText.includes("cache_crash")`)
		b.picture("cases-named")
	})
}

// BenchmarkOpenALargeCase times Chromium from the request for a case of 200 services,
// which no server has opened before, until it has painted the page.
func BenchmarkOpenALargeCase(b *testing.B) {
	data, id := generated(b, "--topology", "random-200", "--count", "1", "--difficulty", "hard")
	options := withConsole(b, b.TempDir(), "--dataset", data)
	chromium := openBrowser(start(b, options))
	chromium.visit("/cases", id)
	for b.Loop() {
		chromium.url = start(b, options).url
		chromium.visit("/cases/"+id, "Call graph")
		_, err := chromedp.Run(chromium.ctx, chromedp.Evaluate[bool]("new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))", chromedp.EvalAwaitPromise))
		must(b, err)
	}
	chromium.picture("large")
	chromium.press("#whole", enter, "draw the nearest")
	chromium.picture("large-whole")
}
