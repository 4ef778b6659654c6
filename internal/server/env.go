package server

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/schema"
)

const (
	trainingTag = "Training"
	// maxReply bounds a step of an environment, which holds a model's reasoning too.
	maxReply = 1 << 20
)

type envResetRequest struct {
	env.Spec
	SessionID string `json:"session_id,omitempty" doc:"An earlier session, to close in favour of the new one"`
}

type envResetReply struct {
	SessionID   string          `json:"session_id"`
	Seed        int64           `json:"seed" doc:"Gives the same case again. Keep it from the agent"`
	Cases       int             `json:"cases,omitempty" doc:"How many cases a dataset's split has"`
	Observation env.Observation `json:"observation"`
}

type envStepRequest struct {
	SessionID string          `json:"session_id" example:"from /env/reset"`
	Action    json.RawMessage `json:"action" doc:"A model's whole reply as text, or the arguments of one of its tools"`
}

type envCloseRequest struct {
	SessionID string `json:"session_id" example:"from /env/reset"`
}

type envTools struct {
	Instructions string      `json:"instructions" doc:"A system prompt for a model that has these tools"`
	Tools        []chat.Tool `json:"tools"`
}

func (s *Server) addEnvironments(api huma.API) {
	op := func(method, path, summary, description string) huma.Operation {
		return huma.Operation{Method: method, Path: path, Summary: summary, Description: description, Tags: []string{trainingTag}}
	}
	route(api, op(http.MethodPost, "/env/reset", "Start a rollout", "The same settings, seed and actions always give the same rollout."),
		func(_ context.Context, in *struct{ Body envResetRequest }) (envResetReply, error) {
			return s.resetEnv(in.Body.Spec, in.Body.SessionID)
		})
	step := op(http.MethodPost, "/env/step", "Take an action", "An action that cannot be read is not an error: it costs a step.")
	step.MaxBodyBytes = 8 * maxReply // the guard has the limit, and escapes may lengthen the body
	route(api, step, func(ctx context.Context, in *struct{ Body envStepRequest }) (env.Result, error) {
		return s.stepEnv(ctx, in.Body.SessionID, in.Body.Action)
	})
	route(api, op(http.MethodPost, "/env/close", "Free a session", ""),
		func(_ context.Context, in *struct{ Body envCloseRequest }) (health, error) {
			if !s.sessions.Delete(envKey(in.Body.SessionID)) {
				return health{}, session.ErrUnknown
			}
			return health{"ok"}, nil
		})
	route(api, op(http.MethodGet, "/env/tools", "List the tools whose arguments are actions", ""), listTools)

	// A list of names may also be one string.
	for _, field := range api.OpenAPI().Components.Schemas.Map()["EnvResetRequest"].Properties {
		if field.Items != nil && field.Items.Type == huma.TypeString {
			*field = huma.Schema{Description: field.Description}
		}
	}
}

func listTools(_ context.Context, in *struct {
	Mode string `query:"mode" enum:"diagnose,remediate" default:"diagnose"`
}) (envTools, error) {
	mode := schema.Mode(in.Mode)
	return envTools{llm.Instructions(mode, true), llm.Tools(mode)}, nil
}

// envKey keeps an id that a client sends from naming another kind of session.
func envKey(id string) string { return "env " + id }

func (s *Server) resetEnv(spec env.Spec, earlier string) (envResetReply, error) {
	s.sessions.Delete(envKey(earlier))
	if err := s.sessions.Room(""); err != nil {
		return envResetReply{}, err
	}
	e, err := s.pool.Reset(spec)
	if err != nil {
		return envResetReply{}, err
	}
	reply := envResetReply{SessionID: session.NewID(), Seed: e.Seed, Cases: e.Cases, Observation: e.Latest.Observation}
	if err := s.sessions.Put(envKey(reply.SessionID), e); err != nil {
		e.Close()
		return envResetReply{}, err
	}
	return reply, nil
}

func (s *Server) stepEnv(ctx context.Context, id string, action json.RawMessage) (result env.Result, err error) {
	err = session.Use(s.sessions, envKey(id), func(e *env.Env) (err error) {
		result, err = e.Step(ctx, action)
		return err
	})
	return result, err
}
