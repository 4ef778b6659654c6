package importer

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestThePageIsTheFiringNearestItsTime(t *testing.T) {
	firing := func(seconds float64, route string) schema.Alert {
		labels := schema.PairsOf(map[string]string{"route": route})
		return schema.Alert{Time: at(seconds), Node: "web", Name: "Errors", Labels: labels}
	}
	c := newCollector(t.Context(), DefaultMemoryMB)
	c.alerts = []schema.Alert{firing(10, "/cart"), firing(60, "/order")}
	page, alerts := c.finishAlerts(schema.Alert{Time: at(60), Node: "web", Name: "Errors"})
	same(t, "page", page, firing(60, "/order"))
	same(t, "alerts", alerts, []schema.Alert{firing(10, "/cart"), page})
}
