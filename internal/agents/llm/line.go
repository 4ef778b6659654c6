package llm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/schema"
)

// A line is the way to the model for one trial or episode.
type line struct {
	*Agent
	onUsage func(schema.Usage)
	began   time.Time
	// squeeze counts the times that the prompt overflowed, and was shortened.
	squeeze    int
	lastPrompt chat.PromptSize
	transcript strings.Builder
}

func (a *Agent) newLine(onUsage func(schema.Usage)) *line {
	return &line{Agent: a, onUsage: onUsage, began: time.Now()}
}

// complete asks the model. It builds the request again after each overflow.
func (l *line) complete(ctx context.Context, build func() chat.Request) (chat.Reply, error) {
	for {
		request := build()
		request.OnUsage = l.onUsage
		reply, err := l.send(ctx, request)
		if err == nil && l.wasCut(ctx, request, reply.Prompt) {
			err = l.cutPrompt(reply.Prompt)
		}
		if errors.Is(err, chat.ErrOverflow) && l.squeeze < maxSqueeze {
			l.squeeze++
			l.note("The prompt overflowed the model's context or its rate limit, and was shortened.")
			continue
		}
		if err == nil {
			l.lastPrompt = reply.Prompt
			l.record(reply)
		}
		return reply, err
	}
}

// send takes an endpoint that is silent for most of the trial's time to have failed.
// If the model has spent most of that time on replies, running out is its own doing.
func (l *line) send(ctx context.Context, request chat.Request) (chat.Reply, error) {
	deadline, limited := ctx.Deadline()
	left := time.Until(deadline)
	if !limited || left < time.Since(l.began) {
		return l.client.Complete(ctx, request)
	}
	// The harness stops listening at the deadline, so this has to be said before it.
	patience := left - min(left/5, time.Second)
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := l.client.Complete(waiting, request)
	if errors.Is(err, context.DeadlineExceeded) {
		message := fmt.Sprintf("the endpoint did not answer one request in %s, which is most of the trial's time limit", patience.Round(time.Millisecond))
		return reply, &adapter.ProviderError{Message: message}
	}
	return reply, err
}

// wasCut settles a doubtful count with a longer prompt: if that counts for no more, the
// context is full. The model may have answered, so there may be no next prompt to tell.
func (l *line) wasCut(ctx context.Context, request chat.Request, size chat.PromptSize) bool {
	if size.WasCut(l.lastPrompt) {
		return true
	}
	if !size.MayBeCut() {
		return false
	}
	longer, err := l.send(ctx, request.Padded())
	return err == nil && longer.Prompt.WasCut(size)
}

// cutPrompt stops the run by default: the score would be that of a model that never
// saw the incident.
func (l *line) cutPrompt(size chat.PromptSize) error {
	what := fmt.Sprintf("the server cut the prompt without saying so: it read %d tokens of %d bytes", size.Tokens, size.Bytes)
	if l.shortensCutPrompts {
		return fmt.Errorf("%w: %s", chat.ErrOverflow, what)
	}
	advice := " (give it a larger context, as with OLLAMA_CONTEXT_LENGTH=32768 for Ollama, or set the option cut_prompt to shorten)"
	return &adapter.ProviderError{Message: what + advice, Fatal: true}
}

func (l *line) note(format string, args ...any) {
	fmt.Fprintf(&l.transcript, "[harness] %s\n", fmt.Sprintf(format, args...))
}

func (l *line) record(reply chat.Reply) {
	if len(reply.Refused) > 0 && !strings.Contains(l.transcript.String(), notSent) {
		l.note("%s %s.", notSent, strings.Join(reply.Refused, ", "))
	}
	if reply.LoweredOutput > 0 {
		l.note("max_tokens was lowered to %d to leave the prompt room.", reply.LoweredOutput)
	}
	if reply.Content != "" {
		fmt.Fprintf(&l.transcript, "[model] %s\n", shorten(reply.Content, 4000))
	}
	for _, call := range reply.ToolCalls {
		fmt.Fprintf(&l.transcript, "[model] %s %s\n", call.Function.Name, shorten(call.Function.Arguments, 4000))
	}
}

const notSent = "Not sent, since the model refuses it:"
