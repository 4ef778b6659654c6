package report

import (
	"bufio"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A column gives the cell of each trial. An empty cell does not apply, or is unknown.
type column struct {
	name string
	cell func(metrics.Trial) string
}

// writeCSV gives each trial a row.
func writeCSV(w *bufio.Writer, s *summary) error {
	// Without the mark, a spreadsheet reads UTF-8 as its local code page.
	w.WriteString("\uFEFF")
	columns := slices.Concat(trialColumns, s.scoreColumns())
	if s.hasChanges() {
		columns = append(columns, changeColumns...)
	}
	if s.hasBaseline() {
		columns = append(columns, s.baselineColumns()...)
	}
	out := csv.NewWriter(w)
	if err := out.Write(each(columns, func(c column) string { return inert(c.name) })); err != nil {
		return err
	}
	row := make([]string, len(columns))
	for i := range s.Trials {
		verdict := s.scores.Trial(i)
		for at, c := range columns {
			row[at] = inert(c.cell(verdict))
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

var trialColumns = []column{
	{"agent", func(t metrics.Trial) string { return t.Record.Agent }},
	{"case", func(t metrics.Trial) string { return t.Case.ID }},
	{"digest", func(t metrics.Trial) string { return t.Case.Digest }},
	{"mode", func(t metrics.Trial) string { return string(t.Record.Mode) }},
	{"noise_level", func(t metrics.Trial) string { return exact(t.Record.NoiseLevel) }},
	{"missing_data_ratio", func(t metrics.Trial) string { return exact(t.Record.MissingRatio) }},
	{"repeat", func(t metrics.Trial) string { return strconv.Itoa(t.Record.Repeat) }},
	{"type", func(t metrics.Trial) string { return t.Case.Truth.Type }},
	{"difficulty", func(t metrics.Trial) string { return t.Case.Truth.Difficulty }},
	{"fault_kind", func(t metrics.Trial) string { return strings.Join(kindsOf(t.Case.Truth), ", ") }},
	{"root_cause", func(t metrics.Trial) string { return causesText(t.Case.Truth.RootCauses) }},
	{"status", func(t metrics.Trial) string { return string(t.Record.Status) }},
	{"answer", func(t metrics.Trial) string {
		if t.Record.Answer == nil {
			return ""
		}
		return answerText(t.Record)
	}},
	{"mistake", func(t metrics.Trial) string { return t.Mistake }},
	{"error", func(t metrics.Trial) string { return clip(t.Record.Error, 8*cellRunes) }},
	{"evidence_lost", func(t metrics.Trial) string { return strconv.FormatBool(t.Record.EvidenceLost) }},
	{"confidence", func(t metrics.Trial) string {
		if t.Answer().Confidence == nil {
			return ""
		}
		return exact(*t.Answer().Confidence)
	}},
	usageColumn("input_tokens", func(u *schema.Usage) int64 { return u.InputTokens }),
	usageColumn("output_tokens", func(u *schema.Usage) int64 { return u.OutputTokens }),
}

var changeColumns = []column{
	{"family", func(t metrics.Trial) string { return t.Case.Truth.Family }},
	{"change", func(t metrics.Trial) string { return t.Answer().Change }},
	{"rival_blamed", func(t metrics.Trial) string {
		if t.Rival == nil {
			return ""
		}
		return rivalText(*t.Rival)
	}},
}

// baselineColumns say how the case of a trial stands to the baseline, over all repeats.
func (s *summary) baselineColumns() []column {
	type key struct {
		sel    selection
		digest string
	}
	before, since := map[key]string{}, map[key]string{}
	for _, t := range s.headlineTests() {
		for i, record := range t.Cases {
			k := key{t.sel, record.Digest}
			before[k], since[k] = exact(t.Theirs[i]), "same"
			if t.Changes[i] < -stats.Rounding {
				since[k] = "broken"
			} else if t.Changes[i] > stats.Rounding {
				since[k] = "fixed"
			}
		}
	}
	from := func(cells map[key]string) func(metrics.Trial) string {
		return func(t metrics.Trial) string { return cells[key{selectionOf(t.Record), t.Case.Digest}] }
	}
	return []column{{"baseline_" + s.headline.Name, from(before)}, {"since_baseline", from(since)}}
}

func usageColumn(name string, count func(*schema.Usage) int64) column {
	return column{name, func(t metrics.Trial) string {
		if t.Record.Usage == nil {
			return ""
		}
		return strconv.FormatInt(count(t.Record.Usage), 10)
	}}
}

// hasChanges reports whether the answers of this run are scored on their changes.
func (s *summary) hasChanges() bool {
	solved := metric("solved")
	return slices.ContainsFunc(s.rows, func(sel selection) bool { return s.figure(sel, solved).N > 0 })
}

func (s *summary) scoreColumns() (columns []column) {
	for _, m := range s.metrics() {
		ofChanges := m.Name == "solved" || m.Name == "change_accuracy"
		if m.OverRun || ofChanges && !s.hasChanges() {
			continue
		}
		columns = append(columns, column{m.Name, func(t metrics.Trial) string {
			v, ok := t.Value(m)
			if !ok {
				return ""
			}
			return exact(v)
		}})
	}
	return columns
}

func exact(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// inert keeps a spreadsheet from taking a cell for a formula.
func inert(cell string) string {
	cell = text.Line(cell)
	if bare := strings.TrimSpace(cell); bare != "" && strings.ContainsRune("=+-@", rune(bare[0])) {
		return "'" + cell
	}
	return cell
}
