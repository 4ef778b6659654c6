package transport

import (
	"context"
	"encoding/json"

	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/schema"
)

// maxStepAction is how much of an action a step keeps. A model's holds its thoughts.
const maxStepAction = 4 << 10

// An Episode is a running system that an agent acts on.
type Episode interface {
	State() schema.State
	// Act returns an error only after the episode is done.
	Act(action any) (reward float64, err error)
}

// Controls are the [Task] of playing an episode, and its adapter.Controls. The episode
// counts the steps itself. The agent learns no reward, so every transport shows it the same.
type Controls struct {
	Recorder
	episode Episode
	// briefing is the text of the first state, which alone holds the rules.
	briefing string
}

// NewControls passes an agent's actions to e, which has not begun.
func NewControls(e Episode) *Controls {
	return &Controls{episode: e, briefing: e.State().Text()}
}

// State is that of the episode as it stands.
func (c *Controls) State() schema.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.episode.State()
}

// Act implements adapter.Controls.
func (c *Controls) Act(ctx context.Context, action any) (schema.State, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return schema.State{}, ctx.Err()
	case c.finished:
		return schema.State{}, errTrialOver
	}
	_, over := c.episode.Act(action)
	state := c.episode.State()
	if over == nil {
		request, err := json.Marshal(action)
		if err != nil || len(request) > maxStepAction {
			request, _ = json.Marshal(clip(string(request), maxStepAction))
		}
		c.addStep(schema.Step{Request: request, Reply: clip(state.Text(), maxStepReply)})
	}
	return state, nil
}

// Text implements [Task].
func (c *Controls) Text() string {
	latest := c.State().Text()
	if latest == c.briefing {
		return c.briefing
	}
	return c.briefing + "\n# Latest result\n" + latest
}

func (*Controls) words() (request, last string) { return protocol.Action, protocol.End }

func (c *Controls) open(m *protocol.Message) { m.State = new(c.State()) }

func (c *Controls) reply(ctx context.Context, request protocol.Message) (protocol.Message, error) {
	state, err := c.Act(ctx, request.Action)
	return protocol.Message{Type: protocol.Reply, State: &state}, err
}

func (*Controls) conclude(protocol.Message) (schema.Diagnosis, error) { return schema.Diagnosis{}, nil }

func (c *Controls) replyInText(ctx context.Context, arguments json.RawMessage) (string, bool, error) {
	state, err := c.Act(ctx, arguments)
	return state.Text(), state.Done(), err
}

func (c *Controls) call(ctx context.Context, a Local) (schema.Diagnosis, error) {
	return schema.Diagnosis{}, a.Player.Play(ctx, c.State(), c)
}
