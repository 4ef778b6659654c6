package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/schema"
)

// A Pair is a case whose headline score differs from the baseline's, with a trial of
// each run that shows it.
type Pair struct {
	// Case is the id of the case.
	Case        string
	Now, Before schema.TrialKey
	// Broken is set if the score fell. Otherwise the case was fixed.
	Broken bool
}

// ChangedCases returns the cases that broke or were fixed since o.Baseline, for each
// agent and headline condition.
func ChangedCases(r *schema.Results, o Options) ([]Pair, error) {
	s, err := summarise(r, o)
	if err != nil {
		return nil, err
	}
	return each(s.pairs(), func(p pair) Pair { return p.Pair }), nil
}

// PairAmong returns, for some trials of r, the first pair that broke, or else the first
// that was fixed, or else any that o.Baseline has too.
func PairAmong(r *schema.Results, keys []schema.TrialKey, o Options) (Pair, error) {
	s, err := summarise(r, o)
	if err != nil {
		return Pair{}, err
	}
	wanted := map[schema.TrialKey]bool{}
	for _, key := range keys {
		wanted[key] = true
	}
	for _, p := range s.pairs() {
		if wanted[p.Now] {
			return p.Pair, nil
		}
	}
	inBaseline := map[schema.TrialKey]int{}
	for i, t := range s.base.Trials {
		inBaseline[t.TrialKey] = i
	}
	for i, t := range s.Trials {
		theirs, err := s.base.counterpart(t.Agent, o.BaselineAgent)
		key := t.TrialKey
		key.Agent = theirs.Name
		at, found := inBaseline[key]
		itself := s.base == s.run && at == i
		if wanted[t.TrialKey] && err == nil && found && !itself {
			now, before := s.scores.Trial(i), s.base.scores.Trial(at)
			return Pair{Case: now.Case.ID, Now: t.TrialKey, Before: key, Broken: before.Right && !now.Right}, nil
		}
	}
	return Pair{}, errors.New("the baseline has no trial of the same agent, case, condition and repeat")
}

// A pair has the indexes of its trials too.
type pair struct {
	Pair
	now, before int
}

// pairs returns the broken cases and then the fixed.
func (s *summary) pairs() []pair {
	var broken, fixed []pair
	for _, t := range s.headlineTests() {
		now, before := s.trialsOf(t.sel), s.base.trialsOf(t.reference)
		for i, record := range t.Cases {
			switch change := t.Changes[i]; {
			case change < -stats.Rounding:
				broken = append(broken, s.pair(now[record.Digest], before[record.Digest], true))
			case change > stats.Rounding:
				fixed = append(fixed, s.pair(now[record.Digest], before[record.Digest], false))
			}
		}
	}
	return append(broken, fixed...)
}

// trialsOf returns the scored trials of a row, by digest.
func (r *run) trialsOf(sel selection) map[string][]int {
	byDigest := map[string][]int{}
	for _, i := range r.trials[sel] {
		if r.scores.Trial(i).Scored {
			byDigest[r.Trials[i].Digest] = append(byDigest[r.Trials[i].Digest], i)
		}
	}
	return byDigest
}

// pair picks, of the repeats of a case, one that is right and one that is wrong. It
// prefers the same repeat, since those were shown the same telemetry.
func (s *summary) pair(now, before []int, broken bool) pair {
	now = keep(now, func(i int) bool { return s.scores.Trial(i).Right != broken })
	before = keep(before, func(i int) bool { return s.base.scores.Trial(i).Right == broken })
	p := pair{now: now[0], before: before[0]}
	for _, i := range slices.Backward(now) {
		if at := slices.IndexFunc(before, func(j int) bool { return s.base.Trials[j].Repeat == s.Trials[i].Repeat }); at >= 0 {
			p.now, p.before = i, before[at]
		}
	}
	p.Pair = Pair{Case: s.scores.Trial(p.now).Case.ID, Now: s.Trials[p.now].TrialKey, Before: s.base.Trials[p.before].TrialKey, Broken: broken}
	return p
}

// A setting is something that differs between two runs. A value is empty where a run
// does not have it.
type setting struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	Now    string `json:"now"`
}

// changedSettings lists what the records of the two runs say differently. Files come
// last, since they can be many, and the edited before those that only one run has.
func (s *summary) changedSettings() (changed []setting) {
	was, is := s.base.settings(), s.settings()
	all := maps.Clone(was)
	maps.Copy(all, is)
	for name := range all {
		if was[name] != is[name] {
			changed = append(changed, setting{name, was[name], is[name]})
		}
	}
	order := func(c setting) int {
		switch {
		case !strings.HasPrefix(c.Name, "file "):
			return 0
		case c.Before != "" && c.Now != "":
			return 1
		}
		return 2
	}
	slices.SortFunc(changed, func(a, b setting) int { return cmp.Or(order(a)-order(b), cmp.Compare(a.Name, b.Name)) })
	return changed
}

func withoutOwner(name string, agents []schema.AgentRecord) string {
	for _, a := range agents {
		if bare, owned := strings.CutSuffix(name, " of "+a.Name); owned {
			return bare
		}
	}
	return name
}

var longHash = regexp.MustCompile(`sha256:(\w{1,8})\w*`)

func (r *run) settings() map[string]string {
	settings := map[string]string{}
	add := func(name, value string) {
		if old := settings[name]; old != value {
			settings[name] = strings.Join(filled(old, value), "; ")
		}
	}
	for _, record := range r.Runs {
		add("commit", shortCommit(record.Commit))
		for name, value := range record.Settings {
			// A file is recorded for each agent that reads it, and is listed once.
			if strings.HasPrefix(name, "file ") {
				name = withoutOwner(name, r.Agents)
			}
			add(name, longHash.ReplaceAllString(value, "hash $1"))
		}
	}
	return settings
}

// hasRecords reports whether two runs are compared that both say what they were of.
func (s *summary) hasRecords() bool {
	return s.base != s.run && len(s.Runs) > 0 && len(s.base.Runs) > 0
}

func (s *summary) settingTable() table {
	if !s.hasRecords() {
		return table{}
	}
	t := table{Title: "What changed", Wraps: true, Header: []string{"setting", "baseline", "this run"}}
	for _, c := range s.changedSettings() {
		t.add(c.Name, cmp.Or(c.Before, "(not recorded)"), cmp.Or(c.Now, "(not recorded)"))
	}
	if len(t.Rows) == 0 {
		t.notef("The two runs record the same files, model, options and commit.")
	}
	return t.cut(listedCases)
}

// pairTables lists the cases broken and those fixed.
func (s *summary) pairTables() []table {
	header := func(mistake string) []string {
		return []string{"case", "agent", "root cause", "baseline's answer", "answer", mistake, "fault kind"}
	}
	broken := table{Title: "Cases broken", Header: header("mistake")}
	fixed := table{Title: "Cases fixed", Header: header("baseline's mistake"), Detail: true}
	for _, p := range s.pairs() {
		now, before := s.scores.Trial(p.now), s.base.scores.Trial(p.before)
		t := &fixed
		if p.Broken {
			t = &broken
		}
		truth := now.Case.Truth
		t.add(p.Case, s.label(selectionOf(now.Record)), causesText(truth.RootCauses),
			answerText(before.Record), answerText(now.Record), cmp.Or(now.Mistake, before.Mistake),
			strings.Join(kindsOf(truth), ", "))
		if s.options.PairLink != nil {
			t.Links = append(t.Links, s.options.PairLink(p.Pair))
		}
	}
	return each([]table{broken, fixed}, func(t table) table {
		if len(t.Rows) == 0 {
			return table{}
		}
		t.Title = fmt.Sprintf("%s (%d)", t.Title, len(t.Rows))
		if len(t.Links) == 0 {
			t = t.cut(listedCases)
			t.notef("To see where the two trials part: rcabench show CASE --input DIR --baseline DIR")
		}
		return t
	})
}
