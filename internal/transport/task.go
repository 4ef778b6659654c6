package transport

import (
	"context"
	"encoding/json"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/schema"
)

// A Task is what one trial sets an agent: an [Investigation] or an episode's
// [Controls]. It knows what to say on each sort of line, so no Agent asks which it is.
type Task interface {
	// Record returns the record of the trial.
	Record() *Recorder
	// Finish refuses any later request, and fills in what t's agent spent.
	Finish(t *schema.Trial)
	// Text is what the agent knows without asking, condensed for a prompt.
	Text() string

	// words returns the types of the messages with which an agent asks, and ends its trial.
	words() (request, last string)
	// open adds the task to the message that opens its trial.
	open(m *protocol.Message)
	// reply answers a request in the protocol. Its error ends the trial.
	reply(ctx context.Context, request protocol.Message) (protocol.Message, error)
	// conclude reads the agent's last message.
	conclude(last protocol.Message) (schema.Diagnosis, error)
	// replyInText answers the arguments of a tool, and reports whether the task is over.
	replyInText(ctx context.Context, arguments json.RawMessage) (text string, over bool, err error)
	// call sets the task to an agent in this process.
	call(ctx context.Context, a Local) (schema.Diagnosis, error)
}

// A Local is an agent in this process. It needs only the field that its tasks use.
type Local struct {
	Agent  adapter.Agent
	Player adapter.Player
}
