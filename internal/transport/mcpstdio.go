package transport

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rcabench/rcabench/schema"
)

// ServeMCP returns an Agent whose answers come from the MCP client on in and out,
// one trial after another. Once the client has left, Play returns a
// *StartError. Close tells the client that no case is left, and waits for it to leave.
func ServeMCP(ctx context.Context, mode schema.Mode, in io.Reader, out io.Writer) Agent {
	a := &clientAgent{next: make(chan *mcpTrial), closed: make(chan struct{}), gone: make(chan struct{})}
	server := newMCPServer(a, mode, "Call get_observation for the next incident.")
	go func() {
		defer close(a.gone)
		stop := context.AfterFunc(ctx, a.noMore)
		defer stop()
		_ = server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: keepOpen{out}})
	}()
	return a
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }

type clientAgent struct {
	next         chan *mcpTrial
	closed, gone chan struct{}
	closing      sync.Once

	mu      sync.Mutex
	current *mcpTrial
}

func (a *clientAgent) Info() Info                    { return Info{Observation: schema.Interactive} }
func (a *clientAgent) Prepare(context.Context) error { return nil }
func (a *clientAgent) Stderr() string                { return "" }

func (a *clientAgent) noMore() { a.closing.Do(func() { close(a.closed) }) }

func (a *clientAgent) Close() error {
	a.noMore()
	<-a.gone
	return nil
}

func (a *clientAgent) Play(ctx context.Context, task Task) (schema.Diagnosis, error) {
	t := newMCPTrial(task)
	for next := a.next; ; {
		select {
		case next <- t:
			next = nil
		case <-t.over:
			return t.answer, t.err
		case <-a.gone:
			t.end(schema.Diagnosis{}, cannotStart(ctx, &StartError{Err: errors.New("the MCP client disconnected")}, ""))
		case <-ctx.Done():
			t.end(schema.Diagnosis{}, ctx.Err())
		}
	}
}

// trial moves on only for get_observation, so that an answer sent twice is never
// taken for a case that the client has not seen.
func (a *clientAgent) trial(ctx context.Context, opening bool) (*mcpTrial, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.current != nil && !a.current.isOver():
		return a.current, nil
	case !opening:
		return nil, errors.New("no incident is open: call get_observation")
	}
	select {
	case a.current = <-a.next:
		return a.current, nil
	case <-a.closed:
		return nil, errors.New("no incident is left: the run is over")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
