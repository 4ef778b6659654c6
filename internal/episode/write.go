package episode

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A write is a move that changed the system.
type write struct {
	step int
	move schema.Move
	node string
	// done is what was applied, and when: the move, then any undoing of it.
	done []deed
	// inverse puts its settings back.
	inverse []schema.Action
	undone  bool
}

type deed struct {
	at     int64
	action schema.Action
}

// settingNamed finds the key of a node's setting, in whatever case it is written.
func settingNamed(s *sim.Sim, at place, written string) (string, error) {
	keys := slices.Sorted(maps.Keys(s.Model().Settings(at.index)))
	if i := slices.IndexFunc(keys, func(key string) bool { return sameWord(key, written) }); i >= 0 {
		return keys[i], nil
	}
	if len(keys) == 0 {
		return "", fmt.Errorf("%s has no settings", at.Name)
	}
	return "", fmt.Errorf("%s has no setting %q (want %s)", at.Name, text.Clip(written, maxName), text.Or(keys))
}

func settingOf(s *sim.Sim, at place, key string) any {
	return s.Value(s.Model().Settings(at.index)[key])
}

// valueLike reads text as the type of the current value. The simulation refuses
// what is still of another type.
func valueLike(current, value any) any {
	written, isText := value.(string)
	if !isText {
		return value
	}
	switch current.(type) {
	case bool:
		if on, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(written))); err == nil {
			return on
		}
	case float64:
		if number, err := strconv.ParseFloat(strings.TrimSpace(written), 64); err == nil {
			return number
		}
	}
	return text.Clip(written, maxName)
}

// maxScale bounds the factor of scale_service, and its inverse.
const maxScale = 16

// actionsOf turns a writing move into what the simulation does. Only the first
// action can fail there.
func actionsOf(s *sim.Sim, m schema.Move, at place) ([]schema.Action, error) {
	set := func(key string, value any) schema.Action {
		return schema.Action{Type: sim.UpdateConfig, Service: at.Name, Key: key, Value: value}
	}
	switch {
	case m.Type == schema.UndoChange:
		return []schema.Action{{Type: m.Type, Service: at.Name, Key: m.Key}}, nil
	case at.Kind == schema.Host && m.Type != schema.FailOver:
		return nil, fmt.Errorf("%s is a host, which only %s changes", at.Name, schema.FailOver)
	case m.Type == schema.UpdateConfig:
		return []schema.Action{set(m.Key, valueLike(settingOf(s, at, m.Key), m.Value))}, nil
	case m.Type != schema.ScaleService:
		return []schema.Action{{Type: m.Type, Service: at.Name, Instance: at.instance}}, nil
	}
	factor, ok := 2.0, true
	if m.Value != nil {
		factor, ok = valueLike(factor, m.Value).(float64)
	}
	if !ok || !(1.0/maxScale <= factor && factor <= maxScale) {
		return nil, fmt.Errorf("value wants a factor from 1/%d to %d", maxScale, maxScale)
	}
	var actions []schema.Action
	for _, limit := range []sim.Param{sim.CPULimit, sim.MemoryLimit} {
		key := limit.Def().Name
		now, _ := settingOf(s, at, key).(float64)
		actions = append(actions, set(key, min(math.Ceil(now*factor), sim.MaxValue)))
	}
	return actions, nil
}

// apply does a writing move, and says what it did.
func (e *Remediation) apply(m schema.Move, at place) (*write, string, error) {
	actions, err := actionsOf(e.sim, m, at)
	if err != nil {
		return nil, "", err
	}
	w := &write{step: e.step, move: m, node: at.Name}
	var said []string
	for _, a := range actions {
		if a.Type == sim.UpdateConfig {
			inverse := a
			inverse.Value = settingOf(e.sim, at, a.Key)
			w.inverse, said = append(w.inverse, inverse), append(said, sim.ChangeMessage(a.Key, inverse.Value, a.Value))
		}
		if err := e.do(w, a); err != nil {
			return nil, "", err
		}
	}
	e.writes = append(e.writes, w)
	did := map[string]string{
		schema.RestartService: "restarted", schema.RollbackDeployment: "rolled back", schema.FailOver: "failed over", schema.RerouteTraffic: "traffic rerouted",
		schema.RepairData: "data checked and rebuilt", schema.UndoChange: m.Key + " undone",
	}[m.Type]
	if did == "" {
		return w, at.Name + ": " + strings.Join(said, ", "), nil
	}
	return w, cmp.Or(at.instance, at.Name) + ": " + did, nil
}

func (e *Remediation) do(w *write, a schema.Action) error {
	if err := e.sim.Apply(a); err != nil {
		return err
	}
	e.changed = e.sim.Now()
	w.done = append(w.done, deed{e.changed, a})
	return nil
}
