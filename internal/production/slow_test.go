//go:build slow

package production

import (
	"testing"

	"github.com/rcabench/rcabench/internal/scenario"
)

func TestSlowEveryKindMakesACase(t *testing.T) {
	c := builtInCatalogue()
	for _, choice := range c.Choices([]*scenario.System{system("market"), system("company")}) {
		t.Run(choice.Kind.Name, func(t *testing.T) {
			if name := choice.Kind.Name; name == "retry_storm" || name == "host_disk_saturated" {
				t.Skip("the systems of this suite have the room to absorb it")
			}
			t.Parallel()
			checkCase(t, fill(t, c, choice.Systems[0], choice.Kind.Name, scenario.Medium))
		})
	}
}

func TestSlowThePageNeedsNoSingleRival(t *testing.T) {
	c, sys := builtInCatalogue(), system("market")
	for _, kind := range []string{"caller_changes_format", "replica_serves_bad_data", "batch_job_scans", "provider_slow", "slow_leak"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r, _ := RecipeOf(fill(t, c, sys, kind, scenario.Hard).Truth.Recipe)
			a := &attempt{plan: c.newPlan(sys, r.Level, r.Seed)}
			if err := a.draw(c.Kind(kind)); err != nil {
				t.Fatal(err)
			}
			must(a.run())
			for _, rival := range a.troubles[len(a.causes()):] {
				var origins []string
				for _, part := range rival.parts {
					origins = append(origins, part.origin)
				}
				if !a.firesWithout(origins, a.faulty.Now()) {
					t.Errorf("the page needs the %s rival %s", rival.sort, rival.kind.Name)
				}
			}
		})
	}
}
