package server

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

// withLeads adds to a sample what an investigation can stumble on. Its first request
// succeeds though one call fails, and 2 of its 20 error lines have a trace.
func withLeads(b *schema.Bundle, _ *schema.Truth) {
	for _, name := range []string{"ingest", "inventory", "notification", "thumbnails", "reviews", "orders", "email", "vouchers"} {
		b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: name, Kind: schema.Service})
	}
	optional := slices.IndexFunc(b.Traces, func(s schema.Span) bool { return s.Peer == "cart-cache" })
	b.Traces[optional].Status, b.Traces[optional].Message = "error", "optional lookup timed out"
	errors := 0
	for i, l := range b.Logs {
		if l.Level == "error" {
			if errors++; errors > 2 {
				b.Logs[i].TraceID = "feedfacefeedface"
			}
		}
	}
	b.Metrics = append(b.Metrics, schema.Series{Node: "cart", Name: "network.io", Unit: "By/s",
		Times: []schema.Time{b.Reference.Start, b.Incident.End}, Values: []float64{7e5, 7.9e5}})
}

// asImported makes a sample look like a public data set: many nodes, none of them paged,
// only metrics, and a reference from long after.
func asImported(b *schema.Bundle, truth *schema.Truth) {
	for i := range 110 {
		b.Topology.Nodes = slices.Insert(b.Topology.Nodes, 0, schema.Node{Name: fmt.Sprint("admin-", i), Kind: schema.Service})
	}
	const later = 150 * 24 * time.Hour
	b.Reference = schema.Window{Start: b.Incident.End.Add(later), End: b.Incident.End.Add(later + time.Hour)}
	b.Format = 2
	b.Page.Node, b.Alerts, b.Traces, b.Logs, b.Lacks = "", nil, nil, nil, []schema.Signal{schema.Traces, schema.Logs}
	*truth = schema.Truth{RootCauses: truth.RootCauses}
}

func followingALead(t *testing.T, b *browser) {
	data, ids := samples(t, 1, withLeads)
	url, page := start(t, withConsole(t, t.TempDir(), "--dataset", data)).url, "/cases/"+ids[0]
	sample, _ := testenv.Sample(0)

	b.step("a node's name is a link", url, func(b *browser) {
		for signal, place := range map[string]string{"traces": ".waterfall", "logs": ".logs", "settings": "#panel table", "metrics": "#revealed"} {
			b.visit(page+"?truth=1&signal="+signal, "Truth")
			b.click(place+" a.name", "payment-db")
			b.until(`[...document.querySelectorAll("figcaption b")].map(e => e.innerText).join() === Array(4).fill("payment-db").join()`)
			b.inView("#panel")
		}
		b.click(".paged a", "gateway")
		b.holds("#node", "gateway")
		b.click("#timeline a", "checkout")
		b.holds("#node", "checkout")
	})

	b.step("filters and the chosen trace survive", url, func(b *browser) {
		b.visit(page+"?signal=traces", "its logs")
		b.choose("#status", "error")
		b.until(`location.search.includes("status=error")`)
		b.click("#trace-1", "")
		b.until(`document.querySelector("#trace-1[aria-current]") && (sessionStorage.chosen = document.querySelector("#trace-title code").innerText)`)
		b.click("#tab-logs", "")
		b.choose("#level", "error")
		b.until(`location.search.includes("level=error")`)
		b.press("#q-logs", "worker", "")
		b.click("#tab-metrics", "")
		b.until(`document.querySelectorAll(".charts svg").length === 12`)
		b.press("#noise", kb.ArrowRight, "")
		b.until(`location.search.includes("noise=0.01")`)
		b.do(chromedp.Reload())
		b.click("#tab-logs", "")
		b.holds("#q-logs", "worker")
		b.holds("#level", "error")
		b.click("#tab-traces", "")
		b.holds("#status", "error")
		b.until(`document.querySelector("#trace-title code").innerText === sessionStorage.chosen`)
	})

	b.step("a slider does not round the noise of a run", url, func(b *browser) {
		b.visit(page+"?noise=0.125", "Call graph")
		b.choose("#node", "cart")
		b.until(`location.search.includes("node=cart") && location.search.includes("noise=0.125")`)
	})

	b.step("a typed seed survives", url, func(b *browser) {
		b.visit("/cases?from=named", "cache_crash")
		b.press("#seed", kb.End+"7", "")
		b.click("#from-production", "")
		b.see("production-hard")
		b.choose("#difficulty", "easy")
		b.until(`!document.body.innerText.includes("production-hard")`)
		b.holds("#seed", "17")

		b.visit("/cases/cache_crash", "Call graph")
		b.press("#seed", kb.End+kb.Backspace+"2", "")
		// Leaving the field loads the new seed while the tab is still held down.
		b.hold("#tab-logs", pause)
		b.until(`location.search.includes("seed=2") && document.querySelector(".logs")`)
		b.press("#seed", kb.End+kb.Backspace+"1", "")
		b.do(chromedp.Reload())
		b.until(`location.search.includes("seed=1")`)

		b.visit("/play", "Start diagnosing")
		b.press("#diagnose-seed", kb.End+"3", "")
		b.do(chromedp.Reload())
		b.holds("#diagnose-seed", "13")
	})

	b.step("from a line to its trace", url, func(b *browser) {
		b.visit(page+"?signal=logs&level=error", "Traces are sampled: about 1% of requests have one. Of 20 matching lines, 2 can be followed")
		b.click("#traced", "")
		b.until(`document.querySelectorAll(".logs tbody tr").length === 2`)
		b.click("a.trace", "")
		b.inView("#waterfall")
		b.click("#its-logs", "")
		b.until(`document.querySelectorAll(".logs tbody tr").length >= 4`)
	})

	b.step("a pasted trace id", url, func(b *browser) {
		id := sample.Traces[0].TraceID
		b.visit(page+"?signal=traces&node=inventory", "No traces match")
		b.press("#q-traces", " "+id+enter, "Trace "+id)
		b.press("#q-traces", "feedfacefeedface"+enter, "It was not sampled")
	})

	b.step("a request that succeeded has not failed", url, func(b *browser) {
		b.visit(page+"?signal=traces&span=optional", "succeeded, despite 1 error")
		b.until("!" + says(".picks", "failed"))
		b.visit(page+"?signal=traces&span=503", "its logs")
		b.until(says("#trace-0", "failed"))
	})

	b.step("a scale of bytes", url, func(b *browser) {
		b.visit(page+"?metric=network.io", "network.io")
		b.until(`/400kB\/s.*800kB\/s/.test(document.querySelector(".charts svg").textContent)`)
	})

	b.step("typing in the node list", url, func(b *browser) {
		b.visit(page, "Call graph")
		b.press("#node", "i", "")
		for _, letter := range "nvent" {
			time.Sleep(100 * time.Millisecond)
			b.do(chromedp.KeyEvent(string(letter)))
		}
		b.until(`location.search.includes("node=inventory")`)
		b.holds("#node", "inventory")
	})

	b.step("a click's result is in view", url, func(b *browser) {
		b.do(chromedp.EmulateViewport(1000, 500))
		defer b.do(chromedp.EmulateViewport(1366, 860))
		b.visit(page, "Call graph")
		b.click("#graph a", "checkout")
		b.holds("#node", "checkout")
		b.inView(".charts")
		b.visit(page, "Call graph")
		b.click("#next", "")
		b.see("13 to 24")
		b.inView(".charts")
	})

	b.step("Back hides the truth", url, func(b *browser) {
		const hidden = `!document.body.innerText.includes("root cause") && document.body.innerText.includes("Reveal the truth")`
		b.visit(page+"?truth=0#main", "Call graph")
		b.until(hidden)
		b.click("#truth", "")
		b.see("root cause")
		b.until("(history.back(), true)")
		b.until(hidden)
		b.click("#truth", "Reveal")
		b.click("#truth", "Hide")
		b.until(hidden)
		b.until("(history.back(), document.getElementById('main').dataset.left = true)")
		b.until(`!document.getElementById("main").dataset.left && ` + hidden)
	})

	data, ids = samples(t, 1, asImported)
	b.step("an imported case", start(t, withConsole(t, t.TempDir(), "--dataset", data)).url, func(b *browser) {
		b.visit("/cases/"+ids[0], "The source of this case has no traces or logs")
		b.see("lies 150 days after the incident")
		b.until(`document.querySelectorAll("#graph [data-node]").length === 116`)
		b.click("#diagnose", "")
		b.see("Your answer")
		b.until(`document.querySelector("#graph [data-node=payment-db]")`)
	})
}
