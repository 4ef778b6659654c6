package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// leadTables are those that someone who decides reads first.
func (s *summary) leadTables() []table {
	if s.hasBaseline() {
		return worthShowing(append([]table{s.settingTable()}, s.pairTables()...))
	}
	return worthShowing([]table{s.glanceTable()})
}

// tables returns the rest of a document, without the details unless asked.
func (s *summary) tables(details bool) []table {
	all := []table{s.scoreTable(), s.differenceTable(), s.conditionTable(), s.statusTable(), s.mistakeTable(), s.rivalTable()}
	if details {
		all = slices.Concat(all[:2], []table{s.missedTable()}, all[2:], s.breakdownTables(), []table{s.metricTable()})
	}
	return worthShowing(all)
}

func worthShowing(tables []table) []table {
	return each(keep(tables, func(t table) bool { return len(t.Rows)+len(t.Notes) > 0 }), table.withoutEmptyColumns)
}

// glanceTable ranks the agents under the most degraded condition.
func (s *summary) glanceTable() table {
	if len(s.standings) == 0 {
		return table{}
	}
	st := s.standings[len(s.standings)-1]
	if len(st.places) < 2 {
		return table{}
	}
	t := table{Title: "Ranking", Wraps: true, Header: []string{"agent", s.headline.Name, "behind by", "cost of a trial"}}
	level := s.levelWith(st)
	for i, p := range st.places {
		behind := fmt.Sprintf("%.2f", st.places[0].score-p.score)
		if i == 0 {
			behind = ""
		} else if slices.Contains(level, p.Agent) {
			behind += ", may be chance"
		}
		t.add(s.name(p.Agent), number(s.headline, p.score), behind, cmp.Or(s.spending(p.selection), "under a second"))
	}
	if len(s.standings) > 1 {
		t.notef("This is under the last of %d conditions: %s.", len(s.standings), text.Condition(st.places[0].Condition))
	}
	return t
}

// denominator returns the number of cases that all the figures of m share, or 0.
// It is -1 if m applies to none of them.
func (s *summary) denominator(rows []selection, m metrics.Metric) int {
	shared := -1
	for _, sel := range rows {
		if n := s.figure(sel, m).N; n > 0 && shared == -1 {
			shared = n
		} else if n > 0 && n != shared {
			return 0
		}
	}
	return shared
}

// cell gives a figure its own denominator where it has none to share.
func (s *summary) cell(sel selection, m metrics.Metric, shared int) string {
	f := s.figure(sel, m)
	if f.N > 0 && f.N != shared {
		return fmt.Sprintf("%s n=%d", figureText(m, f), f.N)
	}
	return figureText(m, f)
}

func sharedText(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func (s *summary) scoreTable() table {
	t := table{Title: "Scores", Header: []string{"agent"}}
	for _, sel := range s.rows {
		t.add(s.label(sel))
	}
	var floors [][]string
	cases := []string{"cases"}
	for _, m := range s.shown {
		shared := s.denominator(s.rows, m)
		if i := slices.IndexFunc(s.rows, func(sel selection) bool { return s.figure(sel, m).N == 0 }); i >= 0 {
			t.notef("%s: %s %s.", notApplicable, m.Name, s.figure(s.rows[i], m).Reason)
		}
		if shared < 0 {
			continue
		}
		t.Header, cases = append(t.Header, m.Name), append(cases, sharedText(shared))
		widest := s.rows[0]
		for i, sel := range s.rows {
			t.Rows[i] = append(t.Rows[i], s.cell(sel, m, shared))
			if s.figure(sel, m).N > s.figure(widest, m).N {
				widest = sel
			}
		}
		for _, floor := range s.scores.Floors(widest, m) {
			label := "floor: " + floor.Guess
			i := slices.IndexFunc(floors, func(row []string) bool { return row[0] == label })
			if i < 0 {
				i, floors = len(floors), append(floors, append([]string{label}, make([]string, len(s.shown))...))
			}
			floors[i][len(t.Header)-1] = number(m, floor.Value)
		}
	}
	if len(t.Header) == 1 {
		t.Rows = nil
		return t
	}
	// Floors must survive any cut of a long table.
	var rest [][]string
	for _, row := range floors {
		rest = append(rest, row[:len(t.Header)])
	}
	if rest = append(rest, cases); len(t.Rows) > 24 {
		t.Rows = append(rest, t.Rows...)
	} else {
		t.Rows = append(t.Rows, rest...)
	}
	t.Notes = slices.Insert(t.Notes, 0, s.setting())
	if len(floors) > 0 {
		t.Notes[0] += " A floor is a guess that reads no telemetry."
	}
	return t
}

func (s *summary) differenceTable() table {
	t := table{Title: "Paired differences",
		Header: []string{"agent", "against", "metric", "result", "difference", "p", "cases", "up", "down", "gate"}}
	for _, c := range s.differences() {
		result := "~"
		if c.supported && c.worse() {
			result = "worse"
		} else if c.supported {
			result = "better"
		}
		up, down := c.changed()
		t.add(s.label(c.sel), s.referenceName(c.comparison), c.target.String(), result, changeText(c.comparison), pText(c.corrected),
			strconv.Itoa(c.N), strconv.Itoa(up), strconv.Itoa(down), strings.ToLower(c.word))
	}
	if len(t.Rows) > 0 {
		t.notef("A ~ marks a difference that these cases cannot support. p is two-sided, with Holm's correction; the intervals are uncorrected.")
	}
	if len(t.Rows) > 0 && s.hasBaseline() {
		t.notef("Only the rows with a gate decide the verdict. A drop in one has the one-sided p of rcabench check.")
	}
	return t
}

// sideBySide returns the agents that get a column, and notes those that do not.
func (s *summary) sideBySide(t *table, first ...string) []schema.AgentRecord {
	agents := s.Agents
	if len(agents) > maxAgentColumns {
		agents = s.contestants()
		agents = agents[:min(len(agents), maxAgentColumns)]
		t.notef("This shows %d of %d agents: the JSON format holds all.", len(agents), len(s.Agents))
	}
	t.Header = append(first, each(agents, func(a schema.AgentRecord) string { return s.name(a.Name) })...)
	return agents
}

// addAcross adds a row with m for each agent, unless it applies to none.
func (s *summary) addAcross(t *table, label string, agents []schema.AgentRecord, of selection, m metrics.Metric) {
	row := each(agents, func(a schema.AgentRecord) selection { of.Agent = a.Name; return of })
	shared := s.denominator(row, m)
	if shared < 0 || len(t.Rows) > 4*maxRows {
		return
	}
	floor := ""
	if best, ok := s.bestFloor(slices.MaxFunc(row, func(a, b selection) int { return s.figure(a, m).N - s.figure(b, m).N }), m); ok {
		floor = number(m, best.Value)
	}
	t.add(append([]string{label, sharedText(shared), floor}, each(row, func(sel selection) string { return s.cell(sel, m, shared) })...)...)
}

func (s *summary) conditionTable() table {
	t := table{Title: s.headlineTitle() + " by condition"}
	if len(s.Conditions) > 1 {
		agents := s.sideBySide(&t, "condition", "cases", "floor")
		for _, c := range s.Conditions {
			s.addAcross(&t, text.Condition(c), agents, selection{Condition: c}, s.headline)
		}
	}
	var lost []string
	for _, c := range s.Conditions {
		cases := 0
		for _, a := range s.Agents {
			cases = max(cases, s.tally(selection{Agent: a.Name, Condition: c}).EvidenceLost)
		}
		if cases > 0 || c.MissingRatio > 0 {
			lost = append(lost, fmt.Sprintf("%d of %d (%s)", cases, len(s.Cases), text.Condition(c)))
		}
	}
	if len(lost) > 0 {
		t.notef("Cases in which all of a root cause's evidence was lost: %s.", strings.Join(lost, "; "))
	}
	return t
}

func (s *summary) breakdownTables() (tables []table) {
	for _, d := range s.dimensions() {
		if len(d.slices) == 0 {
			continue
		}
		t := table{Title: s.headlineTitle() + " by " + d.name, Detail: len(d.slices) > 8}
		agents := s.sideBySide(&t, d.name, "cases", "floor")
		var added []selection
		for _, c := range conditionsOf(s.rows) {
			for _, slice := range d.slices {
				of := selection{Condition: c, Slice: slice}
				s.addAcross(&t, sliceName(slice)+s.under(c), agents, of, s.headline)
				if len(t.Rows) > len(added) {
					added = append(added, of)
				}
			}
		}
		if s.base != s.run {
			s.addBaselineColumns(&t, agents, added)
		}
		tables = append(tables, t)
	}
	return tables
}

// addBaselineColumns follows the column of each agent, which come last, with its
// baseline's score on the cases that they share.
func (s *summary) addBaselineColumns(t *table, agents []schema.AgentRecord, rows []selection) {
	tests, first := s.headlineTests(), len(t.Header)-len(agents)
	for column, a := range slices.Backward(agents) {
		at := slices.IndexFunc(tests, func(t test) bool { return t.sel.Agent == a.Name })
		if at < 0 {
			continue
		}
		t.Header = slices.Insert(t.Header, first+column+1, "baseline")
		for i, sel := range rows {
			sel.Agent = a.Name
			cell := notApplicable
			if c := s.compare(sel, s.base, tests[at].reference.Agent, s.headline); c.Reason == "" {
				cell = fmt.Sprintf("%s (%s)", number(s.headline, c.before()), signed(s.headline, c.Value))
			}
			t.Rows[i] = slices.Insert(t.Rows[i], first+column+1, cell)
		}
	}
	t.notef("A baseline column has its score on the shared cases, and the change since.")
}

// everyMetric adds pass^2 and up to the list, in a run with repeats.
func (s *summary) everyMetric() []metrics.Metric {
	all := s.metrics()
	for k := 2; k <= min(s.Repeats, 10); k++ {
		all = append(all, metric(fmt.Sprint("pass^", k)))
	}
	return all
}

func (s *summary) metricTable() table {
	t := table{Title: "All metrics", Detail: true}
	agents := s.sideBySide(&t, "metric", "cases", "floor")
	for _, c := range conditionsOf(s.rows) {
		for _, m := range s.everyMetric() {
			s.addAcross(&t, m.Name+s.under(c), agents, selection{Condition: c}, m)
		}
	}
	if len(t.Rows) > 0 {
		t.notef("Counts, cost and seconds are means of a trial. A metric that applies to no agent is left out.")
	}
	return t
}
