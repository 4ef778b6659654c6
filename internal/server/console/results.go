package console

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// A cut is one condition and repeat of a run: there, an agent has one trial a case.
type cut struct {
	Agents, Conditions, Repeats []string
	// Condition and Repeat are the chosen ones, as the two lists spell them.
	Condition, Repeat string
	key               schema.TrialKey
}

func conditionName(c schema.Condition) string {
	return fmt.Sprintf("noise %v, missing %v", c.NoiseLevel, c.MissingRatio)
}

// cutOf reads the parameters condition and repeat. The last condition is the
// default, since the headline figures are those of degraded trials.
func (run *loadedRun) cutOf(form url.Values) (c cut) {
	c.Agents = run.agentNames()
	for i, condition := range run.Conditions {
		name := conditionName(condition)
		if c.Conditions = append(c.Conditions, name); i == 0 || c.Condition != form.Get("condition") {
			c.Condition, c.key.Condition = name, condition
		}
	}
	for i := range run.Repeats {
		c.Repeats = append(c.Repeats, strconv.Itoa(i))
	}
	c.key.Repeat = max(0, slices.Index(c.Repeats, form.Get("repeat")))
	c.Repeat = strconv.Itoa(c.key.Repeat)
	if len(run.Trials) > 0 {
		c.key.Mode = run.Trials[0].Mode
	}
	return c
}

// Link leads to the trials of some agents on a case.
func (c cut) Link(id string, agents ...string) string {
	return "/results/" + url.PathEscape(id) + "?" + url.Values{"agent": agents, "condition": {c.Condition}, "repeat": {c.Repeat}}.Encode()
}

// pairLink leads to a trial beside the baseline's.
func pairLink(p report.Pair) string {
	now := cut{Condition: conditionName(p.Now.Condition), Repeat: strconv.Itoa(p.Now.Repeat)}
	return now.Link(p.Case, p.Now.Agent) + "&" + url.Values{"before": {p.Before.Agent}, "before-repeat": {strconv.Itoa(p.Before.Repeat)}}.Encode()
}

// A verdict is a trial in a word or two. Class is "right", "wrong" or "faint".
type verdict struct {
	Agent, Class, Text, Mistake string
	// Change is "broken" or "fixed" since the baseline, and Both then leads to both trials.
	Change, Both string
}

func (run *loadedRun) verdict(i int) verdict {
	t := run.Trials[i]
	v := verdict{Agent: t.Agent, Class: "faint", Text: string(t.Status)}
	switch {
	case t.Status != schema.Answered:
	case t.Episode != nil:
		v.Text = cmp.Or(t.Episode.Failure, "resolved")
	case t.Answer != nil:
		v.Text = answerInBrief(t.Answer)
	}
	if run.scores != nil && run.scores.Trial(i).Scored {
		if v.Class, v.Mistake = "wrong", run.scores.Trial(i).Mistake; run.scores.Trial(i).Right {
			v.Class = "right"
		}
	}
	return v
}

// answerInBrief has the change and counts the further causes, since a right node can be
// a wrong answer by them.
func answerInBrief(d *schema.Diagnosis) string {
	brief := text.Clip(cmp.Or(d.RootCause, "no fault"), 40)
	if d.Change != "" {
		brief += " by " + text.Clip(d.Change, 20)
	}
	if len(d.OtherCauses) > 0 {
		brief += fmt.Sprintf(" and %d more", len(d.OtherCauses))
	}
	return brief
}

type trialRow struct {
	caseRow
	// Verdicts has one for each agent, with no text where it has no trial.
	Verdicts []verdict
}

// rows has the cases that show asks for: those that "missed:AGENT" missed, that some agent
// "missed", that "split" the agents, or that are "broken" or "fixed". A verdict that
// changed since the baseline leads to both trials.
func (run *loadedRun) rows(c cut, show string, changed []report.Pair) (rows []trialRow) {
	verdicts := map[[2]string]verdict{}
	for i, t := range run.Trials {
		if t.Condition == c.key.Condition && t.Repeat == c.key.Repeat {
			verdicts[[2]string{t.Digest, t.Agent}] = run.verdict(i)
		}
	}
	for _, p := range changed {
		if key := [2]string{p.Now.Digest, p.Now.Agent}; p.Now.Condition == c.key.Condition {
			v := verdicts[key]
			v.Change, v.Both = "fixed", pairLink(p)
			if p.Broken {
				v.Change = "broken"
			}
			verdicts[key] = v
		}
	}
	for _, record := range run.Cases {
		row, is := trialRow{caseRow: rowOf(record)}, map[string]bool{}
		for _, a := range run.Agents {
			v := verdicts[[2]string{record.Digest, a.Name}]
			row.Verdicts = append(row.Verdicts, v)
			is[v.Change], is["missed:"+a.Name] = true, v.Class == "wrong"
			is[v.Class] = is[v.Class] || !a.Ceiling
		}
		is["missed"], is["split"] = is["wrong"], is["wrong"] && is["right"]
		if show == "" || is[show] {
			rows = append(rows, row)
		}
	}
	return rows
}

type resultsView struct {
	Dirs, Baseline string
	Empty, Running bool
	Absent         []results.Shard
	// Trouble says why there is no summary, and NoBaseline why it is without the baseline.
	Trouble, NoBaseline error
	Summary             template.HTML
	cut
	Columns []schema.AgentRecord
	Rows    []trialRow
	Pager   pager
}

func (c *console) showResults(r *http.Request) (Page, error) {
	v := &resultsView{Dirs: strings.Join(c.results.dirs, ", ")}
	p := Page{Template: "results", Title: "Results", Data: v}
	run, err := c.results.load()
	if errors.Is(err, results.ErrNoResults) {
		v.Empty = true
		return p, nil
	} else if err != nil {
		return p, err
	}
	v.Running, v.Absent = run.running, run.Absent
	o := c.overviewOf(run)
	if c.baseline != nil {
		v.Baseline, v.NoBaseline = strings.Join(c.baseline.dirs, ", "), o.noBaseline
	}
	switch {
	case r.Form.Get("view") == "trials":
		v.cut, v.Columns = run.cutOf(r.Form), run.Agents
		v.Rows, v.Pager = paged(r, run.rows(v.cut, r.Form.Get("show"), o.changed), rowsOnPage)
	case run.unscored != nil:
		v.Trouble = run.unscored
	default:
		v.Summary, err = o.summary()
	}
	return p, err
}
