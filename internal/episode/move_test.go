package episode

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestActionsReadAlikeInEveryForm(t *testing.T) {
	ttl := schema.Move{Type: "update_config", Service: "cache", Key: "TTL_SECONDS", Value: "300"}
	resolve := schema.Move{Type: "resolve_incident", RootCause: "db pool, exhausted", Fix: "raised it (to 80)"}
	for written, want := range map[string]schema.Move{
		`update_config(cache, TTL_SECONDS, 300)`:                                                                              ttl,
		" `Update_Config ( 'cache',\"TTL_SECONDS\" , 300 );` \r\n":                                                            ttl,
		`update_config(cache, value=300, key="TTL_SECONDS")`:                                                                  ttl,
		`{"actionType": "update_config", "service": "cache", "key": "TTL_SECONDS", "value": "300"}`:                           ttl,
		`{"thought": "hm", "action": "update_config(cache, TTL_SECONDS, 300)"}`:                                               ttl,
		`resolve_incident("db pool, exhausted", raised it (to 80))`:                                                           resolve,
		`resolve_incident(root_cause=db pool, exhausted, fix=raised it (to 80))`:                                              resolve,
		`{"action_type": "resolve_incident", "rootCause": "db pool, exhausted", "fix": "raised it (to 80)", "service": null}`: resolve,
		`resolve_incident(the cache's TTL, it's up, at last)`:                                                                 {Type: "resolve_incident", RootCause: "the cache's TTL", Fix: "it's up, at last"},
		`resolve_incident(根因是database, 已修复)`:                                                                                  {Type: "resolve_incident", RootCause: "根因是database", Fix: "已修复"},
		`escalate`: {Type: "escalate"},
		`{"role": "detect", "action": "restart_service(cache, role=mitigate, hold=true)"}`: {Type: "restart_service", Service: "cache", Role: "detect", Hold: true},
	} {
		forms := []json.RawMessage{encode(written)}
		if json.Valid([]byte(written)) {
			forms = append(forms, json.RawMessage(written))
		}
		for _, form := range forms {
			if got, _, err := readMove(form, Tools("")); err != nil || got != want {
				t.Errorf("%s: got %+v, %v", form, got, err)
			}
		}
	}
}

func TestABadActionIsToldWhatWouldWork(t *testing.T) {
	for _, c := range []struct {
		action any
		want   string
	}{
		{"reboot(cache)", `unknown action "reboot" (want inspect_logs(service), `},
		{"undo()", `unknown action "undo"`},
		{"inspect_logs(cache", "want the form inspect_logs(service)"},
		{"inspect_logs()", "service is missing (want inspect_logs(service))"},
		{"inspect_logs(cache, database)", "too many arguments"},
		{"inspect_logs(redis)", `unknown service "redis" (want load_balancer, web_server, cache, database or message_queue)`},
		{"inspect_config(cache, COLOUR)", "cache has no setting \"COLOUR\" (want AUTH_TOKEN_VALID, "},
		{"update_config(cache, TTL_SECONDS, soon)", "TTL_SECONDS wants a whole number"},
		{"update_config(cache, TTL_SECONDS, NaN)", "TTL_SECONDS wants a whole number"},
		{"update_config(cache, COMPRESSION_ENABLED, 7)", "wants true or false"},
		{"scale_service(cache, NaN)", "a factor from 1/16 to 16"},
		{map[string]any{"action_type": "update_config", "service": "cache", "key": "TTL_SECONDS", "value": []int{1}}, "wants a whole number"},
		{map[string]any{"action_type": "inspect_logs", "service": 3}, "service wants text"},
		{map[string]any{"action_type": "restart_service", "service": "cache", "role": "detect", "role_": "mitigate"}, "given twice"},
		{map[string]any{}, "action_type is missing"},
		{[]int{1}, "text or an object"},
		{nil, "cannot read"},
		{strings.Repeat("x", MaxAction), "longer than the limit"},
	} {
		e := start(t, "cache_crash", Options{})
		before := e.sim.Settings()
		s := act(t, e, c.action)
		if s.LastResult.Error == nil || !strings.Contains(*s.LastResult.Error, c.want) || s.Step != 1 {
			t.Errorf("%.60v: got %s, want %s", c.action, s.Text, c.want)
		}
		if same(t, before, e.sim.Settings()); len(e.writes) > 0 {
			t.Errorf("%.60v counts as a write", c.action)
		}
	}
}

func TestWhomAResolutionBlames(t *testing.T) {
	names := named(t, "cache_crash").names
	for _, c := range []struct {
		move schema.Move
		want string
	}{
		{schema.Move{Service: "DB", RootCause: "the cache"}, "database"},
		{schema.Move{Service: "redis", RootCause: "the cache"}, ""},
		{schema.Move{RootCause: "DB pool exhausted, so the web server fails"}, "database"},
		{schema.Move{RootCause: "cache crashed, so web_server overloaded the database"}, "cache"},
		{schema.Move{RootCause: "the cache crashed, which hurt lb, web, db and queue"}, "cache"},
		{schema.Move{RootCause: "None of the cache instances is up"}, "cache"},
		{schema.Move{RootCause: "lb"}, "load_balancer"},
		{schema.Move{RootCause: "Queue backlog"}, "message_queue"},
		{schema.Move{RootCause: "cache, web or db"}, ""},
		{schema.Move{RootCause: "DB_POOL_SIZE and a webhook"}, ""},
		{schema.Move{RootCause: "a crash", Fix: "restarted cache-0"}, "cache"},
	} {
		if got, _ := names.blame(c.move); got != c.want {
			t.Errorf("%+v blames %q, want %q", c.move, got, c.want)
		}
	}
}

func FuzzReadMove(f *testing.F) {
	for _, seed := range []string{`update_config(cache, "a\"b", value='c')`, `{"action": {"actionType": "escalate"}}`, `resolve_incident(a, b, c)`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		m, tool, err := readMove(encode(written), Tools(TNR))
		if err != nil {
			return
		}
		if again, _, err := readMove(encode(m), Tools(TNR)); m.Type != tool.Name || len(written) < MaxAction/8 && (err != nil || Spell(again) != Spell(m)) {
			t.Errorf("%q read as %+v, and that as %+v, %v", written, m, again, err)
		}
	})
}
