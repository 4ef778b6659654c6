package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/protocol"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// An Investigation is the [Task] of finding the root cause of a frozen case.
type Investigation struct {
	*Budget
	Observation schema.Observation
}

// Text implements [Task].
func (i Investigation) Text() string { return i.Observation.Text }

func (Investigation) words() (request, last string) { return protocol.Supplement, protocol.Diagnosis }

func (i Investigation) open(m *protocol.Message) {
	m.Observation, m.TraceSummary = &i.Observation, summarise(i.Observation.Traces)
}

func (i Investigation) reply(ctx context.Context, request protocol.Message) (protocol.Message, error) {
	reply, err := i.spend(ctx, readRequest(request.Queries))
	if errors.Is(err, adapter.ErrNoRounds) {
		return protocol.Message{Type: protocol.NoRounds, Message: err.Error()}, nil
	}
	return protocol.Message{Type: protocol.Reply, Reply: &reply, TraceSummary: summarise(spansOf(reply))}, err
}

func (Investigation) conclude(last protocol.Message) (schema.Diagnosis, error) {
	return ReadAnswer(last.Diagnosis)
}

func (i Investigation) replyInText(ctx context.Context, arguments json.RawMessage) (string, bool, error) {
	var wrapped struct{ Queries json.RawMessage }
	if json.Unmarshal(arguments, &wrapped) == nil && wrapped.Queries != nil {
		arguments = wrapped.Queries
	}
	reply, err := i.spend(ctx, readRequest(arguments))
	if errors.Is(err, adapter.ErrNoRounds) {
		err = fmt.Errorf("%w, with submit_diagnosis", err)
	}
	return fmt.Sprintf("%s\n\nThis is reply %s. Rounds left: %d", replyText(reply), reply.ID, reply.RoundsLeft), false, err
}

func (i Investigation) call(ctx context.Context, a Local) (schema.Diagnosis, error) {
	answer, err := a.Agent.Diagnose(ctx, i.Observation, i.Budget)
	if errors.Is(err, adapter.ErrNoRounds) {
		return schema.Diagnosis{TimedOut: true}, nil
	}
	if err != nil {
		return schema.Diagnosis{}, err
	}
	return checkAnswer(answer)
}

// spansOf returns each span once, though two queries can return one trace.
func spansOf(reply schema.Reply) []schema.Span {
	var spans []schema.Span
	seen := map[[2]string]bool{}
	for _, result := range reply.Results {
		for _, span := range result.Traces {
			key := [2]string{span.TraceID, span.SpanID}
			if !seen[key] {
				seen[key] = true
				spans = append(spans, span)
			}
		}
	}
	return spans
}

func summarise(spans []schema.Span) string {
	if len(spans) == 0 {
		return ""
	}
	return query.TraceSummary(spans)
}
