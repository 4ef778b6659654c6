package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/rcabench/rcabench/internal/env"
)

func envStep(id string, action any) string {
	data, _ := json.Marshal(map[string]any{"session_id": id, "action": action})
	return string(data)
}

func TestTrainingOverHTTP(t *testing.T) {
	data, _ := samples(t, 1, nil)
	c := start(t, Options{Cases: env.Options{Dataset: data}})
	c.want(400, "POST /env/reset", `{"holdout_fault_kind": "leak"}`, "holdout_fault_kind")
	c.want(400, "POST /env/reset", `{"split": "all", "topology": "shop"}`, "has a dataset")
	c.want(200, "GET /env/tools?mode=remediate", "", `"name":"act"`)
	c.want(200, "GET /docs", "", "/env/reset", "hold_out_topology")

	opened := c.want(200, "POST /env/reset", `{"split": "all", "seed": 1, "guard": null}`, "## Page", `"cases":1`)
	id := decode[envResetReply](t, opened).SessionID
	longThought := "<think>" + strings.Repeat("<hm> ", 50_000) + "</think>"
	c.want(200, "POST /env/step", envStep(id, longThought+"logs payment-db"), "## logs payment-db", `"steps_left":9`)
	c.want(413, "POST /env/step", envStep(id, strings.Repeat("x", maxReply)), fmt.Sprint(maxReply))
	c.want(404, "GET /episode/trajectory?session_id="+id, "")
	c.want(200, "POST /env/step", envStep(id, map[string]string{"root_cause_node": "payment-db"}), `"reward":1,"done":true`)
	c.want(409, "POST /env/step", envStep(id, "events"), "episode_over")
	c.want(200, "POST /env/close", `{"session_id": "`+id+`"}`)
	c.want(404, "POST /env/step", envStep(id, "events"), "unknown_session")
}

func TestOpenEnvMessages(t *testing.T) {
	const token = "made-up-for-this-test"
	data, _ := samples(t, 1, nil)
	c := start(t, Options{Cases: env.Options{Dataset: data}, Token: token, MaxSessions: 1})
	dial := func(password string) (*websocket.Conn, error) {
		conn, _, err := websocket.Dial(t.Context(), strings.Replace(c.url, "//", "//agent:"+password+"@", 1)+"/ws", nil) //nolint:bodyclose // Dial closes it.
		return conn, err
	}
	if _, err := dial("wrong"); err == nil {
		t.Error("a wrong token was let in")
	}
	first, err := dial(token)
	must(t, err)
	second, err := dial(token)
	must(t, err)
	for _, step := range []struct {
		conn       *websocket.Conn
		send, want string
	}{
		{first, `nonsense`, "INVALID_JSON"},
		{first, `{"type": "render"}`, "UNKNOWN_TYPE"},
		{first, `{"type": "step", "data": {"action": "events"}}`, "call reset first"},
		{first, `{"type": "reset", "data": {"splt": "all"}}`, "splt"},
		{first, `{"type": "reset", "data": {"split": "all", "episode_id": "e1"}}`, "## Page"},
		{second, `{"type": "reset", "data": {"split": "all"}}`, "CAPACITY_REACHED"},
		{first, `{"type": "step", "data": {"signal": "logs", "node": "payment-db", "metadata": {}}}`, "no free worker"},
		{first, `{"type": "step", "data": {"action": {"root_cause_node": "payment-db"}}}`, `"reward":1}`},
		{first, `{"type": "state"}`, `"episode_id":"e1","step_count":2,"seed":0`},
		{second, `{"type": "reset", "data": {"split": "all"}}`, "## Page"},
	} {
		must(t, step.conn.Write(t.Context(), websocket.MessageText, []byte(step.send)))
		_, got, err := step.conn.Read(t.Context())
		must(t, err)
		if !strings.Contains(string(got), step.want) {
			t.Errorf("%s gave %.300s, want %s", step.send, got, step.want)
		}
	}
}
