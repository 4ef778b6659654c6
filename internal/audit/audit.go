// Package audit says whether a dataset is a fair test: how its cases are spread,
// whether their text leaks the truth, and how far rules of one line and a classifier
// get. It errs against the dataset.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/replay"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// An Audit says whether a dataset is a fair test.
type Audit struct {
	Cases int `json:"cases"`
	// Balance counts cases by "type", "difficulty", "fault_kind", "root_node", "family" and
	// "causes", which is how many a case has.
	Balance map[string]map[string]int `json:"balance"`
	// PathLengths counts root causes by their hops from the page, or as "unknown".
	PathLengths map[string]int `json:"path_lengths"`
	Leaks       []string       `json:"leaks"`
	// Shortcuts holds the accuracy of each on all cases, and ByDifficulty on those of
	// each level. Silent lists those that found nothing to go by in any case.
	Shortcuts    map[string]float64            `json:"shortcuts"`
	ByDifficulty map[string]map[string]float64 `json:"shortcuts_by_difficulty,omitempty"`
	Silent       []string                      `json:"silent_shortcuts,omitempty"`
	// Solved holds each shortcut's share of cases solved, when it adds the latest change
	// of the node that it blames. It is set if some case lists changes.
	Solved map[string]float64 `json:"shortcuts_solved,omitempty"`
	// Classifier is nil if the cases are too few to fit one.
	Classifier *Classification `json:"classifier,omitempty"`
	// Doors holds each of the [Doors].
	Doors map[string]*Door `json:"doors"`
	// Obvious counts the cases with a fault of each difficulty.
	Obvious  map[string]*Obviousness `json:"obvious"`
	Families map[string]*Family      `json:"families,omitempty"`
}

// An Obviousness counts cases, and those with a cause that is among the three loudest
// nodes, that is where most failing traces end, or either.
type Obviousness struct {
	Cases  int `json:"cases"`
	Loud   int `json:"loud"`
	AtEnd  int `json:"at_end_of_failing_traces"`
	Either int `json:"either"`
}

// A Family describes the cases of one family of cause.
type Family struct {
	Cases int `json:"cases"`
	// Rejected counts, by reason, the draws that the generator threw away.
	Rejected map[string]int `json:"rejected"`
	// Shortcuts holds the accuracy of each on these cases.
	Shortcuts map[string]float64 `json:"shortcuts"`
}

// ShortcutNames lists the shortcuts of a, in the order to show them.
func (a *Audit) ShortcutNames() []string {
	var names []string
	for _, s := range shortcuts() {
		names = append(names, s.name)
	}
	if a.Classifier != nil {
		names = append(names, Classifier)
	}
	return names
}

// Options are all optional.
type Options struct {
	// FitOn holds further cases for the classifier to learn from.
	FitOn *dataset.Dataset
	// Progress is called when a case has been read.
	Progress func()
}

// An auditor is an audit in the making. It keeps each shortcut's answers as the trials
// of a run, so that they are scored as an agent's are.
type auditor struct {
	*Audit
	Options
	run *schema.Results
	// agents lists the run's agents for each shortcut, one for each reading.
	agents map[string][]string
	// classifier reads a case's rows, and visitor what the replay shows of them.
	classifier, visitor classifier
	endpoint            *replay.Endpoint
	hasChanges          bool
}

// New reads every case of a dataset, one at a time.
func New(ctx context.Context, d *dataset.Dataset, o Options) (*Audit, error) {
	a := &auditor{
		Audit: &Audit{
			Cases: len(d.Cases), Balance: map[string]map[string]int{}, PathLengths: map[string]int{},
			Obvious: map[string]*Obviousness{}, Families: map[string]*Family{}, Doors: map[string]*Door{},
		},
		Options: o, run: &schema.Results{Conditions: []schema.Condition{{}}, Repeats: 1},
		agents: map[string][]string{}, classifier: classifier{index: map[string]int{}}, visitor: classifier{index: map[string]int{}},
	}
	for _, door := range Doors() {
		a.Doors[door] = &Door{}
	}
	var err error
	if a.run.Cases, err = recordsOf(d); err != nil {
		return nil, err
	}
	if a.endpoint, err = replay.Listen(replay.Loopback); err != nil {
		return nil, err
	}
	defer a.endpoint.Close()
	if err := a.readOthers(ctx); err != nil {
		return nil, err
	}
	finder, rules, spoke := newLeakFinder(a.run.Cases), shortcuts(), map[string]bool{bestConstant: true}
	err = a.each(ctx, d, a.run.Cases, func(c schema.CaseRecord, v *survey, t *tour) {
		a.count(v, c.Truth)
		finder.add(c, v.Bundle, t)
		a.classifier.add(v, profilesOf(v), c.Truth, true)
		a.visitor.add(v, t.profiles(v), c.Truth, true)
		for door := range t.unread {
			a.Doors[door].Unread++
		}
		a.hasChanges = a.hasChanges || slices.ContainsFunc(v.Events, func(e schema.Event) bool { return e.ID != "" })
		for _, s := range rules {
			for i, r := range s.readings {
				node := r.answer(v)
				spoke[s.name] = spoke[s.name] || node != ""
				a.record(s.name, i, c, v.blame(node))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	a.Leaks = finder.leaks(a.Cases)
	a.Silent = slices.DeleteFunc(a.ShortcutNames(), func(name string) bool { return spoke[name] })
	if err := a.classify(ctx); err != nil {
		return nil, err
	}
	return a.Audit, a.score()
}

func recordsOf(d *dataset.Dataset) ([]schema.CaseRecord, error) {
	var records []schema.CaseRecord
	for _, e := range d.Cases {
		c, errCase := d.Case(e.ID)
		truth, errTruth := d.Truth(e.ID)
		if err := cmp.Or(errCase, errTruth); err != nil {
			return nil, err
		}
		if truth == nil {
			return nil, fmt.Errorf("case %s has no truth, and without it there is nothing to audit", e.ID)
		}
		truth.Recipe, truth.Evidence = nil, nil
		records = append(records, schema.CaseRecord{ID: e.ID, Digest: e.Digest, Page: c.Page, Topology: c.Topology, Truth: truth})
	}
	return records, nil
}

func (a *auditor) each(ctx context.Context, d *dataset.Dataset, cases []schema.CaseRecord, visit func(schema.CaseRecord, *survey, *tour)) error {
	for _, c := range cases {
		b, err := d.Bundle(c.ID)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		t, err := takeTour(ctx, a.endpoint, b)
		if err != nil {
			return fmt.Errorf("replaying case %s: %w", c.ID, err)
		}
		visit(c, newSurvey(b), t)
		if a.Progress != nil {
			a.Progress()
		}
	}
	return nil
}

func (a *auditor) readOthers(ctx context.Context) error {
	if a.FitOn == nil {
		return nil
	}
	cases, err := recordsOf(a.FitOn)
	if err != nil {
		return err
	}
	audited := map[string]bool{}
	for _, c := range a.run.Cases {
		audited[c.Digest] = true
	}
	for _, c := range cases {
		if audited[c.Digest] {
			return fmt.Errorf("case %s is in both datasets, so the classifier would know its answer (want cases of another seed to fit on)", c.ID)
		}
	}
	return a.each(ctx, a.FitOn, cases, func(c schema.CaseRecord, v *survey, t *tour) {
		a.classifier.add(v, profilesOf(v), c.Truth, false)
		a.visitor.add(v, t.profiles(v), c.Truth, false)
	})
}

func (a *auditor) record(shortcut string, reading int, c schema.CaseRecord, answer schema.Diagnosis) {
	agent := shortcut + " " + strconv.Itoa(reading)
	if !slices.Contains(a.agents[shortcut], agent) {
		a.agents[shortcut] = append(a.agents[shortcut], agent)
		a.run.Agents = append(a.run.Agents, schema.AgentRecord{Name: agent, MaxRounds: 1})
	}
	a.run.Trials = append(a.run.Trials, schema.Trial{
		TrialKey: schema.TrialKey{Mode: schema.Diagnose, Agent: agent, Digest: c.Digest},
		Status:   schema.Answered, Answer: &answer,
	})
}

// classify records the answers of the classifier, and of one for each source or door alone.
func (a *auditor) classify(ctx context.Context) error {
	if len(a.classifier.examples)+len(a.classifier.others) < FewestToFit {
		return nil
	}
	for _, source := range slices.Concat([]string{""}, sources, Doors()) {
		c, door := &a.classifier, a.Doors[source]
		if door != nil {
			c = &a.visitor
		}
		answers, learnt, err := c.answer(ctx, source)
		switch {
		case err != nil:
			return err
		case door != nil:
			door.Tells = learnt.Tells
		case source == "":
			a.Classifier = &learnt
		}
		for i, answer := range answers {
			a.record(Classifier+source, 0, a.run.Cases[i], answer)
		}
	}
	return nil
}

func (a *Audit) count(v *survey, t *schema.Truth) {
	add := func(by, value string) {
		if a.Balance[by] == nil {
			a.Balance[by] = map[string]int{}
		}
		a.Balance[by][cmp.Or(value, "unknown")]++
	}
	add("type", t.Type)
	add("difficulty", t.Difficulty)
	add("causes", strconv.Itoa(len(t.RootCauses)))
	if t.Family != "" {
		add("family", t.Family)
		a.countFamily(t)
	}
	if len(t.RootCauses) > 0 {
		level := cmp.Or(t.Difficulty, "unknown")
		o := cmp.Or(a.Obvious[level], &Obviousness{})
		loud, atEnd := v.isObvious(t)
		a.Obvious[level] = &Obviousness{o.Cases + 1, o.Loud + one(loud), o.AtEnd + one(atEnd), o.Either + one(loud || atEnd)}
	}
	graph := v.Topology
	if len(t.Chain) > 0 {
		graph = schema.Topology{}
		for _, e := range t.Chain {
			graph.Edges = append(graph.Edges, schema.Edge{From: e.From, To: e.To})
		}
	}
	hops := graph.Hops(v.Page.Node)
	for _, root := range t.RootCauses {
		add("fault_kind", root.Kind)
		add("root_node", root.Node)
		length := "unknown"
		if n, reached := hops[root.Node]; reached {
			length = strconv.Itoa(n)
		}
		a.PathLengths[length]++
	}
}

func (a *Audit) countFamily(t *schema.Truth) {
	f := cmp.Or(a.Families[t.Family], &Family{Rejected: map[string]int{}})
	a.Families[t.Family] = f
	f.Cases++
	for reason, draws := range t.Rejected {
		f.Rejected[reason] += draws
	}
}

func (a *auditor) score() error {
	accuracy, errAccuracy := metrics.Lookup("accuracy")
	solved, errSolved := metrics.Lookup("solved")
	scores, err := metrics.Score(a.run)
	if err = cmp.Or(errAccuracy, errSolved, err); err != nil {
		return err
	}
	best := func(shortcut, slice string, m metrics.Metric) (value float64) {
		for _, agent := range a.agents[shortcut] {
			value = max(value, scores.Figure(metrics.Selection{Agent: agent, Slice: slice}, m).Value)
		}
		return value
	}
	on := func(slice string, m metrics.Metric) map[string]float64 {
		values := map[string]float64{}
		for _, name := range a.ShortcutNames() {
			values[name] = best(name, slice, m)
		}
		for _, floor := range scores.Floors(metrics.Selection{Agent: a.run.Agents[0].Name, Slice: slice}, m) {
			if floor.Guess == "best constant" || floor.Guess == "always no fault" {
				values[bestConstant] = max(values[bestConstant], floor.Value)
			}
		}
		return values
	}
	a.Shortcuts, a.ByDifficulty = on("", accuracy), map[string]map[string]float64{}
	for level := range a.Balance["difficulty"] {
		if level != "unknown" {
			a.ByDifficulty[level] = on(level, accuracy)
		}
	}
	for name, family := range a.Families {
		family.Shortcuts = on(metrics.FamilySlice+name, accuracy)
	}
	if a.hasChanges {
		a.Solved = on("", solved)
	}
	if a.Classifier != nil {
		a.Classifier.BySource = map[string]float64{}
		for _, source := range sources {
			a.Classifier.BySource[source] = best(Classifier+source, "", accuracy)
		}
		for name, door := range a.Doors {
			door.Accuracy = best(Classifier+name, "", accuracy)
		}
		a.Leaks = append(a.Leaks, a.listingLeaks()...)
	}
	return nil
}
