package results

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestCachedTokensHaveTheirOwnPrice(t *testing.T) {
	h := Header{Prices: map[string]Price{"flat": {Input: 2, Output: 10}, "cheap": {Input: 2, Output: 10, Cached: new(0.5)}}}
	usage := &schema.Usage{InputTokens: 3e6, CachedTokens: 2e6, OutputTokens: 1e6}
	for agent, want := range map[string]float64{"flat": 3*2 + 10, "cheap": 1*2 + 2*0.5 + 10} {
		if got := *h.Cost(schema.Trial{TrialKey: schema.TrialKey{Agent: agent}, Usage: usage}); got != want {
			t.Errorf("%s costs %v, want %v", agent, got, want)
		}
	}
}
