package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A passage is a heading over lines of text.
type passage struct{ Title, Text string }

func (p *passage) line(label, format string, args ...any) {
	p.Text += fmt.Sprintf("%-13s %s\n", label, text.Line(fmt.Sprintf(format, args...)))
}

// A story tells one trial, for a terminal or a page.
type story struct {
	Page, Answer, Truth passage
	Steps               []passage
	// Extras are the agent's transcript and standard error.
	Extras []passage
	Scores table
	metrics.Explanation

	// Outcome is empty for a case with no truth.
	Outcome string
	Right   bool

	record schema.CaseRecord
}

// Explain prints one trial of r: what was asked, what came back, the answer, the
// truth, and why each score is what it is.
func Explain(w io.Writer, r *schema.Results, t schema.Trial) error {
	st, err := storyOf(r, t)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, p := range slices.Concat([]passage{st.Page}, st.Steps, st.Extras, []passage{st.Answer, st.Truth}) {
		p.print(out)
	}
	if len(st.Scores.Rows) > 0 {
		if err := printTable(out, st.Scores); err != nil {
			return err
		}
	}
	return out.Flush()
}

// ExplainTruth prints what really happened in a case.
func ExplainTruth(w io.Writer, t *schema.Truth) error {
	out := bufio.NewWriter(w)
	truthPassage(t, 0).print(out)
	return out.Flush()
}

func (p passage) print(w *bufio.Writer) {
	fmt.Fprintln(w, text.Line(p.Title))
	for line := range strings.SplitSeq(strings.TrimRight(text.Block(p.Text), "\n"), "\n") {
		fmt.Fprintln(w, strings.TrimRight("  "+line, " "))
	}
	fmt.Fprintln(w)
}

// storyOf tells a trial of r, which need not be among r.Trials.
func storyOf(r *schema.Results, t schema.Trial) (*story, error) {
	at := slices.IndexFunc(r.Cases, func(c schema.CaseRecord) bool { return c.Digest == t.Digest })
	if at < 0 {
		return nil, fmt.Errorf("no case has the digest %s", t.Digest)
	}
	if r.Cases[at].Truth == nil {
		return newStory(r.Cases[at], &t), nil
	}
	// The other cases stay, since they decide which metric is the headline.
	alone := *r
	alone.Cases = keep(r.Cases, func(c schema.CaseRecord) bool { return c.Truth != nil })
	alone.Trials = []schema.Trial{t}
	scores, err := metrics.Score(&alone)
	if err != nil {
		return nil, err
	}
	return scoredStory(scores, 0, &t), nil
}

// newStory tells all but the scores.
func newStory(c schema.CaseRecord, t *schema.Trial) *story {
	shift := time.Duration(t.ShiftSeconds) * time.Second
	st := &story{record: c, Answer: answerPassage(t), Truth: truthPassage(c.Truth, shift)}
	st.Page.Title = fmt.Sprintf("Case %s, agent %s, %s, repeat %d", c.ID, t.Agent, text.Condition(t.Condition), t.Repeat)
	st.Page.line("page", "%s on %s at %s", c.Page.Name, cmp.Or(c.Page.Node, "no node"), clock(c.Page.Time.Add(shift)))
	st.Page.line("spent", "%s", spentText(t))
	if t.EvidenceLost {
		st.Page.line("note", "this condition removed all the evidence of a root cause")
	}
	for i, step := range t.Steps {
		st.Steps = append(st.Steps, passage{fmt.Sprintf("Request %d: %s", i+1, text.Line(text.Request(step.Request))), text.Block(step.Reply)})
	}
	if t.Answer != nil && t.Answer.Transcript != "" {
		st.Extras = append(st.Extras, passage{"Transcript (not scored)", text.Block(t.Answer.Transcript)})
	}
	if t.Stderr != "" {
		st.Extras = append(st.Extras, passage{"Standard error", text.Block(t.Stderr)})
	}
	return st
}

// scoredStory tells trial i of scores, of which whole is a copy with its steps.
func scoredStory(scores *metrics.Scores, i int, whole *schema.Trial) *story {
	verdict := scores.Trial(i)
	st := newStory(*verdict.Case, whole)
	if rival := verdict.Rival; rival != nil {
		st.Answer.line("blamed", "the rival %s", rivalText(*rival))
		st.Answer.line("ruled out", "%s", ruledOutText(*rival))
	}
	st.Explanation, st.Outcome, st.Right = verdict.Explain(), outcomeText(verdict), verdict.Right
	st.Scores = table{Title: "Scores: " + st.Outcome, Header: []string{"metric", "score", "why"}}
	for _, m := range scores.Metrics() {
		if why, explained := st.Why[m.Name]; explained {
			score := notApplicable
			if v, ok := verdict.Value(m); ok {
				score = number(m, v)
			}
			st.Scores.add(m.Name, score, clip(why, 4*cellRunes))
		}
	}
	return st
}

func outcomeText(verdict metrics.Trial) string {
	switch {
	case verdict.Right:
		return "right"
	case !verdict.Scored:
		return "not scored"
	}
	return "wrong, " + verdict.Mistake
}

func clock(t schema.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func spentText(t *schema.Trial) string {
	parts := []string{text.Count(t.Supplements, "supplement"), text.Count(t.RowsRead, "row"), amount(t.Seconds) + " s"}
	if e := t.Episode; e != nil {
		parts = []string{fmt.Sprintf("%d of %d steps", e.Actions, e.Budget), amount(t.Seconds) + " s"}
	}
	if t.Usage != nil {
		parts = append(parts, fmt.Sprintf("%d tokens in and %d out", t.Usage.InputTokens, t.Usage.OutputTokens))
	}
	if t.CostUSD != nil {
		parts = append(parts, amount(*t.CostUSD)+" USD")
	}
	if t.OutOfRounds {
		parts = append(parts, "asked for a round past its budget")
	}
	return strings.Join(parts, ", ")
}

func answerPassage(t *schema.Trial) passage {
	p := passage{Title: "Answer"}
	optional := func(label, value string) {
		if value != "" {
			p.line(label, "%s", value)
		}
	}
	p.line("status", "%s", t.Status)
	optional("error", t.Error)
	if e := t.Episode; e != nil {
		p.Title = "Outcome"
		optional("failure", e.Failure)
		for _, r := range e.Rewards {
			p.line(fmt.Sprint("step ", r.Step), "%+.2f %s", r.Value, r.Name)
		}
	}
	d := t.Answer
	if d == nil {
		return p
	}
	optional("root cause", d.RootCause)
	if d.NoFault {
		p.line("says", "there is no fault")
	}
	optional("fault kind", d.FaultKind)
	optional("change", d.Change)
	optional("other causes", strings.Join(d.OtherCauses, ", "))
	optional("their changes", strings.Join(filled(d.OtherChanges...), ", "))
	optional("candidates", strings.Join(d.Candidates, ", "))
	if d.Confidence != nil {
		p.line("confidence", "%.2f", *d.Confidence)
	}
	for i, step := range d.Chain {
		p.line(fmt.Sprint("step ", i+1), "%s", strings.Join(filled(step.Node, step.Text), ": "))
	}
	optional("cites", strings.Join(each(d.Evidence, func(c schema.Citation) string { return c.Node + " " + c.Reply }), ", "))
	optional("edges", strings.Join(each(d.Edges, func(e schema.ChainEdge) string { return e.From + " → " + e.To }), ", "))
	optional("fix", strings.Join(d.Fix, "; "))
	return p
}

// filled returns the texts that are not empty.
func filled(texts ...string) []string {
	return keep(texts, func(s string) bool { return s != "" })
}

// wrap puts s between before and after, unless it is empty.
func wrap(before, s, after string) string {
	if s == "" {
		return ""
	}
	return before + s + after
}
