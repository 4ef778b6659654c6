package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/internal/text"
)

// An openEnv is one client of OpenEnv's WebSocket protocol, with one rollout at a time.
type openEnv struct {
	server  *Server
	session string
	state   openEnvState
}

// openEnvState is for the trainer. What the agent may see is in the observation.
type openEnvState struct {
	EpisodeID string             `json:"episode_id,omitempty"`
	StepCount int                `json:"step_count"`
	Seed      *int64             `json:"seed,omitempty"`
	Truncated bool               `json:"truncated"`
	Scores    map[string]float64 `json:"scores,omitempty"`
}

type openEnvMessage struct {
	Type string `json:"type"`
	Data any    `json:"data"`
}

func openEnvError(code string, err error) openEnvMessage {
	if errors.Is(err, session.ErrFull) || errors.Is(err, env.ErrNoRoom) {
		code = "CAPACITY_REACHED"
	}
	return openEnvMessage{"error", map[string]string{"code": code, "message": err.Error()}}
}

func (s *Server) serveOpenEnv(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered.
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxReply)
	ctx, stop := context.WithCancel(s.serving)
	defer stop()
	client := &openEnv{server: s}
	defer func() { s.sessions.Delete(envKey(client.session)) }()
	idle := time.AfterFunc(s.idle, stop)
	defer idle.Stop()

	for data := range readMessages(ctx, conn) {
		idle.Reset(s.idle)
		reply, closing := client.answer(ctx, data)
		if closing {
			_ = conn.Close(websocket.StatusNormalClosure, "")
			return
		}
		if wsjson.Write(ctx, conn, reply) != nil {
			return
		}
	}
}

// readMessages reads on while a case is made, since only reading answers the pings
// without which a client hangs up.
func readMessages(ctx context.Context, conn *websocket.Conn) <-chan []byte {
	messages := make(chan []byte)
	go func() {
		defer close(messages)
		for {
			_, data, err := conn.Read(ctx)
			if err != nil {
				return
			}
			select {
			case messages <- data:
			case <-ctx.Done():
				return
			}
		}
	}()
	return messages
}

func (c *openEnv) answer(ctx context.Context, data []byte) (reply openEnvMessage, closing bool) {
	var m struct {
		Type string
		Data json.RawMessage
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return openEnvError("INVALID_JSON", errors.New("a message is a JSON object with type and data")), false
	}
	switch m.Type {
	case "reset":
		return c.reset(m.Data), false
	case "step":
		return c.step(ctx, m.Data), false
	case "state":
		return openEnvMessage{"state", c.state}, false
	case "close":
		return reply, true
	}
	return openEnvError("UNKNOWN_TYPE", fmt.Errorf("unknown type %q (want reset, step, state or close)", text.Clip(m.Type, 100))), false
}

func (c *openEnv) reset(data json.RawMessage) openEnvMessage {
	var asked struct {
		env.Spec
		EpisodeID string `json:"episode_id"`
	}
	if given(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields() // a misspelt hold-out would hold nothing out
		if err := decoder.Decode(&asked); err != nil {
			return openEnvError("VALIDATION_ERROR", fmt.Errorf("%w (/docs lists the settings, under /env/reset)", err))
		}
	}
	opened, err := c.server.resetEnv(asked.Spec, c.session)
	if errors.Is(err, env.ErrBadSpec) {
		return openEnvError("VALIDATION_ERROR", err)
	} else if err != nil {
		return openEnvError("EXECUTION_ERROR", err)
	}
	c.session = opened.SessionID
	c.state = openEnvState{EpisodeID: cmp.Or(asked.EpisodeID, session.NewID()), Seed: &opened.Seed}
	return openEnvMessage{"observation", map[string]any{"observation": opened.Observation, "reward": nil, "done": false}}
}

// step takes {"action": ...} or, since an action of OpenEnv is always an object, the
// arguments of a tool themselves.
func (c *openEnv) step(ctx context.Context, data json.RawMessage) openEnvMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return openEnvError("VALIDATION_ERROR", errors.New(`an action is an object, such as {"action": "logs cart"}`))
	}
	if c.session == "" {
		return openEnvError("SESSION_ERROR", errors.New("no episode has started: call reset first"))
	}
	action := fields["action"]
	if action == nil {
		delete(fields, "metadata") // every Action of OpenEnv has it
		action, _ = json.Marshal(fields)
	}
	result, err := c.server.stepEnv(ctx, c.session, action)
	if err != nil {
		return openEnvError("EXECUTION_ERROR", err)
	}
	c.state.StepCount++
	c.state.Truncated, c.state.Scores = result.Truncated, result.Scores
	return openEnvMessage{"observation", map[string]any{"observation": result.Observation, "reward": result.Reward, "done": result.Done}}
}
