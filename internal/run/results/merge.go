package results

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A merger gathers the parts of runs into one set of results.
type merger struct {
	out       schema.Results
	withSteps bool
	// caseIn is the folder in which each digest was last seen.
	caseIn  map[string]string
	trialAt map[schema.TrialKey]int
}

func merge(runs [][]part, withSteps bool) (*schema.Results, error) {
	first := runs[0][0]
	m := merger{
		out:       schema.Results{Version: first.Version, HopRange: first.HopRange, Metrics: first.Metrics},
		withSteps: withSteps,
		caseIn:    map[string]string{},
		trialAt:   map[schema.TrialKey]int{},
	}
	var commands []string
	for i, names := range agentNames(runs) {
		run, cases := runs[i], 0
		for _, p := range run {
			cases += p.Cases
		}
		for _, a := range run[0].Agents {
			a.Name = names[a.Name]
			a.Planned = cases * len(run[0].Conditions) * run[0].Repeats
			m.out.Agents = append(m.out.Agents, a)
		}
		if err := m.addRun(run, names); err != nil {
			return nil, err
		}
		m.out.Runs = append(m.out.Runs, recordOf(run))
		if c := run[0].Command; c != "" && !slices.Contains(commands, c) {
			commands = append(commands, c)
		}
	}
	m.out.Command = strings.Join(commands, "\n")
	m.sort()
	return &m.out, nil
}

// recordOf describes a run by the first of its shards to start.
func recordOf(run []part) schema.RunRecord {
	h := slices.MinFunc(run, func(a, b part) int { return a.Started.Compare(b.Started) })
	settings := Fingerprint{}
	for _, p := range run {
		for path, mark := range p.Footprint.Files {
			settings["file "+path] = mark
		}
	}
	for name, mark := range h.Graders {
		settings["grader "+name] = mark
	}
	maps.Copy(settings, h.Fingerprint)
	return schema.RunRecord{ID: h.id(), Started: h.Started, Commit: h.Commit, Label: h.Label,
		Settings: settings, Sequential: h.Sequential, StoppedEarly: h.StoppedEarly}
}

// agentNames maps, for each run, the names of its agents to those that they have
// among all the runs.
func agentNames(runs [][]part) []map[string]string {
	uses := map[string]int{}
	for _, run := range runs {
		for _, a := range run[0].Agents {
			uses[a.Name]++
		}
	}
	names := make([]map[string]string, len(runs))
	for i, run := range runs {
		names[i] = map[string]string{}
		for _, a := range run[0].Agents {
			if names[i][a.Name] = a.Name; uses[a.Name] > 1 {
				names[i][a.Name] = fmt.Sprintf("%s (%s)", a.Name, filepath.Clean(run[0].dir))
			}
		}
	}
	return names
}

func (m *merger) addRun(run []part, names map[string]string) error {
	m.out.Repeats = max(m.out.Repeats, run[0].Repeats)
	for _, c := range run[0].Conditions {
		if !slices.Contains(m.out.Conditions, c) {
			m.out.Conditions = append(m.out.Conditions, c)
		}
	}
	for _, p := range run {
		if err := m.addCases(p, run); err != nil {
			return err
		}
		grades, err := Grades(p.dir)
		if err != nil {
			return err
		}
		m.out.Graders = append(m.out.Graders, slices.Collect(maps.Keys(p.Graders))...)
		err = eachTrial(p.dir, m.withSteps, func(t schema.Trial) error {
			name, known := names[t.Agent]
			if !known || m.caseIn[t.Digest] != p.dir || !slices.Contains(p.Conditions, t.Condition) || t.Repeat < 0 || t.Repeat >= p.Repeats {
				return fmt.Errorf("a trial that %s does not plan", headerFile)
			}
			t.CostUSD, t.Grades = p.Cost(t), p.gradesOf(t.TrialKey, grades)
			t.Agent = name
			if at, again := m.trialAt[t.TrialKey]; again {
				t.Retries = retriesAfter(m.out.Trials[at])
				m.out.Trials[at] = t
			} else {
				m.trialAt[t.TrialKey] = len(m.out.Trials)
				m.out.Trials = append(m.out.Trials, t)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// retriesAfter counts the second chances of the attempt that replaces earlier. A
// provider's error was no chance.
func retriesAfter(earlier schema.Trial) int {
	if earlier.Status == schema.AgentError || earlier.Status == schema.TimedOut {
		return earlier.Retries + 1
	}
	return earlier.Retries
}

func (m *merger) addCases(p part, run []part) error {
	var count int
	var doubled error
	err := Cases(p.dir, func(c schema.CaseRecord) {
		other, seen := m.caseIn[c.Digest]
		if !seen {
			m.out.Cases = append(m.out.Cases, c)
		} else if slices.ContainsFunc(run, func(q part) bool { return q.dir == other }) {
			doubled = fmt.Errorf("case %s is doubled: it is in both %s and %s", c.ID, other, p.dir)
		}
		m.caseIn[c.Digest] = p.dir
		count++
	})
	if err == nil && count != p.Cases {
		err = fmt.Errorf("%s is damaged: it has %d cases of %d", filepath.Join(p.dir, casesFile), count, p.Cases)
	}
	return cmp.Or(err, doubled)
}

// sort makes the results independent of how workers and shards split the run,
// since a seeded bootstrap follows the order of the cases.
func (m *merger) sort() {
	slices.Sort(m.out.Graders)
	m.out.Graders = slices.Compact(m.out.Graders)
	slices.SortFunc(m.out.Cases, func(a, b schema.CaseRecord) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Digest, b.Digest))
	})
	slices.SortFunc(m.out.Conditions, compareConditions)
	slices.SortFunc(m.out.Trials, func(a, b schema.Trial) int {
		if a.Digest != b.Digest {
			return strings.Compare(a.Digest, b.Digest)
		}
		return cmp.Or(cmp.Compare(a.Mode, b.Mode), cmp.Compare(a.Agent, b.Agent), compareConditions(a.Condition, b.Condition), cmp.Compare(a.Repeat, b.Repeat))
	})
}

func compareConditions(a, b schema.Condition) int {
	return cmp.Or(cmp.Compare(a.NoiseLevel, b.NoiseLevel), cmp.Compare(a.MissingRatio, b.MissingRatio))
}
