package episode

import (
	"errors"
	"fmt"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
)

// maxShed is the share of the twin's successful requests that a mended system may lack.
const maxShed = 0.02

// TryFix applies actions, each in either form, to a fork of the incident. It returns
// nil if the system recovers, with no more actions than the proven fix has and no
// traffic shed, and else why not.
func (c *Case) TryFix(actions []string) error {
	if most := len(c.Truth().Fix); len(actions) > most {
		return fmt.Errorf("it has %s, and the proven fix has %d", text.Count(len(actions), "action"), most)
	}
	e, err := c.Remediate(Options{})
	if err != nil {
		return err
	}
	e.sim.Mute()
	for _, action := range actions {
		m, tool, err := readMove(encode(action), e.tools)
		if err == nil && !tool.writes {
			err = fmt.Errorf("%s changes nothing", tool.Name)
		}
		if err == nil {
			_, err = e.play(m, tool)
		}
		if err != nil {
			return err
		}
	}
	if !c.recovers(e.sim, e.changed) {
		return errors.New("the system did not recover")
	}
	if shed := c.shed(e.sim); shed > maxShed {
		return fmt.Errorf("the page cleared, but %.0f%% fewer requests succeed than without the fault", 100*shed)
	}
	return nil
}

// shed compares the requests that succeeded in the last two minutes with the twin's.
func (c *Case) shed(s *sim.Sim) float64 {
	last := lastFrame(s)
	succeeded := func(s *sim.Sim) float64 {
		return float64(s.TotalsAt(last).Succeeded - s.TotalsAt(last-2*scrapesInMinute).Succeeded)
	}
	return 1 - succeeded(s)/max(1, succeeded(c.twin.through(last)))
}
