package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// A selection is the cases of a run, or of its shard.
type selection struct {
	// data is nil, and info is zero, for a shard that has no case.
	data *dataset.Dataset
	info dataset.Info
	// origin names the cases to a user.
	origin  string
	entries []dataset.Entry
	// marks parallels entries, and covers the telemetry and the truth of each.
	marks []string
	// truths is by id, and holds nil for a case that has none.
	truths map[string]*schema.Truth
	shard  results.Shard
	// fingerprint is the same in every shard.
	fingerprint results.Fingerprint
}

// A candidate is what choosing needs of a case.
type candidate struct {
	dataset.Entry
	kind, difficulty, scenario string
	faultKinds                 []string
	truth                      *schema.Truth
	mark                       string
}

// A source is a dataset, and what is still to be done to it to get a selection.
type source struct {
	dir    string
	filter filter
	limit  int
	// isShard is set if the dataset holds only the cases of one shard.
	isShard bool
}

// A chooser finds or generates the dataset of a run, and selects its cases.
type chooser struct {
	Options
	notes
	mode    mode
	players cast
	cases   *selection
}

func (c *chooser) choose(ctx context.Context) (*selection, error) {
	c.cases = &selection{shard: c.Shard, fingerprint: results.Fingerprint{}}
	failed, err := c.failedCases()
	if err != nil {
		return nil, err
	}
	src, err := c.open(ctx)
	if err != nil || src.dir == "" {
		return c.cases, err
	}
	chosen, err := c.eligible(src, failed)
	if err != nil {
		return nil, err
	}
	chosen = spread(chosen)
	if src.limit > 0 {
		chosen = chosen[:min(src.limit, len(chosen))]
	}
	lacksTruth := slices.ContainsFunc(chosen, func(c candidate) bool { return c.truth == nil })
	if pl := c.players.ceiling(); pl != nil && lacksTruth {
		return nil, fmt.Errorf("%s has no truth, which the agent %s needs: choose the agents with --adapter", c.cases.origin, pl.Name)
	}
	c.cases.take(chosen, src.isShard)
	return c.cases, nil
}

func (c *chooser) open(ctx context.Context) (src source, err error) {
	b := c.Config.Benchmark
	if b.Dataset == "" {
		src, err = c.generate(ctx)
	} else {
		src, c.cases.origin = source{dir: b.Dataset, limit: b.Limit, filter: c.datasetFilter()}, b.Dataset
	}
	if err != nil || src.dir == "" {
		return src, err
	}
	if c.cases.data, err = dataset.Open(src.dir); err != nil {
		return src, err
	}
	c.cases.info = c.cases.data.Info
	if b.Dataset != "" {
		err = c.adoptShard(&src)
	}
	return src, err
}

// eligible returns the cases that pass the filter, suit the mode and, unless failed is
// nil, are in it.
func (c *chooser) eligible(src source, failed map[string]bool) ([]candidate, error) {
	all, err := c.cases.candidates()
	if err != nil {
		return nil, err
	}
	chosen, err := src.filter.apply(all, c.cases.origin, src.isShard)
	if err != nil {
		return nil, err
	}
	if chosen, err = c.playable(chosen); err != nil || failed == nil {
		return chosen, err
	}
	chosen = slices.DeleteFunc(chosen, func(c candidate) bool { return !failed[c.Digest] })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("--only-failed: none of the cases that failed in %s is in %s (want the dataset or suite of that run)", c.OnlyFailed, c.cases.origin)
	}
	return chosen, nil
}

// playable leaves out the cases that have no place in the mode, and refuses those
// that cannot run at all.
func (c *chooser) playable(all []candidate) ([]candidate, error) {
	var kept []candidate
	var why error
	for _, one := range all {
		err := c.mode.admit(one.truth)
		_, isLeftOut := errors.AsType[leftOut](err)
		switch {
		case isLeftOut:
			why = err
		case err != nil:
			return nil, fmt.Errorf("%s: %w", c.cases.origin, err)
		default:
			kept = append(kept, one)
		}
	}
	if why != nil && len(kept) == 0 {
		return nil, fmt.Errorf("%s: %w, and there is none", c.cases.origin, why)
	}
	if why != nil {
		c.say("Leaving out %s: %v.", text.Count(len(all)-len(kept), "case"), why)
	}
	return kept, nil
}

// take keeps those of a run's cases that belong to the shard, unless they are one already.
func (s *selection) take(chosen []candidate, isShard bool) {
	var marks []string
	s.truths = map[string]*schema.Truth{}
	for i, c := range chosen {
		marks = append(marks, c.mark)
		if isShard || i%max(1, s.shard.Count) == s.shard.Index {
			s.entries, s.marks = append(s.entries, c.Entry), append(s.marks, c.mark)
			s.truths[c.ID] = c.truth
		}
	}
	if !isShard {
		s.fingerprint["cases"] = fmt.Sprintf("%d (%s)", len(chosen), hashOf(marks))
	}
}

func (s *selection) candidates() ([]candidate, error) {
	all := make([]candidate, len(s.data.Cases))
	for i, e := range s.data.Cases {
		truth, err := s.data.Truth(e.ID)
		if err != nil {
			return nil, err
		}
		spelled, err := json.Marshal(truth)
		if err != nil {
			return nil, err
		}
		c := candidate{Entry: e, truth: truth, mark: fmt.Sprintf("%x", sha256.Sum256(append(spelled, e.Digest...)))}
		if truth != nil {
			c.kind, c.difficulty, c.scenario = truth.Type, truth.Difficulty, truth.Scenario
			// A production case's kinds may count as others, and a family stands for its kinds.
			c.faultKinds = append(strings.Split(truth.Scenario, "+"), truth.Family)
			for _, root := range truth.RootCauses {
				c.faultKinds = append(c.faultKinds, root.Kind)
			}
		}
		all[i] = c
	}
	return all, nil
}

// record returns what the results folder keeps of a case.
func (s *selection) record(e dataset.Entry) (schema.CaseRecord, error) {
	c, err := s.data.Case(e.ID)
	return schema.CaseRecord{ID: e.ID, Digest: e.Digest, Page: c.Page, Topology: c.Topology, Truth: s.truths[e.ID]}, err
}

func (s *selection) records(yield func(schema.CaseRecord, error) bool) {
	for _, e := range s.entries {
		if !yield(s.record(e)) {
			return
		}
	}
}

// failedCases returns the digests of the cases that went wrong in the run that
// --only-failed names: for the agents of this run if it has them, else for any.
func (c *chooser) failedCases() (map[string]bool, error) {
	if c.OnlyFailed == "" {
		return nil, nil
	}
	earlier, err := results.Load([]string{c.OnlyFailed}, false)
	if err != nil {
		return nil, fmt.Errorf("--only-failed: %w", err)
	}
	scores, err := metrics.Score(earlier)
	if err != nil {
		return nil, fmt.Errorf("--only-failed: %w", err)
	}
	ours := c.players.has
	shared := slices.ContainsFunc(earlier.Agents, func(a schema.AgentRecord) bool { return ours(a.Name) })
	failed := map[string]bool{}
	for i, t := range earlier.Trials {
		if verdict := scores.Trial(i); verdict.Scored && !verdict.Right && (!shared || ours(t.Agent)) {
			failed[t.Digest] = true
		}
	}
	if len(failed) == 0 {
		return nil, fmt.Errorf("--only-failed: no case failed in %s, so there is nothing to run", c.OnlyFailed)
	}
	return failed, nil
}
