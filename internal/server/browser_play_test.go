package server

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/rcabench/rcabench/internal/agents/chat/chattest"
	"github.com/rcabench/rcabench/internal/episode"
)

// A lossyLine stands before a server. It passes every request on, and loses as many
// pages as lose says.
type lossyLine struct {
	url  string
	lose atomic.Int32
}

func lossyLineTo(c *client) *lossyLine {
	target, err := url.Parse(c.url)
	must(c, err)
	line, proxy := &lossyLine{}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if line.lose.Load() == 0 || strings.HasPrefix(r.URL.Path, "/static/") {
			proxy.ServeHTTP(w, r)
			return
		}
		line.lose.Add(-1)
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		http.Error(w, "the reply was lost", http.StatusBadGateway)
	}))
	c.Cleanup(server.Close)
	line.url = server.URL
	return line
}

func playing(t *testing.T, b *browser) {
	data, ids := samples(t, 1, nil)
	c := start(t, withConsole(t, t.TempDir(), "--dataset", data))
	line := lossyLineTo(c)
	begin := func(b *browser, form string) (game string) {
		game = c.want(200, "POST /play", form).path
		b.visit(game, "left")
		return game
	}
	left := func(n string) string { return `document.getElementById("left").innerText === "` + n + `"` }
	diagnosis := "mode=diagnose&case=" + ids[0]

	b.step("a double click is one step", c.url, func(b *browser) {
		game := begin(b, diagnosis)
		// The second press finds the button that the reply to the first has brought.
		// It counts by when it was made, however late it is heard.
		first := time.Now()
		for _, at := range []time.Time{first, first.Add(200 * time.Millisecond)} {
			x, y := b.locate("#ask", "")
			b.do(chromedp.MouseClickXY(x, y, func(p *input.DispatchMouseEventParams) {
				p.Timestamp = input.TimeSinceEpoch(float64(at.UnixMilli()) / 1000)
			}))
			b.see("1. metrics")
			pause()
		}
		b.until(left("9"))
		c.want(200, "GET "+game, "", `id="left">9<`)
		b.click("#ask", "")
		b.until(left("8"))
		b.inView("#latest")
	})

	b.step("a second tab spends no step", c.url, func(b *browser) {
		game := begin(b, diagnosis)
		c.want(200, "POST "+game, "turn=0&raw=alerts")
		b.press("#raw", "logs cart"+enter, "that move was not played")
		b.until(left("9"))
		b.holds("#raw", "logs cart")
	})

	b.step("a retry after a lost reply is one step", line.url, func(b *browser) {
		begin(b, "mode=remediate&case=cache_crash")
		line.lose.Store(1)
		b.press("#raw", "check_status(cache)"+enter, "the reply was lost")
		pause()
		b.press("#raw", enter, "1. check_status(cache)")
		b.until(left("9") + ` && !document.getElementById("stale")`)
		b.holds("#raw", "")
	})

	b.step("blank fields cost no step", c.url, func(b *browser) {
		game := begin(b, "mode=remediate&case=cache_crash")
		b.choose("#action", "update_config")
		b.press("#key", "TTL"+enter, "fill in the value")
		b.choose("#action", "resolve_incident")
		b.press("#root_cause", " "+enter, "fill in the root cause")
		b.press("#raw", " "+enter, "write an action")
		c.want(200, "GET "+game, "", `id="left">10<`)
	})

	b.step("a draft answer survives, until a reset that asks", c.url, func(b *browser) {
		game := begin(b, diagnosis)
		b.choose("#cause", "node:cart")
		b.press("#chain", "a note", "")
		b.click("#graph a", "payment-db")
		b.holds("#node", "payment-db")
		b.click("#ask", "")
		b.see("1. metrics payment-db")
		b.click("header a", "Play")
		b.click("#games a", "")
		b.see("Your answer")
		b.do(chromedp.Reload())
		b.holds("#cause", "node:cart")
		b.holds("#chain", "a note")
		b.click("#reset", "")
		b.see("That wipes 1 move")
		c.want(200, "GET "+game, "", `id="left">9<`)
		b.click("#wipe", "")
		b.until(left("10"))
		b.holds("#chain", "")
	})

	b.step("an undo is no step, and noise replays", c.url, func(b *browser) {
		game := begin(b, "mode=remediate&case=cache_crash&guard=tnr&noise=0.5&missing=0.2")
		b.press("#raw", "restart_service(cache)"+enter, "1. restart_service(cache)")
		b.press("#raw", "undo"+enter, "undo() (no step)")
		b.press("#raw", "inspect_metrics(cache)"+enter, "2. inspect_metrics(cache)")
		b.press("#raw", "resolve_incident(cache)"+enter, "3. resolve_incident(cache)")
		b.see("in 3 steps")
		b.until(`document.getElementById("save").pathname === "` + game + `/trajectory.json"`)
		saved := decode[episode.Trajectory](b, c.want(200, "GET "+game+"/trajectory.json", ""))
		again, err := saved.Replay()
		if must(b, err); saved.Differs(again) != "" {
			b.Errorf("%s differs in the replay", saved.Differs(again))
		}
		saved.Noise = nil
		if clean, _ := saved.Replay(); saved.Differs(clean) == "" {
			b.Error("the noise changed nothing that the player saw")
		}
	})

	b.step("a triage resolved at the second try", c.url, func(b *browser) {
		c.want(200, "GET /reset?seed=3", "")
		best := decode[struct{ Actions []map[string]string }](b, c.want(200, "GET /baseline", ""))
		begin(b, "mode=triage&seed=3")
		wrong := episode.Classes[(slices.Index(episode.Classes, best.Actions[0]["value"])+1)%len(episode.Classes)]
		b.press("#raw", "classify("+wrong+")"+enter, "wrong value")
		for _, move := range best.Actions {
			spelled := move["action_type"] + "(" + move["value"] + ")"
			b.press("#raw", spelled+enter, spelled)
		}
		b.see("Resolved, but after a mistake: wrong class")
		b.until("!" + says("main", "Not resolved"))
	})
}

func comparingModels(t *testing.T, b *browser) {
	endpoint := chattest.Serve(t, func(chattest.Request) chattest.Response {
		busy := chattest.Fail(429, "rate_limit_exceeded", "slow down")
		busy.Header = map[string]string{"Retry-After": "20"}
		return busy
	})
	data, _ := samples(t, 1, nil)
	serve := func(unwatched time.Duration) *client {
		o := withConsole(t, t.TempDir(), "--dataset", data, "--model", "one,two", "--api-endpoint", endpoint.URL)
		o.Console.Unwatched = unwatched
		return start(t, o)
	}
	c := serve(time.Minute)
	line := lossyLineTo(c)
	compare := func(b *browser) {
		b.visit("/models", "First model")
		b.click("#compare", "")
		b.until(says("#side-0", "retrying") + " && " + says("#side-1", "HTTP status 429"))
	}

	b.step("Stop takes a slow press", c.url, func(b *browser) {
		compare(b)
		b.hold("#stop", func() { time.Sleep(time.Second) })
		b.until(says("#side-0", "It was stopped.") + " && " + says("#side-1", "It was stopped."))
	})

	b.step("updates go on after a failed poll", line.url, func(b *browser) {
		compare(b)
		line.lose.Store(2)
		b.see("This page keeps trying")
		c.want(200, "POST "+b.path(), "")
		b.see("It was stopped.")
		b.until(`document.getElementById("trouble").hidden`)
	})

	b.step("a comparison is listed, and can be stopped there", c.url, func(b *browser) {
		compare(b)
		b.click("h1 a", "Models")
		b.click("#duels button", "Stop")
		b.see("It was stopped.")
	})

	b.step("one that is left stops", serve(3*time.Second).url, func(b *browser) {
		compare(b)
		b.click("h1 a", "Models")
		b.until(says("#duels", "over"))
		b.click("#duels a", "")
		b.see("It was stopped, since no page was showing it.")
	})
}
