package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

const (
	kubeEvents = `{"apiVersion": "v1", "items": [
{"kind": "Event", "metadata": {"name": "a"}, "involvedObject": {"kind": "Pod", "name": "cart-7d9f8b6c5-x2k4q", "namespace": "shop"}, "reason": "BackOff",
 "message": "Back-off restarting", "type": "Warning", "count": 3, "eventTime": null, "firstTimestamp": "2026-01-13T09:02:00Z", "lastTimestamp": "2026-01-13T09:03:00Z"},
{"kind": "Event", "regarding": {"kind": "Deployment", "name": "cart"}, "note": "Scaled up replica set cart-7d9f8b6c5 from 0 to 1", "eventTime": "2026-01-13T09:01:00.000000Z", "deprecatedFirstTimestamp": null},
{"kind": "Event", "involvedObject": {"kind": "Deployment", "name": "cart"}, "message": "Scaled up replica set cart-7d9f8b6c5 to 2 from 1", "firstTimestamp": "2026-01-13T09:01:30Z"},
{"kind": "Event", "involvedObject": {"kind": "Job", "name": "backup"}, "message": "Done", "firstTimestamp": "2026-01-13T09:04:00Z"},
{"kind": "Event", "involvedObject": {"kind": "Deployment", "name": "cart"}, "message": "The fix", "firstTimestamp": "2026-01-13T09:40:00Z"}], "kind": "List"}`
	annotations = `[
{"id": 7, "time": 1768287600000, "timeEnd": 1768287660000, "text": "Release 41\n+ batch: 500", "tags": ["deploy", "service:cart", "team:shop"], "newState": "", "data": {}},
{"id": 8, "time": 1768294860000, "timeEnd": 1768294860000, "text": "New banner on web", "tags": []},
{"id": 9, "time": 1768294870000, "text": "", "newState": "Alerting"}]`
)

func replicaSet(name, created, image, password string) string {
	return fmt.Sprintf(`{"kind": "ReplicaSet", "metadata": {"name": %q, "namespace": "shop", "creationTimestamp": %q}, "spec": {"template": {"spec":
		{"containers": [{"name": "app", "image": %q, "args": ["--db-password", %[4]q], "env": [{"name": "DB_PASS", "value": %[4]q},
		{"name": "DB", "value": "pg://me:%[4]s@db"}]}]}}}}`, name, created, image, password)
}

func eventsOf(c imported) (lines []string) {
	for _, e := range c.Events {
		lines = append(lines, fmt.Sprintf("%g [%s] %s %s: %s", e.Time.Sub(at(0)).Seconds(), e.ID, e.Kind, e.Node, e.Message))
	}
	return lines
}

func TestKubernetesEvents(t *testing.T) {
	c, report := incident(t, "change: cart-7d9f8b6c5", files{"events.json": kubeEvents, "m.csv": someMetrics})
	same(t, "events", eventsOf(c), []string{
		"60 [cart-7d9f8b6c5] deployment cart: Scaled up replica set cart-7d9f8b6c5 from 0 to 1",
		"90 [] kubernetes cart: Scaled up replica set cart-7d9f8b6c5 to 2 from 1",
		"120 [] kubernetes cart: Back-off restarting", "240 [] kubernetes : Done",
	})
	same(t, "details", c.Events[2].Details,
		pairs("count", "3", "namespace", "shop", "object", "Pod/cart-7d9f8b6c5-x2k4q", "reason", "BackOff", "type", "Warning"))
	same(t, "the guilty change", c.truth.RootCauses[0].Change, "cart-7d9f8b6c5")
	says(t, report, "dropped 1: after the incident window")
	says(t, report.Warnings, "the guilty change is the only one listed")
}

func TestReplicaSetsGiveRolloutsWithTheirDiffs(t *testing.T) {
	c, _ := incident(t, "", files{"m.csv": someMetrics, "events.json": kubeEvents, "sets.json": replicaSet("cart-55d", "2025-12-01T00:00:00Z", "cart:1", "hunter1") +
		replicaSet("cart-7d9f8b6c5", "2026-01-13T09:00:59Z", "cart:2", "hunter2") + replicaSet("cart-66f", "2026-01-13T10:00:00Z", "cart:3", "hunter2") +
		`{"kind": "Secret", "metadata": {"name": "db"}, "data": {"password": "hunter3"}}`})
	same(t, "one change", eventsOf(c)[:2], []string{
		"59 [cart-7d9f8b6c5] deployment cart: Roll out cart-7d9f8b6c5",
		"60 [] kubernetes cart: Scaled up replica set cart-7d9f8b6c5 from 0 to 1",
	})
	same(t, "diff", c.Events[0].Details.Get(schema.DetailDiff), "- app image: cart:1\n+ app image: cart:2")
	if all := fmt.Sprint(c.Objects, c.Events); len(c.Objects) != 2 || strings.Contains(all, "hunter") || !strings.Contains(all, "@db") {
		t.Errorf("want the two replica sets from before the end, without passwords: %s", all)
	}
}

func TestGrafanaAnnotations(t *testing.T) {
	c, report := incident(t, "change: release 41", files{"notes.json": annotations, "m.csv": someMetrics})
	same(t, "events", eventsOf(c), []string{"-7200 [7] deployment cart: Release 41", "60 [8] change web: New banner on web"})
	same(t, "the first", []any{c.Events[0].End, c.Events[0].Details}, []any{at(-7140), pairs("diff", "+ batch: 500", "tags", "deploy", "team", "shop")})
	same(t, "history and truth", []any{c.History.Start, c.truth.RootCauses[0].Change}, []any{at(-7200), "7"})
	says(t, report, "dropped 1: an annotation of an alert's state")
}

func TestATypedChangeDoesNotStandOutByItsID(t *testing.T) {
	const typed = "change: the-bad-one\nevents:\n- {id: the-bad-one, time: 2026-01-13 08:50, node: cart, kind: flag, title: Batch writes}\n"
	c, _ := incident(t, typed, files{"notes.json": annotations, "m.csv": someMetrics})
	same(t, "events", eventsOf(c), []string{
		"-7200 [chg-1] deployment cart: Release 41", "-600 [chg-2] flag cart: Batch writes", "60 [chg-3] change web: New banner on web",
	})
	same(t, "truth", c.truth.RootCauses[0].Change, "chg-2")
}

func TestMistakesInChanges(t *testing.T) {
	for more, want := range map[string]string{
		"change: nope":             `incident.yaml:4: no change has "nope" as its id or in its title (there are "Release 41", "New`,
		"change: e":                `incident.yaml:4: "e" fits`,
		"change: [a, b]":           "incident.yaml:4: 2 changes for 1 root",
		"events: [{title: Later}]": "incident.yaml:4: an event needs a time and a title",
		"events: [{time: 2026-01-13 11:00, title: Fix}]": "follows the window",
	} {
		_, _, err := importAll(t, "incident", files{"incident.yaml": outage + more, "m.csv": someMetrics, "a.json": annotations}.write(t), Options{})
		says(t, err, want)
	}
}

func TestRedactionIsAskedForInTheFile(t *testing.T) {
	c, report := incident(t, `redact: ['card (\d+)']`, files{"cart.log": "2026-01-13T09:01:00Z INFO ann@example.com paid by card 4111 and card 4111\n"})
	same(t, "line", c.Logs[0].Message, "INFO user-1@redacted.invalid paid by card redacted-1 and card redacted-1")
	says(t, report, "redacted e-mail addresses: 1 value in 1 place", "redacted your patterns: 1 value in 2 places")
}
