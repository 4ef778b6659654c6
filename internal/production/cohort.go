package production

import (
	"fmt"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
)

// A cohort is the users who get a flag: see sim.Flag.
type cohort struct {
	salt           uint64
	percent, first int64
	traits         sim.Traits
}

var everyone = cohort{percent: 100}

// targeted is the share of partial flags that are tried on one zone, tenant or version first.
const targeted = 0.2

// drawCohort picks some of the users, so that a flag has two sides.
func (p *plan) drawCohort() cohort {
	if p.d.Chance(targeted) {
		return p.mostOf(p.drawTraits(sim.Trait(p.d.Below(int(sim.Size)))))
	}
	return cohort{percent: scenario.Pick(p.d, []int64{40, 50, 50, 60}), salt: p.d.Next()}
}

func (p *plan) mostOf(traits sim.Traits) cohort {
	return cohort{percent: scenario.Pick(p.d, []int64{70, 75}), salt: p.d.Next(), traits: traits}
}

// cohortNear picks mostly the users whom a trouble harms. A flag of theirs looks guilty until
// it is compared among those users alone.
func (p *plan) cohortNear(t *trouble) cohort {
	if guilty := t.parts[0].change; guilty != nil && guilty.only.Flag != 0 {
		if f := p.m.Flags[guilty.only.Flag-1]; f.Percent < 100 {
			shift := scenario.Pick(p.d, []int64{f.Percent / 4, 100 - f.Percent/4})
			return cohort{salt: f.Salt, percent: f.Percent, first: (f.First + shift) % 100, traits: f.Traits}
		}
	}
	if t.slice != (sim.Traits{}) {
		return p.mostOf(t.slice)
	}
	return p.drawCohort()
}

// drawTraits picks any value of one trait but the commonest.
func (p *plan) drawTraits(trait sim.Trait) (traits sim.Traits) {
	switch trait {
	case sim.Tenant:
		traits[trait] = uint8(p.d.Between(2, int64(syntheticTenant(p.m))-1))
	case sim.Zone:
		traits[trait] = uint8(1 + p.d.Below(len(p.m.Audience[trait])))
	default:
		traits[trait] = uint8(len(p.m.Audience[trait]))
	}
	return traits
}

// users says whom the cohort is a share of.
func (c cohort) users(m *sim.Model) string {
	wordings := []string{"users in %s", "the tenant %s", "users of the app's version %s", "%s requests"}
	for trait, value := range c.traits {
		if value != 0 {
			return fmt.Sprintf(wordings[trait], m.Audience[trait][value-1].Name)
		}
	}
	return "users"
}
