package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rcabench/rcabench/internal/disguise"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// episodes is a mode in which the agent acts on a running system.
type episodes struct{ name schema.Mode }

func (episodes) narrow(r suite.Recipe) (suite.Recipe, error) { return r, nil }

func (m episodes) admit(truth *schema.Truth) error {
	err := episode.Playable(m.name, truth)
	if errors.Is(err, episode.ErrNoTriage) {
		return leftOut{episode.ErrNoTriage}
	}
	return err
}

func (episodes) describe(a config.Agent, r *schema.AgentRecord) string {
	r.Observation, r.Guard = schema.Interactive, a.Guard
	return r.Adapter
}

func (m episodes) stage(c stagedCase) stage {
	revive := func() (*episode.Case, error) { return episode.Revive(c.truth) }
	return liveStage{stagedCase: c, mode: m.name, running: sync.OnceValues(revive)}
}

// triaging generates only the fault kinds that have a triage.
type triaging struct{ episodes }

func (triaging) narrow(r suite.Recipe) (suite.Recipe, error) {
	if len(r.Kinds)+len(r.Scenarios) > 0 {
		return r, nil
	}
	c, err := scenario.ReadCatalogue(r.Catalogue)
	if err != nil {
		return r, err
	}
	r.Kinds = episode.TriageKinds(c)
	return r, nil
}

// A liveStage simulates its case once.
type liveStage struct {
	stagedCase
	mode    schema.Mode
	running func() (*episode.Case, error)
}

func (s liveStage) scene(c schema.Condition, repeat int) (scene, error) {
	running, err := s.running()
	if err != nil {
		return nil, fmt.Errorf("case %s: %w", s.ID, err)
	}
	scene := liveScene{Case: running, mode: s.mode}
	scene.options.Shift = time.Duration(disguise.Of(s.Digest, c, repeat).ShiftSeconds()) * time.Second
	if c != clean {
		scene.options.Degrade = func(b *schema.Bundle) *schema.Bundle { return noise.Apply(b, s.Digest, c) }
	}
	return scene, nil
}

type liveScene struct {
	*episode.Case
	mode    schema.Mode
	options episode.Options
}

func (s liveScene) topology() schema.Topology { return s.Frozen().Topology }

func (s liveScene) play(ctx context.Context, at *sitting) error {
	s.options.Guard = at.record.Guard
	e, err := s.Start(s.mode, s.options)
	best := solution{truth: s.Truth()}
	if err == nil && at.record.Ceiling {
		best.script, err = s.Script(s.mode)
	}
	if err != nil {
		return &transport.StartError{Err: err}
	}
	_, err = at.attend(ctx, transport.NewControls(e), "action", best)
	done := e.State().Done()

	t := &at.trial
	t.ShiftSeconds, t.Episode = int64(s.options.Shift/time.Second), new(e.Finish())
	if blamed := e.Trajectory().RootCause; blamed != "" {
		t.Answer = &schema.Diagnosis{RootCause: blamed}
	}
	switch {
	case cannotStart(err):
		return err
	case done:
		// What an agent does after the end changes nothing.
		return nil
	case err == nil:
		return gaveUp("the agent stopped before the episode was over")
	}
	return err
}
