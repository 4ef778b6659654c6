package tracewalk

import (
	"maps"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAPageWithItsTargetsLabelsFindsItsRoute(t *testing.T) {
	search := map[string]string{"route": "/search"}
	series := []schema.Series{
		{Name: "p95"}, {Name: "p95", Labels: map[string]string{"route": "/cart"}}, {Name: "p95", Labels: search},
	}
	for route, want := range map[string]map[string]string{"/search": search, "/other": nil} {
		page := schema.Alert{Metric: "p95", Labels: schema.PairsOf(map[string]string{"job": "edge", "route": route})}
		q := inquiry{Case: schema.Case{Page: page}}
		if got := q.pagedLabels(series); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", route, got, want)
		}
	}
}
