package console

import (
	"errors"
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

// A trialsView is the trials of one or two agents on a case, or one beside the baseline's.
type trialsView struct {
	Row caseRow
	cut
	Running bool
	Sides   []side
	// Earlier are the baseline's agents. If Before names one, Pair is its trial beside that of
	// the first side, unless one of the two was not played.
	Earlier []string
	Before  string
	Pair    template.HTML
}

// A side is one agent's trial, told step by step. Story is empty if it was not played.
type side struct {
	Agent string
	Story template.HTML
	// Telemetry and Links lead to the case as the trial saw it, if it can be opened.
	Telemetry string
	Links     *linker
	played    *report.Side
}

func (c *console) showTrials(r *http.Request) (Page, error) {
	run, err := c.results.load()
	if errors.Is(err, results.ErrNoResults) {
		return Page{location: "/results"}, nil
	} else if err != nil {
		return Page{}, err
	}
	record, ok := run.record(r.PathValue("id"))
	if !ok {
		return Page{}, refuse(http.StatusNotFound, "the results have no case %q: choose one under Results", text.Clip(r.PathValue("id"), 80))
	}
	v := &trialsView{Row: rowOf(record), cut: run.cutOf(r.Form), Running: run.running}
	v.key.Digest = record.Digest
	if err := v.addSides(run, r.Form["agent"]); err != nil {
		return Page{}, err
	}
	if c.baseline != nil {
		if err := v.addPair(c.baseline, r.Form); err != nil {
			return Page{}, err
		}
	}
	for i, s := range v.Sides {
		if !c.cases.canOpen(record) {
			break
		}
		seen := plainKey(record.ID, v.key.Condition)
		if s.played != nil {
			seen = seen.seenIn(s.played.Trial)
		}
		v.Sides[i].Telemetry, v.Sides[i].Links = seen.address(), seen.linker(record.Topology)
	}
	return Page{Template: "trials", Title: "Trials of " + record.ID, Data: v}, nil
}

func (v *trialsView) addSides(run *loadedRun, agents []string) (err error) {
	agents = slices.DeleteFunc(agents, func(name string) bool { return name == "" })
	if len(agents) == 0 {
		agents = v.Agents
	}
	for _, name := range agents[:min(2, len(agents))] {
		if !slices.Contains(v.Agents, name) {
			return refuse(http.StatusNotFound, "no agent is named %q (want %s)", text.Clip(name, 80), text.Or(v.Agents))
		}
		s, key := side{Agent: name}, v.key
		key.Agent = name
		if s.played, err = run.side(key); err != nil {
			return err
		}
		if s.played != nil {
			if s.Story, err = tell(run.Results, s.played.Trial); err != nil {
				return err
			}
		}
		v.Sides = append(v.Sides, s)
	}
	return nil
}

// addPair reads the parameters before, which names an agent, and before-repeat.
func (v *trialsView) addPair(baseline *runs, form url.Values) error {
	base, err := baseline.load()
	if errors.Is(err, results.ErrNoResults) {
		return nil
	} else if err != nil {
		return err
	}
	v.Earlier, v.Before = base.agentNames(), form.Get("before")
	if v.Before == "" {
		return nil
	}
	v.Sides = v.Sides[:1]
	key := v.key
	key.Agent = v.Before
	if repeat, err := strconv.Atoi(form.Get("before-repeat")); err == nil {
		key.Repeat = repeat
	}
	before, err := base.side(key)
	if err != nil || before == nil || v.Sides[0].played == nil {
		return err
	}
	var b strings.Builder
	err = report.ExplainPairHTML(&b, *v.Sides[0].played, *before)
	v.Pair = template.HTML(b.String())
	return err
}

// tell scores a trial and explains it, as the HTML report does.
func tell(r *schema.Results, t schema.Trial) (template.HTML, error) {
	var b strings.Builder
	err := report.ExplainHTML(&b, r, t)
	return template.HTML(b.String()), err
}
