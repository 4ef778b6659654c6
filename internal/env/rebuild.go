package env

import (
	"errors"
	"slices"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

// ErrCaseGone says that a trial's case is neither in the dataset nor can be simulated.
var ErrCaseGone = errors.New("the case is not at hand")

// An Archive shows again how past trials began. It is fastest when those of one case
// follow each other, and is not safe for concurrent use.
type Archive struct {
	// Data may be nil, since a simulated case is made again from its truth.
	Data *dataset.Dataset

	latest *loaded
}

// Opening returns the text that the agent was first shown in a trial.
func (a *Archive) Opening(c *schema.CaseRecord, key schema.TrialKey, agent schema.AgentRecord) (string, error) {
	if a.latest == nil || a.latest.digest != c.Digest {
		found, err := a.load(c, key.Mode)
		if err != nil {
			return "", err
		}
		a.latest = found
	}
	l := a.latest
	staged := &loaded{
		bundle: l.bundle, live: l.live, truth: l.truth, digest: l.digest,
		faultKinds: l.faultKinds, frozen: l.frozen, repeat: key.Repeat,
	}
	if err := staged.stage(key.Mode, key.Condition); err != nil {
		return "", err
	}
	if key.Mode == schema.Diagnose {
		return staged.opening(agent.MaxRounds).Text, nil
	}
	staged.options.Guard = agent.Guard
	e, err := staged.live.Start(key.Mode, staged.options)
	if err != nil {
		return "", err
	}
	return e.State().Text(), nil
}

func (a *Archive) load(c *schema.CaseRecord, mode schema.Mode) (*loaded, error) {
	if a.Data != nil {
		if i := slices.IndexFunc(a.Data.Cases, func(e dataset.Entry) bool { return e.Digest == c.Digest }); i >= 0 {
			return fromDataset(a.Data, a.Data.Cases[i], mode)
		}
	}
	if c.Truth == nil || c.Truth.Recipe == nil {
		return nil, ErrCaseGone
	}
	in, err := production.Replay(c.Truth.Recipe)
	if err != nil {
		return nil, errors.Join(ErrCaseGone, err)
	}
	r := suite.Recipe{}
	if c.Truth.Family != "" {
		r.Suite = suite.Production
	}
	builtIn, err := suite.New(r)
	if err != nil {
		return nil, err
	}
	again := fromIncident(in, mode, builtIn.FaultKinds())
	isOwnKind := func(cause schema.RootCause) bool { return !slices.Contains(again.faultKinds, cause.Kind) }
	if again.digest != c.Digest || slices.ContainsFunc(c.Truth.RootCauses, isOwnKind) {
		return nil, ErrCaseGone
	}
	return again, nil
}
