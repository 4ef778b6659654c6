package server

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/rcabench/rcabench/schema"
)

// withChanges makes the first sample a case of format 2, with an hour of history, two
// zones and three changes: chg-1 on payment-db and chg-3 on cart are its causes.
func withChanges(b *schema.Bundle, truth *schema.Truth) {
	start := b.Reference.Start
	b.Format, b.History = 2, schema.Window{Start: start.Add(-time.Hour), End: start.Add(-2 * time.Minute)}
	for i := range b.Metrics {
		s := &b.Metrics[i]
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
			b.Traces[i].Attributes = map[string]string{schema.KeyZone: map[string]string{"ok": "east", "error": "west"}[s.Status]}
		}
	}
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
	truth.RootCauses = append(truth.RootCauses, schema.RootCause{Node: "cart", Change: "chg-3"})
	truth.Rivals = []schema.Rival{{Node: "checkout", Change: "chg-2", Sort: "innocent_change", RuledOutBy: "versions_alike", Because: "both versions fail alike"}}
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
		b.choose("#moments", "changes")
		b.until("!" + says("#timeline", "Readiness probe"))
		b.click("#truth", "")
		b.until(`/checkout.*innocent change.*chg-2 Shorten a timeout.*both versions fail alike/s.test(document.getElementById("rivals").innerText)`)
		b.until(says("#change-chg-1", "cause") + " && " + says("#change-chg-2", "rival"))
		b.picture("production-truth")
		b.click("#rivals a", "chg-2")
		b.until(`document.getElementById("change-chg-2").open`)
	})

	b.step("history and slices", url, func(b *browser) {
		b.visit(page+"?node=payment-db", "compressed, from 08:00")
		b.until(`document.querySelectorAll(".charts .change").length === 4`)
		b.visit(page+"?slice=zone", "by zone")
		b.until(`document.querySelectorAll("figure").length === 1 && /zone=east.*zone=west/.test(document.querySelector("figure").textContent)`)
		b.choose("#slice", "zone=west")
		b.until(`!document.querySelector("figure").textContent.includes("zone=east")`)
		b.click("#tab-traces", "")
		b.until(`document.querySelectorAll(".picks a").length === 5 && ` + says("#waterfall", "zone=west"))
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
		b.click("#more summary", "")
		b.choose("#cause-2", "node:cart")
		b.choose("#change-2", "chg-3")
		b.picture("production-diagnose")
		b.do(chromedp.Reload())
		b.click("#answer", "")
		b.until(`/solved\s+1.00/.test(document.body.innerText)`)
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
