package ruleout

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// The hand-made case lasts 20 minutes. Its trouble starts at minute 15, and pages at 17.
func minute(m float64) schema.Time {
	return schema.Time(1e15).Add(time.Duration(m * float64(time.Minute)))
}

// stepped is a series that goes from one level to another at minute 15.
func stepped(node string, measure schema.Measure, before, after float64, labels map[string]string) schema.Series {
	s := schema.Series{Node: node, Name: string(measure), Labels: labels, Meaning: schema.Meaning{Measure: measure}}
	for m := 0.0; m <= 20; m += 0.25 {
		value := before
		if m > 15 {
			value = after
		}
		s.Times, s.Values = append(s.Times, minute(m)), append(s.Values, value)
	}
	return s
}

// An outcome is how the nth request since the onset goes.
type outcome struct {
	// failsAt is the callee whose failure fails the request, if any.
	failsAt string
	// flagged requests meet the flag of cart.
	flagged bool
	tenant  string
	// pod is the one of cart that serves it.
	pod string
}

// shop has web call ads, whose failure it survives, and then cart and stock. Batch is on
// no request's path. There are 100 requests in the reference window, and 100 since the onset.
func shop(outcomeOf func(n int) outcome) *schema.Bundle {
	route := map[string]string{schema.KeyRoute: "GET /"}
	b := &schema.Bundle{Case: schema.Case{
		Format:    2,
		Page:      schema.Alert{Time: minute(17), Node: "web", Name: "Errors", Metric: "errors", Labels: schema.PairsOf(route)},
		Reference: schema.Window{Start: minute(0), End: minute(10)},
		Incident:  schema.Window{Start: minute(10), End: minute(20)},
	}}
	for _, name := range []string{"web", "ads", "cart", "stock", "batch"} {
		b.Topology.Nodes = append(b.Topology.Nodes, schema.Node{Name: name, Kind: schema.Service})
	}
	b.Alerts = []schema.Alert{b.Page}
	b.Metrics = []schema.Series{stepped("web", schema.MeasureErrors, 0, 0.3, route)}
	for n := range 100 {
		addTrace(b, minute(float64(n)/20), outcome{}, false)
		addTrace(b, minute(15.5+float64(n)/25), outcomeOf(n), true)
	}
	return b
}

func addTrace(b *schema.Bundle, at schema.Time, o outcome, adsFail bool) {
	trace := strconv.Itoa(len(b.Traces))
	add := func(id, parent, node, peer string, failed bool) *schema.Span {
		s := schema.Span{TraceID: trace, SpanID: trace + id, Node: node, Peer: peer, Name: "GET /", Start: at, DurationUS: 1000, Status: "ok"}
		if parent != "" {
			s.ParentID = trace + parent
		}
		if failed {
			s.Status = "error"
		}
		b.Traces = append(b.Traces, s)
		return &b.Traces[len(b.Traces)-1]
	}
	add("root", "", "web", "", o.failsAt != "").Attributes = map[string]string{schema.KeyTenant: o.tenant}
	for _, callee := range []string{"ads", "cart", "stock"} {
		failed := callee == o.failsAt || callee == "ads" && adsFail
		add("to"+callee, "root", "web", callee, failed)
		server := add(callee, "to"+callee, callee, "", failed)
		if callee == "cart" {
			server.Instance = o.pod
		}
		if callee == "cart" && o.flagged {
			server.Attributes = map[string]string{schema.KeyFlag + "new-cart": "on"}
		}
	}
}

// cartFails fails three requests in ten at cart, and flags every other one of each sort.
func cartFails(n int) outcome {
	o := outcome{flagged: n%20 < 10}
	if n%10 < 3 {
		o.failsAt = "cart"
	}
	return o
}

func judgeOf(t *testing.T, b *schema.Bundle) *Judge {
	t.Helper()
	j, err := New(b)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func wantTest(t *testing.T, what string, got Verdict, want string) {
	t.Helper()
	if got.Test != want {
		t.Errorf("%s: got the verdict %+v, want the test %q", what, got, want)
	}
}

func TestOnlyWhereRequestsAreHarmedStaysASuspect(t *testing.T) {
	j := judgeOf(t, shop(func(n int) outcome {
		if n == 3 || n == 44 || n == 85 {
			return outcome{failsAt: "stock"}
		}
		return cartFails(n)
	}))
	if j.Onset() != minute(15) {
		t.Errorf("the onset is %v, want %v", j.Onset(), minute(15))
	}
	wantTest(t, "no fault", j.NoFault(), "")
	wantTest(t, "cart, with 30 of 33 failures", j.Node("cart", ""), "")
	wantTest(t, "stock, with 3 of 33", j.Node("stock", ""), TooLittle)
	wantTest(t, "ads, whose every call fails", j.Node("ads", ""), OffPath)
	wantTest(t, "batch", j.Node("batch", ""), OffPath)
	wantTest(t, "the link from batch to cart", j.Node("batch", "cart"), "")
}

func TestANodeThatPressesOnASuspectIsOne(t *testing.T) {
	toCart := map[string]string{schema.KeyPeer: "cart"}
	ofBatch := map[string]string{schema.KeyApplication: "batch"}
	for name, c := range map[string]struct {
		series []schema.Series
		want   string
	}{
		"twice the calls for each request": {[]schema.Series{
			stepped("batch", schema.MeasureRequests, 10, 10, nil), stepped("batch", schema.MeasureRequests, 10, 20, toCart),
		}, ""},
		"twice the calls for twice the requests": {[]schema.Series{
			stepped("batch", schema.MeasureRequests, 10, 20, nil), stepped("batch", schema.MeasureRequests, 10, 20, toCart),
		}, OffPath},
		"twice the calls, half of them retries": {[]schema.Series{
			stepped("batch", schema.MeasureRequests, 10, 10, nil), stepped("batch", schema.MeasureRequests, 10, 20, toCart),
			stepped("batch", schema.MeasureRetries, 0, 10, toCart),
		}, OffPath},
		"larger requests":                {[]schema.Series{stepped("batch", schema.MeasurePayload, 100, 150, toCart)}, ""},
		"thrice its part of the node":    {[]schema.Series{stepped("cart", schema.MeasureCPU, 1, 3, ofBatch)}, ""},
		"thrice its part of a bystander": {[]schema.Series{stepped("stock", schema.MeasureCPU, 1, 3, ofBatch)}, OffPath},
	} {
		b := shop(cartFails)
		b.Metrics = append(b.Metrics, c.series...)
		wantTest(t, name, judgeOf(t, b).Node("batch", ""), c.want)
	}
}

func TestAChangeIsRuledOutByItsTime(t *testing.T) {
	for at, want := range map[float64]string{5: NothingFollowed, 12: "", 14.9: "", 15.5: "", 16: BeganLater} {
		b := shop(cartFails)
		b.Events = []schema.Event{{ID: "chg-1", Node: "cart", Kind: schema.EventDeployment, Time: minute(at)}}
		wantTest(t, "a release at minute "+strconv.FormatFloat(at, 'f', 1, 64), judgeOf(t, b).Change("chg-1"), want)
	}
}

func TestAnEarlyChangeStaysIfSomethingBeganToRunOutWithIt(t *testing.T) {
	b := shop(cartFails)
	memory := stepped("cart", schema.MeasureMemory, 0.3, 0.3, nil)
	memory.Meaning.Statistic, memory.Meaning.Worse = schema.Share, schema.Higher
	for i, at := range memory.Times {
		memory.Values[i] += max(float64(at-minute(6))/float64(minute(15)-minute(6)), 0) * 0.65
	}
	b.Metrics = append(b.Metrics, memory)
	b.Events = []schema.Event{
		{ID: "chg-1", Node: "cart", Kind: schema.EventDeployment, Time: minute(6)},
		{ID: "chg-2", Node: "cart", Kind: schema.EventSetting, Time: minute(10.5)},
	}
	j := judgeOf(t, b)
	wantTest(t, "the release with which the leak began", j.Change("chg-1"), "")
	wantTest(t, "a setting in the middle of the leak", j.Change("chg-2"), NothingFollowed)
}

func TestAFlagIsRuledOutIfBothItsSidesFailAlike(t *testing.T) {
	onlyFlaggedFail := func(n int) outcome {
		o := cartFails(n)
		o.flagged = n%10 < 5
		return o
	}
	for want, outcomeOf := range map[string]func(int) outcome{BothAlike: cartFails, "": onlyFlaggedFail} {
		b := shop(outcomeOf)
		details := schema.PairsOf(map[string]string{schema.DetailFlag: "new-cart", schema.DetailPercent: "50"})
		b.Events = []schema.Event{{ID: "chg-1", Node: "cart", Kind: schema.EventFlag, Time: minute(14.9), Details: details}}
		wantTest(t, "the flag", judgeOf(t, b).Change("chg-1"), want)
	}
}

func TestAFlagThatMostlyReachesTheHarmedTenantIsRuledOutWithinIt(t *testing.T) {
	// Of each ten requests, four are birch's, and three of those have the flag.
	for want, failures := range map[string]int{BothAlike: 4, "": 3} {
		b := shop(func(n int) outcome {
			o := outcome{tenant: "elm", flagged: n%10 < 3}
			if n%10 < 4 {
				o.tenant = "birch"
			}
			if n%10 < failures {
				o.failsAt = "cart"
			}
			return o
		})
		details := schema.PairsOf(map[string]string{schema.DetailFlag: "new-cart", schema.DetailPercent: "75"})
		b.Events = []schema.Event{{ID: "chg-1", Node: "cart", Kind: schema.EventFlag, Time: minute(14.9), Details: details}}
		wantTest(t, "the flag", judgeOf(t, b).Change("chg-1"), want)
	}
}

func TestAFlagThatDecidesWhoIsHarmedElsewhereIsASuspect(t *testing.T) {
	for want, isFlagged := range map[string]func(n int) bool{
		"":      func(n int) bool { return n%10 < 5 },
		OffPath: func(n int) bool { return n%20 < 10 },
	} {
		b := shop(func(n int) outcome {
			if n%10 < 3 {
				return outcome{failsAt: "stock", flagged: isFlagged(n)}
			}
			return outcome{flagged: isFlagged(n)}
		})
		details := schema.PairsOf(map[string]string{schema.DetailFlag: "new-cart", schema.DetailPercent: "50"})
		b.Events = []schema.Event{{ID: "chg-1", Node: "cart", Kind: schema.EventFlag, Time: minute(2), Details: details}}
		wantTest(t, "the old flag of cart", judgeOf(t, b).Change("chg-1"), want)
	}
}

func TestAFlagStaysASuspectWhereNoTraceShowsItsSides(t *testing.T) {
	b := shop(cartFails)
	// The traces break off at stock, which calls batch.
	b.Traces = slices.DeleteFunc(b.Traces, func(s schema.Span) bool { return s.Node == "stock" })
	b.Metrics = append(b.Metrics, stepped("stock", schema.MeasureRequests, 5, 5, map[string]string{schema.KeyPeer: "batch"}))
	for _, c := range []struct{ node, percent, want string }{
		{"stock", "50", ""},
		{"batch", "50", ""},
		{"stock", "100", OffPath},
		{"ads", "50", OffPath},
	} {
		details := schema.PairsOf(map[string]string{schema.DetailFlag: "new", schema.DetailPercent: c.percent})
		b.Events = []schema.Event{{ID: "chg-1", Node: c.node, Kind: schema.EventFlag, Time: minute(2), Details: details}}
		wantTest(t, c.percent+"% of "+c.node, judgeOf(t, b).Change("chg-1"), c.want)
	}
}

func TestAChangeIsRuledOutIfRequestsFailedBeforeIt(t *testing.T) {
	// The first traced request fails at 15.5.
	for at, want := range map[float64]string{15.6: "", 16.2: BeganLater} {
		b := shop(cartFails)
		// A late start of the paged series leaves only the traces to tell.
		b.Metrics[0].Values[61], b.Metrics[0].Values[62] = 0, 0
		b.Events = []schema.Event{{ID: "chg-1", Node: "cart", Kind: schema.EventSetting, Time: minute(at)}}
		wantTest(t, "a setting", judgeOf(t, b).Change("chg-1"), want)
	}
}

func TestAChangeUndoneInVainIsRuledOutUnlessItLeftSomethingFull(t *testing.T) {
	for _, c := range []struct {
		memory, connections float64
		want                string
	}{
		{0.4, 10, UndoneInVain},
		{0.95, 10, ""},
		{0.4, 130, ""},
	} {
		b := shop(cartFails)
		used := stepped("cart", schema.MeasureMemory, 0.4, c.memory, nil)
		used.Meaning.Statistic = schema.Share
		held := stepped("stock", schema.MeasureConnections, 10, c.connections, map[string]string{schema.KeyApplication: "cart"})
		b.Metrics = append(b.Metrics, used, held)
		b.Events = []schema.Event{
			{ID: "chg-1", Node: "cart", Kind: schema.EventSetting, Time: minute(14.9)},
			{ID: "chg-2", Node: "cart", Kind: schema.EventRollback, Time: minute(17), Details: schema.PairsOf(map[string]string{schema.DetailUndoes: "chg-1"})},
		}
		wantTest(t, "the setting", judgeOf(t, b).Change("chg-1"), c.want)
	}
}

func TestARolloutIsRuledOutIfItsOldPodsFailToo(t *testing.T) {
	for want, isNew := range map[string]func(n int) bool{
		BothAlike: func(n int) bool { return n%20 < 10 },
		"":        func(n int) bool { return n%10 < 5 },
	} {
		b := shop(func(n int) outcome {
			o := outcome{failsAt: cartFails(n).failsAt, pod: "old"}
			if isNew(n) {
				o.pod = "new"
			}
			return o
		})
		b.Topology.Nodes[2].Instances = []schema.Instance{{Name: "old", Version: "1.0"}, {Name: "new", Version: "1.1"}}
		details := schema.PairsOf(map[string]string{schema.DetailVersion: "1.1"})
		b.Events = []schema.Event{{ID: "chg-1", Node: "cart", Kind: schema.EventDeployment, Time: minute(14.9), End: minute(18), Details: details}}
		wantTest(t, "the rollout", judgeOf(t, b).Change("chg-1"), want)
	}
}

func TestASecondOriginIsRuledOutOnlyIfItBeganAfterThePage(t *testing.T) {
	// The page fires between the requests 37 and 38.
	for first, want := range map[int]string{0: "", 50: BeganLater} {
		j := judgeOf(t, shop(func(n int) outcome {
			if n >= first && n%10 >= 5 {
				return outcome{failsAt: "stock"}
			}
			return cartFails(n)
		}))
		wantTest(t, "stock, with most of the failures", j.Node("stock", ""), want)
		wantTest(t, "cart", j.Node("cart", ""), "")
	}
}

func TestThereIsNoFaultIfUsersAreUnharmedOrThePageCleared(t *testing.T) {
	wantTest(t, "no trace fails", judgeOf(t, shop(func(int) outcome { return outcome{} })).NoFault(), UsersUnharmed)

	onlyTestsFail := shop(func(n int) outcome {
		if n%2 == 0 {
			return outcome{failsAt: "cart", tenant: SyntheticTenant}
		}
		return outcome{}
	})
	wantTest(t, "only tests fail", judgeOf(t, onlyTestsFail).NoFault(), UsersUnharmed)

	cleared := shop(cartFails)
	cleared.Alerts[0].End = minute(18)
	wantTest(t, "cleared two minutes ago", judgeOf(t, cleared).NoFault(), PageCleared)
	cleared.Alerts[0].End = minute(19.75)
	wantTest(t, "cleared just now", judgeOf(t, cleared).NoFault(), "")
}

func TestABundleWithoutThePagedSeriesIsRefused(t *testing.T) {
	b := shop(cartFails)
	b.Metrics = nil
	if _, err := New(b); err == nil {
		t.Error("it was judged")
	}
}
