package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rcabench/rcabench/internal/disguise"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/replay"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/witness"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// diagnosing is the mode that asks for the root cause of a frozen case.
type diagnosing struct{}

func (diagnosing) narrow(r suite.Recipe) (suite.Recipe, error) { return r, nil }

func (diagnosing) admit(*schema.Truth) error { return nil }

func (diagnosing) describe(a config.Agent, r *schema.AgentRecord) string {
	r.MaxRounds = a.Rounds()
	return fmt.Sprintf("%s (%s, %d rounds)", r.Adapter, r.Observation, r.MaxRounds)
}

func (diagnosing) stage(c stagedCase) stage {
	s := &frozenStage{stagedCase: c, degraded: map[schema.Condition]func() (frozenScene, error){}}
	s.stored = sync.OnceValues(s.read)
	return s
}

// A frozenStage reads its bundle once, and degrades it once for each condition.
type frozenStage struct {
	stagedCase
	stored func() (frozenScene, error)

	mu sync.Mutex
	// degraded holds the latest two conditions. They are played in turn, and a sweep
	// must not keep a copy of the bundle for each.
	degraded map[schema.Condition]func() (frozenScene, error)
	latest   []schema.Condition
}

func (s *frozenStage) scene(c schema.Condition, repeat int) (scene, error) {
	scene, err := s.under(c)()
	if err != nil {
		return nil, err
	}
	d := disguise.Of(s.Digest, c, repeat)
	scene.shiftSeconds = d.ShiftSeconds()
	// A stage's only scene is asked for once, so it can have the cached bundle itself.
	if len(s.conditions) == 1 && s.repeats == 1 {
		d.ApplyInPlace(scene.bundle)
	} else {
		scene.bundle = d.Apply(scene.bundle)
	}
	return scene, nil
}

func (s *frozenStage) under(c schema.Condition) func() (frozenScene, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.degraded[c] == nil {
		s.degraded[c] = sync.OnceValues(func() (frozenScene, error) { return s.degrade(c) })
		s.latest = append(s.latest, c)
	}
	if len(s.latest) > 2 {
		delete(s.degraded, s.latest[0])
		s.latest = s.latest[1:]
	}
	return s.degraded[c]
}

func (s *frozenStage) read() (frozenScene, error) {
	bundle, err := s.data.Bundle(s.ID, s.tables()...)
	return frozenScene{bundle: bundle, truth: s.truth, faultKinds: s.data.Info.FaultKinds, fixes: episode.NewFixTester(s.truth)}, err
}

// tables names those that the trials need, or none if they need all. Telling whether
// noise took the evidence needs all.
func (s *frozenStage) tables() []schema.Signal {
	degraded := slices.ContainsFunc(s.conditions, func(c schema.Condition) bool { return c != clean })
	hasEvidence := s.truth != nil && len(s.truth.Evidence) > 0
	if !s.metricsOnly || degraded && hasEvidence {
		return nil
	}
	return []schema.Signal{schema.Metrics}
}

func (s *frozenStage) degrade(c schema.Condition) (frozenScene, error) {
	scene, err := s.stored()
	if err != nil {
		return scene, err
	}
	if c != s.data.Info.Frozen {
		scene.bundle = noise.Apply(scene.bundle, s.Digest, c)
	}
	if scene.truth != nil && !s.metricsOnly {
		scene.brief = witness.NewBrief(scene.bundle, scene.truth)
	}
	if scene.truth != nil && c != clean {
		scene.evidenceLost = query.EvidenceLost(scene.bundle, scene.truth)
	}
	return scene, nil
}

type frozenScene struct {
	bundle       *schema.Bundle
	truth        *schema.Truth
	faultKinds   []string
	shiftSeconds int64
	evidenceLost bool
	// brief is set if there is a truth, and all the tables were read.
	brief *witness.Brief
	fixes *episode.FixTester
}

func (s frozenScene) topology() schema.Topology { return s.bundle.Topology }

func (s frozenScene) play(ctx context.Context, at *sitting) error {
	t, bundle := &at.trial, s.bundle
	t.ShiftSeconds, t.EvidenceLost = s.shiftSeconds, s.evidenceLost
	if at.endpoint != nil {
		var shift int64
		bundle, shift = replay.EndAt(bundle, time.Now())
		t.ShiftSeconds += shift
	}
	task := transport.Investigation{
		Budget:      transport.NewBudget(bundle, at.record.MaxRounds),
		Observation: query.Observe(bundle, at.record.Observation, s.faultKinds, at.record.MaxRounds),
	}
	w := s.watch(task, bundle, t.ShiftSeconds)
	request := "supplement"
	if at.endpoint != nil {
		request = "request"
		at.endpoint.Announce(&task.Observation)
		stop := at.endpoint.Open(bundle, transport.NewMeter(task.Budget))
		defer stop()
	}
	answer, err := at.attend(ctx, task, request, solution{truth: s.truth})
	if w != nil {
		t.Grounds = w.Grounds(answer.Evidence)
	}
	if err != nil {
		return err
	}
	t.Answer = &answer
	if err := checkAnswered(answer); err != nil {
		return err
	}
	t.Fix = s.fixes.Test(answer.Fix)
	return nil
}

// watch returns nil if there is no truth, or the agent is shown everything at once.
func (s frozenScene) watch(task transport.Investigation, shown *schema.Bundle, shiftSeconds int64) *witness.Witness {
	if s.brief == nil || task.Observation.Mode == schema.Full {
		return nil
	}
	w := s.brief.Watch(&shown.Case, time.Duration(shiftSeconds)*time.Second)
	w.Note(schema.ReplyID(0), []schema.Result{{Telemetry: task.Observation.Telemetry}})
	task.OnReply = w.Note
	return w
}

// checkAnswered returns a gaveUp unless the answer commits to something.
func checkAnswered(a schema.Diagnosis) error {
	if a.TimedOut || a.RootCause == "" && !a.NoFault {
		return gaveUp("the agent gave up")
	}
	return nil
}
