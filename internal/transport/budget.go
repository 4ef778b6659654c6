package transport

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// maxAsks is how many queries of one request get a result each. Those past
// schema.MaxQueries are refused, but an agent that batches a model's tool
// calls needs a result for every call.
const maxAsks = 64

// A Budget is the adapter.Session of one trial. It answers queries from a bundle
// until its rounds are spent.
type Budget struct {
	Recorder
	// Answer may be replaced before the trial by what gives the same results sooner.
	Answer func(schema.Query) schema.Result
	// OnReply, if set before the trial, is told of each reply as it is served. It must
	// not call back.
	OnReply func(id string, results []schema.Result)

	bundle    *schema.Bundle
	maxRounds int

	rounds      int
	rows        int
	outOfRounds bool
	replay      schema.ReplayUse
}

// NewBudget serves at most maxRounds supplements from b.
func NewBudget(b *schema.Bundle, maxRounds int) *Budget {
	answer := func(q schema.Query) schema.Result { return query.Answer(b, q) }
	return &Budget{Answer: answer, bundle: b, maxRounds: maxRounds}
}

// takeRound needs the lock.
func (b *Budget) takeRound() error {
	switch {
	case b.finished:
		return errTrialOver
	case b.rounds >= b.maxRounds:
		b.outOfRounds = true
		return adapter.ErrNoRounds
	}
	b.rounds++
	return nil
}

// An ask is a query or, with err set, something that could not be read as one.
type ask struct {
	query   schema.Query
	written string
	err     error
}

// Supplement implements adapter.Session.
func (b *Budget) Supplement(ctx context.Context, queries ...schema.Query) (schema.Reply, error) {
	asks := make([]ask, len(queries))
	for i, q := range queries {
		asks[i].query = q
	}
	return b.spend(ctx, asks)
}

func (b *Budget) spend(ctx context.Context, asks []ask) (schema.Reply, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return schema.Reply{}, err
	}
	if err := b.takeRound(); err != nil {
		return schema.Reply{}, err
	}
	if len(asks) == 0 || len(asks) > maxAsks {
		asks = []ask{{err: fmt.Errorf("a supplement takes 1 to %d queries", schema.MaxQueries)}}
	}

	reply := schema.Reply{RoundsLeft: b.maxRounds - b.rounds}
	var request []string
	for i, a := range asks {
		if i >= schema.MaxQueries {
			a.err = fmt.Errorf("not run: a round takes at most %d queries, so ask for this in another", schema.MaxQueries)
		}
		var r schema.Result
		if a.err != nil {
			message := text.Line(a.err.Error())
			r = schema.Result{Query: a.query, Error: message, Text: "error: " + message + "\n"}
		} else {
			r = b.Answer(a.query)
		}
		b.rows += query.Rows(r)
		reply.Results = append(reply.Results, r)
		request = append(request, a.record())
	}
	reply.ID = b.addReply(reply.Results, schema.Step{
		Request: json.RawMessage("[" + strings.Join(request, ",") + "]"),
		Reply:   clip(replyText(reply), maxStepReply),
	})
	return reply, nil
}

// addReply records a step, and returns the id of its reply. It needs the lock.
func (b *Budget) addReply(results []schema.Result, step schema.Step) string {
	b.addStep(step)
	id := schema.ReplyID(len(b.steps))
	if b.OnReply != nil {
		b.OnReply(id, results)
	}
	return id
}

// record gives the query as JSON, or as a JSON string if it is unreadable or long.
func (a ask) record() string {
	written := a.written
	if written == "" {
		data, err := json.Marshal(a.query)
		if err == nil && len(data) <= maxStepQuery {
			return string(data)
		}
		written = string(data)
	}
	data, _ := json.Marshal(clip(written, maxStepQuery))
	return string(data)
}

func replyText(reply schema.Reply) string {
	texts := make([]string, len(reply.Results))
	for i, r := range reply.Results {
		texts[i] = strings.TrimRight(r.Text, "\n")
	}
	return strings.Join(texts, "\n\n")
}

// Finish refuses any later request, and fills in what t's agent spent.
func (b *Budget) Finish(t *schema.Trial) {
	b.Recorder.Finish(t)
	b.mu.Lock()
	defer b.mu.Unlock()
	t.Supplements, t.RowsRead, t.OutOfRounds = b.rounds, b.rows, b.outOfRounds
	if use := b.replay; use.Queries > 0 {
		t.Replay = &use
	}
}
