package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	// What an agent may send: in one message, and in one trial. The second limit
	// also holds for what it prints.
	maxMessage  = 16 << 20
	maxOutput   = 64 << 20
	maxMessages = 10_000
	// maxError is how much of an agent's error message is kept.
	maxError = 4 << 10
	// startLimit allows for an agent that loads a model or is compiled first.
	startLimit = 5 * time.Minute
)

var errLongMessage = fmt.Errorf("the agent sent a message past the limit of %d MB", maxMessage>>20)

// A line carries the protocol to one agent.
type line interface {
	// send passes the turn to the agent.
	send(ctx context.Context, message []byte) error
	// receive returns what the agent sends next, not yet checked to be JSON.
	receive(ctx context.Context) ([]byte, error)
}

func send(ctx context.Context, l line, m protocol.Message) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return l.send(ctx, append(data, '\n'))
}

// A received message has its usage as the agent wrote it.
type received struct {
	protocol.Message
	Usage json.RawMessage `json:"usage"`
}

func decode(data []byte) (received, error) {
	var m received
	if err := json.Unmarshal(text.NullForNaN(data), &m); err != nil || m.Type == "" {
		why := `it has no "type"`
		if err != nil {
			why = explain(err).Error()
		}
		return m, fmt.Errorf("the agent sent %q, which is not a protocol message: %s (print anything else to stderr)", head(string(data), 200), why)
	}
	return m, nil
}

// shakeHands opens the conversation.
func shakeHands(ctx context.Context, l line, spec Spec) (Info, error) {
	if spec.Debug == nil {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, startLimit)
		defer cancel()
	}
	var data []byte
	err := send(ctx, l, protocol.Message{Type: protocol.Hello, Protocol: protocol.Version, Mode: spec.mode(), Settings: spec.settings()})
	if err == nil {
		data, err = l.receive(ctx)
	}
	if ctx.Err() != nil {
		return Info{}, fmt.Errorf("no answer to %q in %v (does it flush its output?)", protocol.Hello, startLimit)
	} else if err != nil {
		return Info{}, err
	}
	m, err := decode(data)
	switch {
	case err != nil:
	case m.Type == protocol.Error:
		err = errors.New(clip(m.Message.Message, maxError))
	case m.Type != protocol.Ready:
		err = fmt.Errorf("it answered %q with %.50q (want %q)", protocol.Hello, m.Type, protocol.Ready)
	case m.Protocol != protocol.Version:
		err = fmt.Errorf("it speaks protocol %d, and this rcabench speaks %d", m.Protocol, protocol.Version)
	case cmp.Or(m.Mode, schema.Diagnose) != spec.mode():
		err = fmt.Errorf("it serves the mode %.50q (want %q)", cmp.Or(m.Mode, schema.Diagnose), spec.mode())
	case m.ObservationMode != "" && m.ObservationMode != schema.Interactive && m.ObservationMode != schema.Full:
		err = fmt.Errorf("unknown observation_mode %.50q (want %s or %s)", m.ObservationMode, schema.Interactive, schema.Full)
	}
	return Info{Observation: m.ObservationMode, Files: m.Files}, err
}

// A conversation is one trial over a line.
type conversation struct {
	line line
	task Task
	id   string
	// previous is the id of the trial before it on the same line, if there was one.
	previous string
	// heardPrevious is set once a message of that trial has come in this one.
	heardPrevious bool
	// messages and size count what the agent has sent.
	messages, size int
	// reads are the files that the agent says it has read.
	reads []string
}

func newConversation(l line, task Task) *conversation {
	return &conversation{line: l, task: task, id: rand.Text()}
}

// run returns at the agent's answer.
func (c *conversation) run(ctx context.Context, spec Spec) (schema.Diagnosis, error) {
	opening := protocol.Message{
		Type: protocol.Trial, Trial: c.id, Protocol: protocol.Version, Mode: spec.mode(), Settings: spec.settings(),
	}
	c.task.open(&opening)
	request, last := c.task.words()
	err := send(ctx, c.line, opening)
	for err == nil {
		var m received
		m, err = c.receive(ctx)
		switch {
		case err != nil:
		case m.Trial != "" && m.Trial == c.previous:
			c.heardPrevious = true
		// Without the id, one answer too many would shift every later answer to the wrong case.
		case m.Trial != c.id && (m.Trial != "" || m.Type == last):
			err = fmt.Errorf(`the agent's %.50q does not repeat the "trial" of the message that opened this trial`, m.Type)
		case m.Type == last:
			return c.task.conclude(m.Message)
		case m.Type == request:
			err = c.serve(ctx, m.Message)
		default:
			err = notice(m, c.task)
		}
	}
	return schema.Diagnosis{}, cmp.Or(ctx.Err(), err)
}

func (c *conversation) receive(ctx context.Context) (received, error) {
	data, err := c.line.receive(ctx)
	if err != nil {
		return received{}, err
	}
	c.messages++
	c.size += len(data)
	if c.size > maxOutput || c.messages > maxMessages {
		return received{}, fmt.Errorf("the agent flooded its output: the limit is %d messages and %d MB in a trial", maxMessages, maxOutput>>20)
	}
	m, err := decode(data)
	c.reads = append(c.reads, m.Files...)
	return m, err
}

func (c *conversation) serve(ctx context.Context, request protocol.Message) error {
	reply, err := c.task.reply(ctx, request)
	if err != nil {
		return err
	}
	reply.Trial = c.id
	return send(ctx, c.line, reply)
}

// notice takes a message that gets no reply. Its error ends the trial.
func notice(m received, task Task) error {
	message := cmp.Or(clip(m.Message.Message, maxError), "the agent reported an error, with no message")
	switch {
	case m.Type == protocol.Usage && m.Usage == nil:
		return errors.New(`the agent's usage message lacks "usage": {"input_tokens": N, "output_tokens": N}`)
	case m.Type == protocol.Usage:
		usage, err := readUsage(m.Usage)
		if err != nil {
			task.Record().loseUsage(err)
		} else {
			task.Record().ReportUsage(usage)
		}
		return nil
	case m.Type != protocol.Error:
		request, last := task.words()
		return fmt.Errorf("the agent sent a message of type %.50q (want %s, usage, %s or error)", m.Type, request, last)
	case m.Kind == protocol.Provider, m.Kind == protocol.ProviderFatal:
		return &adapter.ProviderError{Message: message, Fatal: m.Kind == protocol.ProviderFatal}
	case m.Kind == protocol.CannotStart:
		return &StartError{Err: errors.New("cannot start the agent: " + message)}
	}
	return errors.New(message)
}
