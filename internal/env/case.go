package env

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rcabench/rcabench/internal/disguise"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/run/witness"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// A loaded case has its bundle for a diagnosis, or is live for a remediation. Once it
// is staged it is read-only, and any number of rollouts share it.
type loaded struct {
	bundle     *schema.Bundle
	live       *episode.Case
	truth      *schema.Truth
	digest     string
	faultKinds []string
	// frozen is how far the bundle was degraded before it was stored.
	frozen schema.Condition
	// repeat picks the disguise.
	repeat int

	// stage sets the rest.
	key     schema.TrialKey
	options episode.Options
	brief   *witness.Brief
	// fixes is set only if fixes are paid for, since trying one simulates the case.
	fixes *episode.FixTester
	memo  *memo
	// openings holds the first observation, by the rounds that it states.
	openings sync.Map
}

// stage degrades and disguises the case as a run does.
func (c *loaded) stage(mode schema.Mode, condition schema.Condition) error {
	var clean schema.Condition
	if c.frozen != clean && condition != clean && condition != c.frozen {
		return fmt.Errorf("%w: the dataset was degraded when it was generated, and takes no more noise", ErrBadSpec)
	}
	condition = cmp.Or(condition, c.frozen)
	c.key = schema.TrialKey{Mode: mode, Digest: c.digest, Condition: condition, Repeat: c.repeat}
	d := disguise.Of(c.digest, condition, c.repeat)
	c.options.Shift = time.Duration(d.ShiftSeconds()) * time.Second
	if mode != schema.Diagnose {
		if condition != clean {
			c.options.Degrade = func(b *schema.Bundle) *schema.Bundle { return noise.Apply(b, c.digest, condition) }
		}
		return nil
	}
	if condition != c.frozen {
		c.bundle = noise.Apply(c.bundle, c.digest, condition)
	}
	c.brief = witness.NewBrief(c.bundle, c.truth)
	c.bundle = d.Apply(c.bundle)
	c.memo = newMemo(c.bundle, bytesOf(&c.bundle.Telemetry, c.bundle.Format))
	return nil
}

func (c *loaded) opening(rounds int) *schema.Observation {
	observe := func() *schema.Observation {
		return new(query.Observe(c.bundle, schema.Interactive, c.faultKinds, rounds))
	}
	get, _ := c.openings.LoadOrStore(rounds, sync.OnceValue(observe))
	return get.(func() *schema.Observation)()
}

// score returns the reward of a trial, and all its scores.
func (c *loaded) score(t schema.Trial, spec Spec) (reward float64, all map[string]float64, err error) {
	var frozen schema.Case
	if c.live != nil {
		frozen = c.live.Frozen()
	} else {
		frozen = c.bundle.Case
	}
	t.TrialKey = c.key
	t.Repeat = 0
	scores, err := metrics.Score(&schema.Results{
		HopRange:   spec.hopRange,
		Agents:     []schema.AgentRecord{{Observation: schema.Interactive, MaxRounds: *spec.MaxRounds, Guard: spec.Guard}},
		Cases:      []schema.CaseRecord{{Digest: c.digest, Page: frozen.Page, Topology: frozen.Topology, Truth: c.truth}},
		Conditions: []schema.Condition{t.Condition},
		Repeats:    1,
		Trials:     []schema.Trial{t},
	})
	if err != nil {
		return 0, nil, err
	}
	reward, all, scored := Reward(scores, 0, spec.Reward)
	if !scored {
		return 0, nil, errors.New("the trial has no score")
	}
	if c.fixes == nil {
		delete(all, fixWorks) // It was not tried.
	}
	return reward, all, nil
}

// Reward returns what trial i earns by the named metric, and every score that it has.
// With no name it earns a report's headline or an episode's reward, as it does on a page
// with no fault, where most metrics do not apply. Elsewhere a metric without a value pays
// 0, or it would pay to leave out what that metric judges.
func Reward(scores *metrics.Scores, i int, metric string) (reward float64, all map[string]float64, scored bool) {
	all = map[string]float64{}
	for _, m := range metrics.All() {
		// Time alone would differ between two rollouts that do the same.
		if value, has := scores.Trial(i).Value(m); has && m.Name != "seconds" {
			all[m.Name] = value
		}
	}
	usual := scores.Headline().Name
	if scores.Mode() != schema.Diagnose {
		usual = "reward"
	}
	reward, scored = all[usual]
	if metric == "" {
		return reward, all, scored
	}
	asked, _ := metrics.Lookup(metric) // it has been checked
	value, applies := all[asked.Name]
	if applies || len(scores.Trial(i).Case.Truth.RootCauses) > 0 {
		reward = value
	}
	return reward, all, scored
}

// What a row or a node takes in memory with its strings, measured on generated cases.
const (
	spanBytes      = 352
	logBytes       = 256
	attributeBytes = 64
	seriesBytes    = 256
	pointBytes     = 16
	liveNodeBytes  = 128 << 10
)

// bytes estimates the memory that the case holds.
func (c *loaded) bytes() int64 {
	if c.live != nil {
		frozen := c.live.Frozen()
		return int64(len(frozen.Topology.Nodes))*liveNodeBytes + bytesOf(c.live.Recorded(), frozen.Format)
	}
	// Its memo may take as much again.
	n := 2 * bytesOf(&c.bundle.Telemetry, c.bundle.Format)
	if c.fixes != nil {
		n += int64(len(c.bundle.Topology.Nodes)) * liveNodeBytes
	}
	return n
}

func bytesOf(t *schema.Telemetry, format int) int64 {
	n := len(t.Traces) * spanBytes
	for _, span := range t.Traces {
		n += len(span.Attributes) * attributeBytes
	}
	for _, line := range t.Logs {
		n += logBytes + len(line.Message) + len(line.Attributes.String())
	}
	for _, table := range schema.Tables(format) {
		if table.Series == nil {
			continue
		}
		for _, series := range *table.Series(t) {
			n += seriesBytes + len(series.Times)*pointBytes
		}
	}
	return int64(n)
}
