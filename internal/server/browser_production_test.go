package server

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/rcabench/rcabench/schema"
)

// withChanges makes the first sample a case of format 2, with an hour of history, two
// zones and three changes: chg-1 on payment-db and chg-3 on cart are its causes. As in
// a generated case, only an instance says which version it runs.
func withChanges(b *schema.Bundle, truth *schema.Truth) {
	start := b.Reference.Start
	b.Format, b.History = 2, schema.Window{Start: start.Add(-time.Hour), End: start.Add(-2 * time.Minute)}
	for i := range b.Metrics {
		s := &b.Metrics[i]
		s.Instance = s.Node + "-0"
		for at := b.History.End; at >= b.History.Start; at = at.Add(-2 * time.Minute) {
			s.Times, s.Values = slices.Insert(s.Times, 0, at), slices.Insert(s.Values, 0, s.Values[0])
		}
	}
	zones := []string{"east", "west"}
	for _, zone := range zones {
		sliced := b.Metrics[slices.IndexFunc(b.Metrics, func(s schema.Series) bool { return s.Labels == nil })]
		sliced.Labels = map[string]string{schema.KeyZone: zone}
		b.Metrics = append(b.Metrics, sliced)
	}
	for i, s := range b.Traces {
		if s.ParentID == "" {
			b.Traces[i].Attributes = map[string]string{schema.KeyZone: map[string]string{"ok": "east", "error": "west"}[s.Status], schema.KeySampleRate: "8"}
		}
	}
	for i, n := range b.Topology.Nodes {
		n.Instances[0].Version = fmt.Sprint("1.", i)
	}
	b.Alerts = append(b.Alerts, schema.Alert{Time: b.Page.Time.Add(time.Second), Node: "gateway", Name: b.Page.Name, Severity: "warning",
		Labels: schema.PairsOf(map[string]string{schema.KeyRoute: "GET /cart"})})
	last := &b.Logs[len(b.Logs)-1]
	last.Message += "\n\tat com.example.checkout.internal.PaymentGatewayClientConnectionPool.acquire(PaymentGatewayClientConnectionPool.java:214)"
	last.Attributes = schema.PairsOf(map[string]string{schema.KeyZone: "west"})
	change := func(id, node, title string, at time.Duration, details map[string]string) schema.Event {
		maps.Copy(details, map[string]string{schema.DetailTeam: "payments"})
		return schema.Event{ID: id, Node: node, Kind: schema.EventSetting, Message: title, Time: start.Add(at), Details: schema.PairsOf(details)}
	}
	b.Events = []schema.Event{
		change("chg-1", "payment-db", "Trim idle workers", -30*time.Minute, map[string]string{schema.DetailDiff: "-max_workers: 32\n+max_workers: 2\n"}),
		change("chg-2", "checkout", "Shorten a timeout", 330*time.Second, map[string]string{}),
		change("chg-3", "cart", "Prefetch prices", 340*time.Second, map[string]string{}),
		{Time: start.Add(350 * time.Second), Node: "cart", Kind: schema.EventPlatform, Message: "Readiness probe failed"},
	}
	b.Objects = []schema.Object{{Time: start, Node: "cart", Kind: "Deployment", Name: "cart", Fields: schema.PairsOf(map[string]string{"replicas": "3"})}}
	truth.RootCauses[0].Change, truth.Distractions = "chg-1", nil
	truth.Fix = []schema.Action{{Type: schema.UndoChange, Service: "payment-db", Key: "chg-1"}}
	truth.RootCauses = append(truth.RootCauses, schema.RootCause{Node: "cart", Change: "chg-3"})
	truth.Rivals = []schema.Rival{{Node: "checkout", Change: "chg-2", Sort: "innocent_change", RuledOutBy: "versions_alike", Because: "both versions fail alike"}}
}

// atFullSize adds what makes a generated case large: 70 more services, and 40 harmless
// changes that are rivals. Its topology lacks a call of the true path.
func atFullSize(b *schema.Bundle, truth *schema.Truth) {
	withChanges(b, truth)
	for i := range 70 {
		name := fmt.Sprint("service-", i)
		b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: name, Kind: schema.Service})
		if i < 40 {
			id := fmt.Sprint("chg-", 100+i)
			b.Events = append(b.Events, schema.Event{ID: id, Node: name, Kind: schema.EventSetting, Message: "Tidy up", Time: b.Incident.Start.Add(time.Minute)})
			truth.Rivals = append(truth.Rivals, schema.Rival{Node: name, Change: id, Sort: "innocent_change", RuledOutBy: "off_path", Because: "the paged requests do not pass it"})
		}
	}
	truth.Rivals = append(truth.Rivals, schema.Rival{Node: "payment", Kind: "disk_slow", Sort: "later", RuledOutBy: "began_later", Because: "it began after the harm"})
	b.Topology.Edges = slices.DeleteFunc(b.Topology.Edges, func(e schema.Edge) bool { return e.To == "payment" })
}

func productionCases(t *testing.T, b *browser) {
	data, ids := samples(t, 1, withChanges)
	url, page := start(t, withConsole(t, t.TempDir(), "--dataset", data)).url, "/cases/"+ids[0]

	b.step("changes, and rivals on revealing", url, func(b *browser) {
		b.visit(page, "Trim idle workers")
		b.until(`!/rival|fail alike|>cause</.test(document.body.innerHTML)`)
		b.click("#change-chg-1 summary", "")
		b.until(says(".diff .added", "+max_workers: 2"))
		b.see("team=payments")
		b.until(says("#timeline", "HighLatency route=GET /cart"))
		b.choose("#moments", "changes")
		b.until("!" + says("#timeline", "Readiness probe"))
		b.click("#truth", "")
		b.until(`/checkout.*innocent change.*chg-2 Shorten a timeout.*versions alike both versions fail alike/s.test(document.getElementById("rivals").innerText)`)
		b.until(says("#change-chg-1", "cause") + " && " + says("#change-chg-2", "rival"))
		b.see("undo_change(chg-1)")
		b.picture("production-truth")
		b.click("#rivals a", "chg-2")
		b.until(`document.getElementById("change-chg-2").open`)
	})

	b.step("history and slices", url, func(b *browser) {
		b.visit(page+"?node=payment-db", "compressed, from 08:00")
		b.until(`document.querySelectorAll(".charts .change").length === 4`)
		b.click("#its-changes a", "chg-1")
		b.until(says(".diff .added", "+max_workers: 2"))
		b.choose("#slice", "version")
		b.until(`[...document.querySelectorAll("figure")].filter(f => f.textContent.includes("version=1.5")).length === 4`)
		b.click("#tab-logs", "")
		b.until(`document.querySelector(".logs") && !document.querySelector("#slice [value='version=1.0']")`)
		b.choose("#slice", "version=1.5")
		b.visit(page+"?slice=zone", "by zone")
		b.until(`document.querySelectorAll("figure").length === 1 && /zone=east.*zone=west/.test(document.querySelector("figure").textContent)`)
		b.choose("#slice", "zone=west")
		b.until(`!document.querySelector("figure").textContent.includes("zone=east")`)
		b.click("#tab-traces", "")
		b.until(`document.querySelectorAll(".picks a").length === 5 && ` + says("#waterfall", "zone=west"))
		b.until(says("#sampling", "no even sample"))
		b.click("#tab-logs", "")
		b.until(`document.querySelectorAll(".logs tbody tr").length === 1 && ` + says(".logs", "\n\tat com.example"))
		b.click("#tab-objects", "")
		b.see("replicas=3")
	})

	b.step("an answer of two causes and their changes", url, func(b *browser) {
		b.visit(page, "Call graph")
		b.click("#diagnose", "")
		b.press("#raw", "events payment-db; events cart"+enter, "1. events")
		b.choose("#cause", "node:payment-db")
		b.choose("#change", "chg-1")
		b.until(`[...document.getElementById("change").options].map(o => o.value).join() === ",chg-3,chg-1"`)
		b.click("#more summary", "")
		b.choose("#cause-2", "node:cart")
		b.choose("#change-2", "chg-3")
		b.picture("production-diagnose")
		b.do(chromedp.Reload())
		b.click("#answer", "")
		b.until(`/solved\s+1.00/.test(document.body.innerText)`)
	})

	data, ids = samples(t, 1, atFullSize)
	results := t.TempDir()
	play(t, data, results, "--adapter", "oracle")
	b.step("a case of full size", start(t, withConsole(t, results, "--dataset", data)).url, func(b *browser) {
		b.visit("/cases/"+ids[0]+"#change-chg-3", "Call graph")
		b.until(`document.getElementById("change-chg-3").open && document.querySelectorAll("#graph [data-node]").length === 76`)
		b.click("#truth", "")
		b.see("42 rivals")
		b.until(`document.getElementById("graph").textContent.includes("where the topology lacks the call")`)
		b.until(`document.getElementById("timeline").scrollTop === 0 && document.querySelector(".rivals").offsetHeight < 500`)
		b.until(`[...document.querySelectorAll("#graph [data-node]")].filter(n => n.textContent.includes("rival")).map(n => n.dataset.node).join() === "payment"`)
		b.visit("/results?view=trials", "payment-db by chg-1 and 1 more")
		b.click("tbody a", "")
		b.until(`document.querySelector(".story").innerText.split("the paged requests do not pass it").length === 2`)
	})
}

func onAPhone(t *testing.T, b *browser) {
	data, ids := samples(t, 1, withChanges)
	results := t.TempDir()
	play(t, data, results, "--adapter", "alert,oracle")
	url, page := start(t, withConsole(t, results, "--dataset", data)).url, "/cases/"+ids[0]
	b.do(chromedp.EmulateViewport(390, 800))
	defer b.do(chromedp.EmulateViewport(1366, 860))
	for _, view := range []struct{ name, path, whole string }{
		{"waterfall", page + "?signal=traces&status=error", "#waterfall .scroll"},
		{"logs", page + "?signal=logs", "#panel .scroll"},
		{"truth", page + "?truth=1", "#timeline"},
		{"rivals", page + "?truth=1", "#rivals"},
		{"graph", "/cases/cache_crash", "#graph"},
		{"play", "/play", "main"},
		{"trial", "/results/" + ids[0], ".graph"},
	} {
		b.step(view.name, url, func(b *browser) {
			b.visit(view.path, "")
			b.until("(e => e.scrollWidth <= e.clientWidth + 1)(document.querySelector('" + view.whole + "'))")
			b.picture("phone-" + view.name)
		})
	}
}
