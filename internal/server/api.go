package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/server/session"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/version"
)

// A failure is the body of every error.
type failure struct {
	status  int
	Code    string `json:"error" doc:"A fixed word, such as unknown_session or missing_action"`
	Message string `json:"message" doc:"What went wrong, and what would work"`
}

func fail(status int, code, format string, args ...any) *failure {
	return &failure{status, code, fmt.Sprintf(format, args...)}
}

func (f *failure) Error() string  { return f.Message }
func (f *failure) GetStatus() int { return f.status }

func (f *failure) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	_ = json.NewEncoder(w).Encode(f)
}

func tooLarge(limit int64) *failure {
	return fail(http.StatusRequestEntityTooLarge, "body_too_large", "the body is past the limit of %d bytes", limit)
}

// huma has no other way to change the shape of its own errors.
func init() {
	huma.NewError = func(status int, message string, details ...error) huma.StatusError {
		if err := errors.Join(details...); err != nil {
			message = text.Clip(err.Error(), 500)
		}
		if status >= http.StatusInternalServerError {
			return fail(status, "internal_error", "%s", message)
		}
		return fail(http.StatusBadRequest, "bad_request", "%s", message)
	}
}

var knownErrors = map[error]failure{
	session.ErrUnknown:     {status: http.StatusNotFound, Code: "unknown_session"},
	session.ErrFull:        {status: http.StatusTooManyRequests, Code: "too_many_sessions"},
	episode.ErrUnknownTask: {status: http.StatusNotFound, Code: "unknown_task"},
	env.ErrBadSpec:         {status: http.StatusBadRequest, Code: "bad_request"},
	env.ErrNoRoom:          {status: http.StatusTooManyRequests, Code: "too_many_cases"},
	episode.ErrOver:        {status: http.StatusConflict, Code: "episode_over"},
}

// route adds an operation whose reply is the JSON of an Out.
func route[In, Out any](api huma.API, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	op.OperationID = strings.ToLower(op.Method) + strings.ReplaceAll(op.Path, "/", "-")
	// lenientMux has read the body by now, so huma's deadline for it would only cancel a slow reply.
	op.BodyReadTimeout = -1
	type reply struct{ Body Out }
	huma.Register(api, op, func(ctx context.Context, in *In) (*reply, error) {
		out, err := handle(ctx, in)
		for known, f := range knownErrors {
			if errors.Is(err, known) {
				return nil, fail(f.status, f.Code, "%v", err)
			}
		}
		return &reply{out}, err
	})
}

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (s *Server) addAPI(mux *http.ServeMux, needsToken bool) *huma.OpenAPI {
	config := huma.DefaultConfig("rcabench", version.Tool)
	config.Info.Description = "Live incidents on a simulated system. In a remediation episode an agent mends it; in a triage episode it classifies an alert, sets its severity and acts. The training routes give endless cases with a reward."
	// huma's own page loads from the internet, and its hook adds $schema to every reply.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	if needsToken {
		config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
		config.Security = []map[string][]string{{"token": {}}}
	}
	api := humago.New(lenientMux{mux}, config)
	route(api, huma.Operation{Method: http.MethodGet, Path: "/health", Tags: []string{remediationTag}, Summary: "Check that the server is up", Security: []map[string][]string{{}}},
		func(context.Context, *struct{}) (health, error) { return health{"ok"}, nil })
	s.addRemediation(api)
	s.addTriage(api)
	s.addEnvironments(api)
	return api.OpenAPI()
}

// A lenientMux brings requests into the one form that the document describes.
type lenientMux struct{ *http.ServeMux }

var snakeCase = map[string]string{"taskId": "task_id", "sessionId": "session_id", "rawAction": "raw_action", "actionType": "action_type"}

func (m lenientMux) HandleFunc(pattern string, next func(http.ResponseWriter, *http.Request)) {
	m.ServeMux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, "sessionId=", "session_id=")
		if r.Method == http.MethodPost {
			body, f := plainBody(r.Body)
			if f != nil {
				f.write(w)
				return
			}
			// curl -d calls its JSON a form.
			r.Header.Set("Content-Type", "application/json")
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
		next(w, r)
	})
}

// plainBody takes no body for an empty object, and null for a field left out.
func plainBody(body io.Reader) ([]byte, *failure) {
	data, err := io.ReadAll(text.NewReader(body))
	if past, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge(past.Limit)
	}
	var sent map[string]json.RawMessage
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &sent)
	}
	if _, other := errors.AsType[*json.UnmarshalTypeError](err); other {
		return nil, fail(http.StatusBadRequest, "bad_request", "the body must be a JSON object")
	} else if err != nil {
		return nil, fail(http.StatusBadRequest, "bad_request", "the body is not JSON: %v", err)
	}
	plain := map[string]json.RawMessage{}
	for key, value := range sent {
		if snake, isCamel := snakeCase[key]; isCamel && !given(sent[snake]) {
			key = snake
		}
		if given(value) {
			plain[key] = value
		}
	}
	data, _ = json.Marshal(plain)
	return data, nil
}

func given(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
