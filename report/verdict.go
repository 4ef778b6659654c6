package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

var meanings = map[string]string{
	"accuracy":     "Accuracy is the share of cases in which the agent named the true cause.",
	"solved":       "Solved is the share of cases in which the agent named the true causes and the changes behind them.",
	"success_rate": "The success rate is the share of episodes that the agent got right.",
}

// opening says when the run was, of whom and on what.
func (s *summary) opening() string {
	names := each(s.Agents, func(a schema.AgentRecord) string { return clip(s.name(a.Name), cellRunes) })
	line := fmt.Sprintf("A run of %s on %s", list(names, maxAgentColumns), s.casesText())
	if conditions := conditionsOf(s.rows); len(conditions) > 1 {
		line += fmt.Sprintf(" under %d conditions", len(conditions))
	} else if len(conditions) == 1 && conditions[0] != clean {
		line += " with " + text.Condition(conditions[0])
	}
	line += wrap(", made on ", runsText(s.Runs), "") + "."
	if s.base != s.run {
		line += wrap(" The baseline is from ", runsText(s.base.Runs), ".")
	}
	return line + " " + meanings[s.headline.Name]
}

func runsText(runs []schema.RunRecord) string {
	var parts []string
	for _, r := range runs {
		about := strings.Join(filled(clip(r.Label, cellRunes), wrap("commit ", shortCommit(r.Commit), "")), ", ")
		part := r.Started.UTC().Format("2 January 2006") + wrap(" (", about, ")")
		if !r.Started.IsZero() && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return list(parts, 3)
}

func shortCommit(commit string) string {
	hash, state, _ := strings.Cut(commit, "-")
	return hash[:min(len(hash), 8)] + wrap("-", state, "")
}

// list joins up to limit items as a sentence does, and counts the rest.
func list(items []string, limit int) string {
	if len(items) > limit {
		items = append(items[:limit:limit], fmt.Sprint(len(items)-limit, " more"))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// verdict starts with what would make the rest mislead.
func (s *summary) verdict() []string { return append(s.blindness(), s.outcome()...) }

// outcome says who is ahead, by how much, how surely and at what cost: against the
// baseline, or else among the agents.
func (s *summary) outcome() (lines []string) {
	for _, c := range s.contrasts {
		for _, t := range c.headlines() {
			lines = append(lines, s.baselineVerdict(c, t))
		}
	}
	if len(lines) > 0 {
		return lines
	}
	var named []string
	for _, leader := range s.leaders() {
		if !slices.Contains(named, leader.Agent) {
			named = append(named, leader.Agent)
			lines = append(lines, s.leaderVerdict(leader.Agent))
		}
	}
	switch {
	case len(lines) > 0:
		return lines
	case len(s.standings) > 0:
		return []string{"No agent leads, since they were not scored on the same cases."}
	}
	return []string{"No trial has been scored."}
}

// baselineVerdict covers all the tests of the row whose headline is whole.
func (s *summary) baselineVerdict(c *contrast, whole test) string {
	with := func(word string) []test {
		return keep(c.tests, func(t test) bool {
			return t.sel.Agent == whole.sel.Agent && t.sel.Condition == whole.sel.Condition && t.word == word
		})
	}
	who, reference := s.label(whole.sel), s.referenceName(whole.comparison)
	withheld := func(t test) string {
		return fmt.Sprintf("There is no verdict on %s against %s: %s.%s", who, reference, t.doubt, wrap(" So far, ", s.changeClause(whole), "."))
	}
	if doubted := with(noVerdict); len(doubted) > 0 {
		return withheld(doubted[0])
	}
	failed, unsure := with(fail), with(inconclusive)
	others := list(each(keep(failed, func(t test) bool { return !t.target.is(whole.target) }), func(t test) string {
		return fmt.Sprintf("%s (from %s to %s)", t.target, number(t.metric, t.before()), number(t.metric, t.now()))
	}), 4)
	relation, sureness := "cannot be told apart from "+reference, ""
	switch {
	case whole.word == fail:
		relation, sureness = "is worse than "+reference, " That is unlikely to be chance."+wrap(" It is also worse in ", others, ".")
	case len(failed) > 0:
		relation = "is worse than " + reference + " in " + others
	case len(unsure) > 0:
		return withheld(unsure[0])
	case whole.supported:
		relation, sureness = "is better than "+reference, " That is unlikely to be chance."
	}
	cost := cmp.Or(s.costText(whole.sel, s.base, whole.reference, reference), s.spendingText(whole.sel))
	return fmt.Sprintf("%s %s: %s.%s%s", who, relation, s.changeClause(whole), sureness, wrap(" ", cost, ""))
}

func (s *summary) changeClause(t test) string {
	if t.Reason != "" {
		return ""
	}
	fixed, broken := t.changed()
	return fmt.Sprintf("%s went from %.2f to %.2f on %s, with %d fixed and %d broken",
		s.headline.Name, t.before(), t.now(), text.Count(t.N, "shared case"), fixed, broken)
}

// leaderVerdict speaks of all the conditions under which an agent leads, and gives the
// figures of the last, which is the most degraded.
func (s *summary) leaderVerdict(agent string) string {
	led := keep(s.standings, func(st standing) bool { return len(st.places) > 0 && st.places[0].Agent == agent })
	st := led[len(led)-1]
	leader := st.places[0]
	who, cases := s.label(leader.selection), text.Count(st.shared, "case")
	if st.shared < st.cases {
		cases = fmt.Sprintf("the %s that the ranked agents share", cases)
	}
	floor := s.floorText(leader.selection)
	if len(st.places) == 1 {
		f := s.figure(leader.selection, s.headline)
		line := fmt.Sprintf("%s has %s %.2f on %s. Its true score is likely between %.2f and %.2f.",
			who, s.headline.Name, f.Value, cases, f.Low, f.High)
		return strings.Join(filled(line, floor, s.spendingText(leader.selection)), " ")
	}
	if len(led) > 1 {
		sure := keep(led, func(st standing) bool { return len(s.levelWith(st)) == 0 })
		surely := "but never by more than chance"
		if len(sure) > 0 {
			surely = fmt.Sprintf("and by more than chance under %d of them", len(sure))
		}
		who = fmt.Sprintf("%s comes first under %d of %d conditions, %s. With %s, it",
			s.name(agent), len(led), len(s.standings), surely, text.Condition(leader.Condition))
	}
	second := st.places[1]
	line := fmt.Sprintf("%s leads with %s %.2f on %s, %.2f ahead of %s.",
		who, s.headline.Name, leader.score, cases, leader.score-second.score, second.Agent)
	if leader.score-second.score < stats.Rounding {
		line = fmt.Sprintf("%s is level with %s, at %s %.2f on %s.", who, second.Agent, s.headline.Name, leader.score, cases)
	}
	sureness := "Its lead over every rival is unlikely to be chance."
	if level := s.levelWith(st); len(level) > 0 {
		sureness = fmt.Sprintf("These cases cannot tell it apart from %s.", list(level, 3))
	}
	return strings.Join(filled(line, sureness, s.leaderCost(st), floor), " ")
}

// leaderCost sets the leader's spending against that of the best rival that has any.
func (s *summary) leaderCost(st standing) string {
	leader := st.places[0].selection
	for _, rival := range st.places[1:] {
		if line := s.costText(leader, s.run, rival.selection, rival.Agent); line != "" {
			return line
		}
	}
	return s.spendingText(leader)
}

// levelWith names the ranked agents that the test does not put behind the leader.
func (s *summary) levelWith(st standing) (names []string) {
	for _, p := range st.places[1:] {
		behind := func(c comparison) bool { return c.sel == p.selection && c.supported && c.worse() }
		if !slices.ContainsFunc(s.comparisons, behind) {
			names = append(names, p.Agent)
		}
	}
	return names
}

// floorText is empty for a score that is clearly above every floor.
func (s *summary) floorText(sel selection) string {
	f := s.figure(sel, s.headline)
	floor, ok := s.bestFloor(sel, s.headline)
	if !ok || f.Low > floor.Value {
		return ""
	}
	standing := "not clearly better than"
	if f.Value <= floor.Value+stats.Rounding {
		standing = "no better than"
	}
	return fmt.Sprintf("It is %s the best guess that reads no telemetry, which gets %.2f.", standing, floor.Value)
}

// costs are the ways to say what a trial cost, the most telling first.
var costs = []struct{ metric, unit, verb string }{
	{"cost_usd", "US dollars", "costs %s as much as"},
	{"tokens", "tokens", "uses %s as many tokens as"},
	{"seconds", "seconds", "takes %s as long as"},
}

// notableSeconds is the time of a trial below which it decides nothing.
const notableSeconds = 1

// costText compares what two rows spent, in the first unit that both know.
func (s *summary) costText(sel selection, other *run, theirs selection, name string) string {
	for _, cost := range costs {
		a, b := s.figure(sel, metric(cost.metric)), other.scores.Figure(theirs, metric(cost.metric))
		switch {
		case a.N == 0 || b.N == 0:
			continue
		case cost.metric == "seconds" && (max(a.Value, b.Value) < notableSeconds || s.figure(sel, metric("tokens")).N > 0):
			// Time must not stand in for a bill that is known.
			return ""
		}
		spent := fmt.Sprintf("%s %s a trial, against %s", amount(a.Value), cost.unit, amount(b.Value))
		ratio := a.Value / b.Value
		if a.Value == 0 || b.Value == 0 || 0.95 < ratio && ratio < 1.05 {
			return fmt.Sprintf("It spends %s for %s.", spent, name)
		}
		return fmt.Sprintf("It %s %s: %s.", fmt.Sprintf(cost.verb, timesText(ratio)), name, spent)
	}
	return ""
}

func timesText(ratio float64) string {
	switch {
	case ratio >= 10:
		return fmt.Sprintf("%.0f times", ratio)
	case ratio > 1:
		return fmt.Sprintf("%.1f times", ratio)
	case ratio < 0.01:
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*ratio)
}

func (s *summary) spendingText(sel selection) string {
	return wrap("It spends ", s.spending(sel), " a trial.")
}

// spending is the mean cost of a trial, in the first unit that is known. It is empty
// for a quick agent that reports no usage.
func (s *summary) spending(sel selection) string {
	for _, cost := range costs {
		f := s.figure(sel, metric(cost.metric))
		if f.N > 0 && (cost.metric != "seconds" || f.Value >= notableSeconds) {
			return amount(f.Value) + " " + cost.unit
		}
	}
	return ""
}
