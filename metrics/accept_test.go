package metrics_test

import (
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

// causes reads "node@change node", with "a|b" for the ends of a link.
func causes(text string) (roots []schema.RootCause) {
	for _, word := range strings.Fields(text) {
		where, change, _ := strings.Cut(word, "@")
		node, otherEnd, _ := strings.Cut(where, "|")
		roots = append(roots, schema.RootCause{Node: node, OtherEnd: otherEnd, Change: change})
	}
	return roots
}

// blames answers with causes in that notation. With no node first, it says "no fault".
func blames(text string) schema.Diagnosis {
	d := schema.Diagnosis{NoFault: true}
	for i, c := range causes(text) {
		if i == 0 {
			d.RootCause, d.Change, d.NoFault = c.Node, c.Change, c.Node == ""
		} else {
			d.OtherCauses, d.OtherChanges = append(d.OtherCauses, c.Node), append(d.OtherChanges, c.Change)
		}
	}
	return d
}

var rivals = []schema.Rival{
	{Node: "payment-db", Change: "c8", Sort: "innocent_change"},
	{Node: "cart", Kind: "memory_leak", Change: "c9", Sort: "close"},
	{Node: "cart-cache", Kind: "eviction", Sort: "chronic"},
	{Node: "checkout", Kind: "slow_query", Sort: "later"},
}

// accepts gives a case a family, the rivals, and these answers, the truth's own first.
func accepts(answers ...string) func(*schema.Results, *schema.CaseRecord, *schema.Trial) {
	return func(_ *schema.Results, c *schema.CaseRecord, _ *schema.Trial) {
		c.Truth.Family, c.Truth.Rivals, c.Truth.RootCauses = "long_fuse", rivals, causes(answers[0])
		for _, answer := range answers[1:] {
			c.Truth.AlsoAccepted = append(c.Truth.AlsoAccepted, causes(answer))
		}
	}
}

func TestChangesAndAcceptedAnswers(t *testing.T) {
	one, unchanged := accepts("payment-db@c1"), accepts("payment-db")
	link := accepts("payment|payment-db@c1")
	either := accepts("payment-db@c1 payment@c2", "payment-db@c1", "payment@c2")
	apart := accepts("payment-db@c1", "cart-cache@c2")
	both := accepts("payment-db@c1 payment-db@c2")
	rule := accepts("", "gateway@c3")
	scores := func(accuracy, allCauses, change, solved float64) want {
		return want{"accuracy": accuracy, "all_causes": allCauses, "change_accuracy": change, "solved": solved}
	}
	right, wrong := scores(1, 1, 1, 1), scores(0, 0, 0, 0)
	check(t, []trialCase{
		{change: one, answer: blames("Payment_DB@C1"), want: right},
		{change: one, answer: blames("payment-db"), want: scores(1, 1, 0, 0), mistake: "found the node but missed its change"},
		{change: one, answer: blames("payment-db@c8"), want: scores(1, 1, 0, 0), mistake: "found the node but blamed the wrong change"},
		{change: one, answer: blames("payment@c1"), want: wrong, mistake: "blamed a symptom on the path"},
		{change: one, answer: blames("@c1"), want: wrong, mistake: "missed a fault"},
		{change: one, answer: blames("payment-db@c1 cart@c9"), want: scores(1, 0, 1, 0), mistake: "named a wrong further cause"},
		{change: one, answer: blames("payment-db@c1 payment-db@c8"), want: scores(1, 1, 1, 0), mistake: "named a wrong further cause"},
		{change: unchanged, answer: blames("payment-db"), want: right},
		{change: unchanged, answer: blames("payment-db@c8"), want: scores(1, 1, 0, 0), mistake: "found the node but blamed the wrong change"},
		{change: unchanged, answer: blames("payment-db payment-db@c8"), want: scores(1, 1, 1, 0), mistake: "named a wrong further cause"},

		{change: link, answer: blames("payment@c1"), want: right},
		{change: link, answer: blames("payment-db@c1"), want: right},
		{change: link, answer: blames("payment-db@c1 payment"), want: right},
		{change: link, answer: schema.Diagnosis{RootCause: "payment -> payment-db", Change: "c1"}, want: right},

		{change: either, answer: blames("payment@c2"), want: right},
		{change: either, answer: blames("payment-db@c1"), want: right},
		{change: either, answer: blames("payment@c2 payment-db@c1"), want: right},
		{change: either, answer: blames("payment@c1"), want: scores(1, 1, 0, 0), mistake: "found the node but blamed the wrong change"},
		{change: apart, answer: blames("cart-cache@c2"),
			want: want{"solved": 1, "accuracy": 1, "hop_accuracy": 1, "proximity": 1, "mrr": 1, "chain_precision": 1}},
		{change: apart, answer: blames("cart-cache@c2 payment-db@c1"), want: scores(1, 0, 1, 0), mistake: "named a wrong further cause"},
		{change: both, answer: blames("payment-db@c2"), want: scores(1, 1, 1, 0), mistake: "missed a further cause or change"},
		{change: both, answer: schema.Diagnosis{RootCause: "payment-db", Change: "c2", OtherChanges: []string{"c1"}}, want: right},

		{change: rule, answer: blames(""), want: right},
		{change: rule, answer: blames("@c3"), want: right},
		{change: rule, answer: blames("gateway@c3"), want: want{"solved": 1, "accuracy": 1, "mrr": 1, "false_alarm_rate": 0}},
		{change: rule, answer: blames("gateway"), want: want{"solved": 0, "accuracy": 0, "false_alarm_rate": 1}, mistake: "invented a fault"},
		{change: rule, answer: blames("gateway@c3 payment"), want: wrong, mistake: "invented a fault"},
		{change: rule, answer: blames("@c8"), want: scores(1, 1, 0, 0), mistake: "blamed an innocent change"},

		{name: "no listed changes", answer: blames("payment-db@deploy"), want: scores(1, 1, na, na)},
	})
}

func TestMistakesAreSortedByRival(t *testing.T) {
	truth := accepts("payment-db@c1")
	check(t, []trialCase{
		{change: truth, answer: blames("cart"), mistake: "blamed a rival that began just before"},
		{change: truth, answer: blames("cart-cache"), mistake: "blamed a chronic rival"},
		{change: truth, answer: blames("cart-cache@c9"), mistake: "blamed a rival that began just before"},
		{change: truth, answer: blames("payment@c8"), mistake: "blamed an innocent change"},
		{change: truth, answer: blames("checkout"), mistake: "blamed a symptom on the path"},
		{change: truth, answer: schema.Diagnosis{RootCause: "checkout", FaultKind: "slow_query"}, mistake: "blamed a rival that began later"},
	})
}

func TestAPageThatNamesNoNodeStillHasAPath(t *testing.T) {
	check(t, []trialCase{{
		change: func(_ *schema.Results, c *schema.CaseRecord, _ *schema.Trial) { c.Page.Node = "" },
		answer: says("payment-db", "payment checkout"),
		want:   want{"chain_coverage": 3. / 4},
	}})
}

func TestSolvedIsTheHeadlineAndHasFloors(t *testing.T) {
	r := testenv.Play(testenv.Results(4, "a"), firstRight(4))
	for i, answers := range [][]string{{"payment-db@c1"}, {"payment-db"}, {"gateway"}, {"", "gateway@c3"}} {
		accepts(answers...)(r, &r.Cases[i], nil)
		r.Trials[i].Answer = new(blames("payment-db"))
	}
	r.Cases[3].Truth.Family = "no_fault"
	s := score(t, r)
	if got := s.Headline().Name; got != "solved" || s.Trial(0).Right || !s.Trial(1).Right {
		t.Errorf("the headline is %s, and the first two trials are right: %v, %v", got, s.Trial(0).Right, s.Trial(1).Right)
	}
	expectFigures(t, s, agentA, want{"solved": 1. / 4, "accuracy": 2. / 4})
	sel := agentA
	sel.Slice = "family:long_fuse"
	expectFigures(t, s, sel, want{"solved": 1. / 3})
	// A guess names no change, so of six nodes one solves case 1, and one case 2.
	floors := want{"random node": 2. / 24, "alerting node": 1. / 4, "best constant": 1. / 4}
	got := s.Floors(agentA, s.Headline())
	for _, f := range got {
		expect(t, f.Guess, f.Value, true, floors[f.Guess])
	}
	if len(got) != len(floors) {
		t.Errorf("floors = %v", got)
	}
}
