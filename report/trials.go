package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// listedCases is how many cases a list of them holds.
const listedCases = 20

func (s *summary) statusTable() table {
	turns := "steps"
	if s.scores.Mode() == schema.Diagnose {
		turns = "rounds"
	}
	t := table{Title: "Trials and cost", Header: slices.Concat([]string{"agent"},
		each(statuses, func(s schema.Status) string { return string(s) }), []string{turns, "seconds", "tokens in", "tokens out", "USD"})}
	mean := func(sel selection, name string) string {
		if f := s.figure(sel, metric(name)); f.N > 0 {
			return amount(f.Value)
		}
		return notApplicable
	}
	reported := false
	for _, sel := range s.all {
		sum := s.tally(sel)
		if sum.Trials == 0 {
			continue
		}
		partial := func(total string, known int) string {
			if known < sum.Trials {
				return fmt.Sprintf("%s (%d of %d trials)", total, known, sum.Trials)
			}
			return total
		}
		row := []string{s.name(sel.Agent)}
		if len(s.Conditions) > 1 {
			row[0] += " (" + text.Condition(sel.Condition) + ")"
		}
		for _, status := range statuses {
			row = append(row, strconv.Itoa(sum.Statuses[status]))
		}
		in, out, cost := "unknown", "unknown", "unknown"
		if sum.Usage != nil {
			in, out = partial(fmt.Sprint(sum.Usage.InputTokens), sum.WithUsage), fmt.Sprint(sum.Usage.OutputTokens)
		}
		if sum.CostUSD != nil {
			cost = partial(amount(*sum.CostUSD), sum.WithCost)
		}
		reported = reported || sum.Usage != nil || sum.CostUSD != nil
		t.add(append(row, mean(sel, turns), mean(sel, "seconds"), in, out, cost)...)
	}
	switch {
	case reported:
		t.notef("The %s and seconds are means of a trial. Tokens and USD are totals.", turns)
	case len(t.Rows) > 0:
		t.notef("The %s and seconds are means of a trial. No agent reported tokens or cost.", turns)
		t.Header = t.Header[:len(t.Header)-3]
		t.Rows = each(t.Rows, func(row []string) []string { return row[:len(t.Header)] })
	}
	return t
}

func (s *summary) mistakeTable() table {
	return s.countTable("Mistakes", "mistake", func(sum tally) map[string]int { return sum.Mistakes })
}

func (s *summary) rivalTable() table {
	return s.countTable("Rivals blamed", "ruled out by", func(sum tally) map[string]int { return sum.Rivals })
}

// countTable gives each agent a column of counts, the commonest first.
func (s *summary) countTable(title, counted string, counts func(tally) map[string]int) table {
	t := table{Title: title}
	agents := s.sideBySide(&t, counted)
	for _, c := range conditionsOf(s.rows) {
		tallies := each(agents, func(a schema.AgentRecord) tally {
			return s.tally(selection{Agent: a.Name, Condition: c})
		})
		addRow := func(label string, count func(tally) int) {
			cells := each(tallies, func(sum tally) string { return strconv.Itoa(count(sum)) })
			t.add(append([]string{label + s.under(c)}, cells...)...)
		}
		totals := map[string]int{}
		for _, sum := range tallies {
			for name, n := range counts(sum) {
				totals[name] += n
			}
		}
		commonest := func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) }
		for _, name := range slices.SortedFunc(maps.Keys(totals), commonest) {
			addRow(name, func(sum tally) int { return counts(sum)[name] })
		}
		if len(totals) > 0 {
			addRow("scored trials", func(sum tally) int { return sum.Trials - sum.Statuses[schema.ProviderError] })
		}
	}
	if len(t.Rows) == 0 {
		return table{}
	}
	return t
}

// wrongTrials returns the first wrong trial on each case, by digest.
func (r *run) wrongTrials(sel selection) map[string]int {
	wrong := map[string]int{}
	for _, i := range slices.Backward(r.trials[sel]) {
		if r.scores.Trial(i).Mistake != "" {
			wrong[r.Trials[i].Digest] = i
		}
	}
	return wrong
}

// missedTable lists the cases that the leader got wrong, where there is no baseline.
func (s *summary) missedTable() table {
	t := table{Header: []string{"agent", "case", "difficulty", "fault kind", "root cause", "answer", "mistake"}, Detail: true}
	for _, leader := range s.leaders() {
		for _, i := range slices.Sorted(maps.Values(s.wrongTrials(leader))) {
			verdict := s.scores.Trial(i)
			truth := verdict.Case.Truth
			t.add(s.label(leader), verdict.Case.ID, truth.Difficulty, strings.Join(kindsOf(truth), ", "),
				causesText(truth.RootCauses), answerText(verdict.Record), verdict.Mistake)
		}
	}
	if len(t.Rows) == 0 || s.hasBaseline() {
		return table{}
	}
	t.Title = fmt.Sprintf("Cases missed (%d)", len(t.Rows))
	t = t.cut(listedCases)
	t.notef("To see why: rcabench show CASE --agent AGENT --input DIR")
	return t
}

func causesText(causes []schema.RootCause) string {
	return cmp.Or(strings.Join(each(causes, causeText), ", "), "no fault")
}

func causeText(c schema.RootCause) string {
	return c.Node + wrap(" ↔ ", c.OtherEnd, "") + wrap(" by ", c.Change, "")
}

func answerText(t *schema.Trial) string {
	switch {
	case t.Status != schema.Answered:
		return "(" + string(t.Status) + ")"
	case t.Answer == nil:
		return "(none)"
	case t.Answer.RootCause == "" && t.Answer.NoFault:
		return "no fault" + wrap(" but ", t.Answer.Change, "")
	}
	return causeText(schema.RootCause{Node: t.Answer.RootCause, Change: t.Answer.Change})
}
