package episode

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFixWorksOnlyIfItMendsWithNoMoreActions(t *testing.T) {
	c := named(t, "db_pool_exhaustion")
	const mend = "update_config(database, DB_POOL_SIZE, 100)"
	for fix, want := range map[string]string{
		mend: "<nil>",
		`{"action_type": "update_config", "service": "database", "key": "db_pool_size", "value": 200}`: "<nil>",
		"restart_service(cache);" + mend:                  "it has 2 actions, and the proven fix has 1",
		"restart_service(database)":                       "did not recover",
		"update_config(web_server, RATE_LIMIT_RPS, 1)":    "did not recover",
		"resolve_incident(database)":                      "changes nothing",
		"restart_service(cache, database, message_queue)": "too many arguments",
		"raise the size of the pool":                      "unknown action",
	} {
		if got := fmt.Sprint(c.TryFix(strings.Split(fix, ";"))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", fix, got, want)
		}
	}
}

func TestAFixThatShedsTrafficDoesNotWork(t *testing.T) {
	// This limit refuses some requests, but too few for a page.
	err := named(t, "web_rate_limit_too_low").TryFix([]string{"update_config(web_server, RATE_LIMIT_RPS, 44)"})
	if err == nil || !strings.Contains(err.Error(), "fewer requests succeed") {
		t.Errorf("got %v", err)
	}
}
