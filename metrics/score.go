package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// ErrNoTruth says that a case cannot be scored.
var ErrNoTruth = errors.New("its dataset has no truth, so it can be run but not scored")

// Scores holds the scored trials of a run. It is safe for concurrent use.
type Scores struct {
	results   *schema.Results
	mode      schema.Mode
	incidents []*incident
	byDigest  map[string]int
	// outcomes parallels results.Trials.
	outcomes []outcome
	// trials holds the indexes of an agent's trials under a condition, by case.
	trials map[series][][]int
	// slices holds the indexes of the cases of each Selection.Slice.
	slices map[string][]int
	// constants counts the answers that a guess can hold constant.
	constants int
	// own holds the user's metrics, with their values worked out.
	own []Metric
	// offers holds the parts of an explanation that each agent gives.
	offers map[string]offers
	// hasFamilies and hasChanges say whether any case's truth has them.
	hasFamilies, hasChanges bool
}

type series struct {
	agent     string
	condition schema.Condition
}

// A Selection picks the trials behind a figure.
type Selection struct {
	Agent     string
	Condition schema.Condition
	// Slice keeps the cases of one type, difficulty or fault kind, with "no_fault"
	// those that have none, or with FamilySlice in front those of one family. Empty
	// keeps all.
	Slice string
}

// FamilySlice starts the slice of a family, which may share its name with a fault kind.
const FamilySlice = "family:"

// Score scores every trial of r, which must not change afterwards. To rescore
// under another hop range, set r.HopRange.
func Score(r *schema.Results) (*Scores, error) {
	s := &Scores{results: r, mode: schema.Diagnose, byDigest: map[string]int{}, outcomes: make([]outcome, len(r.Trials)),
		trials: map[series][][]int{}, slices: map[string][]int{}, offers: map[string]offers{}}
	for i, c := range r.Cases {
		if c.Truth == nil {
			return nil, fmt.Errorf("case %s: %w", c.ID, ErrNoTruth)
		}
		s.byDigest[c.Digest] = i
		s.hasFamilies = s.hasFamilies || c.Truth.Family != ""
		s.hasChanges = s.hasChanges || listsChanges(c.Truth)
		for _, name := range slicesOf(c.Truth) {
			s.slices[name] = append(s.slices[name], i)
		}
	}
	maxRounds := map[string]int{}
	for _, a := range r.Agents {
		if a.Observation != schema.Full {
			maxRounds[a.Name] = a.MaxRounds
		}
		for _, c := range r.Conditions {
			s.trials[series{a.Name, c}] = make([][]int, len(r.Cases))
		}
	}
	statesEdges := false
	ofCase := make([][]int, len(r.Cases))
	for i := range r.Trials {
		t := &r.Trials[i]
		byCase, planned := s.trials[series{t.Agent, t.Condition}]
		c, known := s.byDigest[t.Digest]
		if !planned || !known {
			return nil, fmt.Errorf("a trial of agent %q on the case with digest %s is not in the run's plan", t.Agent, t.Digest)
		}
		if i > 0 && modeOf(t) != s.mode {
			return nil, fmt.Errorf("the trials are of two modes, %s and %s: read the runs one at a time", s.mode, modeOf(t))
		}
		s.mode = modeOf(t)
		offered := s.offers[t.Agent]
		offered.add(t.Answer)
		s.offers[t.Agent], statesEdges = offered, statesEdges || offered.edges
		byCase[c], ofCase[c] = append(byCase[c], i), append(ofCase[c], i)
	}
	if !s.Headline().AppliesTo(s.mode) {
		return nil, fmt.Errorf("unknown mode %q (want diagnose, remediate or triage)", s.mode)
	}
	seen := topologies{}
	var resolver *schema.Resolver
	for c := range r.Cases {
		// A resolver takes longer to build than a few answers to score.
		if c == 0 || !sameNames(r.Cases[c].Topology, r.Cases[c-1].Topology) {
			resolver = schema.NewResolver(r.Cases[c].Topology)
		}
		j := s.newJudge(&r.Cases[c], resolver)
		j.in.guesses = j.guess(seen, &s.constants)
		if statesEdges {
			j.guessEdges()
		}
		s.incidents = append(s.incidents, j.in)
		for _, i := range ofCase[c] {
			s.outcomes[i], _ = j.score(&r.Trials[i], maxRounds[r.Trials[i].Agent])
			s.outcomes[i].index = i
			j.noteGuesses(&r.Trials[i])
		}
	}
	for _, name := range r.Graders {
		if err := s.add(graded(name)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func sameNames(a, b schema.Topology) bool {
	return slices.EqualFunc(a.Nodes, b.Nodes, func(a, b schema.Node) bool {
		return a.Name == b.Name && slices.EqualFunc(a.Instances, b.Instances, func(a, b schema.Instance) bool { return a.Name == b.Name })
	})
}

func modeOf(t *schema.Trial) schema.Mode { return cmp.Or(t.Mode, schema.Diagnose) }

// Mode returns the task that the trials set.
func (s *Scores) Mode() schema.Mode { return s.mode }

// Headline returns the metric that says whether a trial was right: accuracy, solved
// if the cases have families, or success_rate for episodes.
func (s *Scores) Headline() Metric {
	if s.mode == schema.Diagnose && s.hasFamilies {
		return solved
	}
	return s.rightness()
}

// rightness is the metric behind robustness and pass^k.
func (s *Scores) rightness() Metric {
	if s.mode == schema.Diagnose {
		return accuracy
	}
	return successRate
}

func slicesOf(t *schema.Truth) []string {
	names := []string{"", t.Type, t.Difficulty}
	for _, root := range t.RootCauses {
		names = append(names, root.Kind)
	}
	if len(t.RootCauses) == 0 {
		names = append(names, "no_fault")
	}
	if t.Family != "" {
		names = append(names, FamilySlice+t.Family)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Cases returns the cases of a Selection.Slice.
func (s *Scores) Cases(slice string) []*schema.CaseRecord {
	var cases []*schema.CaseRecord
	for _, c := range s.slices[slice] {
		cases = append(cases, &s.results.Cases[c])
	}
	return cases
}
