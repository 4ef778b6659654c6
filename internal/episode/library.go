package episode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Task is a named scenario, as it is listed before it is played.
type Task struct {
	ID         string `json:"task_id"`
	Difficulty string `json:"difficulty"`
	Alert      string `json:"alert"`
}

// ErrUnknownTask is wrapped by the error for a name that no task has.
var ErrUnknownTask = errors.New("unknown task")

// A Library makes cases from seeds, and keeps the latest, since finding one takes
// as long as a hundred steps. It is safe for concurrent use.
type Library struct {
	catalogue *scenario.Catalogue
	shelf     *lru.Cache[caseKey, func() (*Case, error)]
}

type caseKey struct {
	task string
	seed int64
}

const shelfSize = 64

// NewLibrary knows the built-in scenarios and fault kinds.
func NewLibrary() (*Library, error) {
	c, err := scenario.ReadCatalogue("")
	if err != nil {
		return nil, err
	}
	shelf, err := lru.New[caseKey, func() (*Case, error)](shelfSize)
	return &Library{c, shelf}, err
}

// Tasks lists the named scenarios on the five-service topology.
func (l *Library) Tasks() []Task {
	var tasks []Task
	for _, n := range l.catalogue.Scenarios {
		if n.Topology == scenario.NamedTopology {
			tasks = append(tasks, Task{n.Name, n.Level, cmp.Or(n.Rule, "An alert") + " fires on " + n.Page})
		}
	}
	return tasks
}

// Named returns the case that `generate --scenario task --seed seed` freezes. With
// no task, the seed picks one.
func (l *Library) Named(ctx context.Context, task string, seed int64) (*Case, error) {
	if task == "" {
		task = scenario.Pick(scenario.NewDice(uint64(seed)), l.Tasks()).ID
	}
	if l.catalogue.Scenario(task) == nil {
		return nil, fmt.Errorf("%w %q (want one that `rcabench list scenarios` shows)", ErrUnknownTask, text.Clip(task, maxName))
	}
	return l.fetch(ctx, task, suite.Recipe{Scenarios: []string{task}, Seed: seed})
}

// ForTriage returns a CPU, memory, disk or network incident, each as likely as
// another.
func (l *Library) ForTriage(ctx context.Context, seed int64) (*Case, error) {
	resource := scenario.Pick(scenario.NewDice(uint64(seed)), []string{scenario.CPU, scenario.Memory, scenario.Disk, scenario.Network})
	kinds := slices.DeleteFunc(TriageKinds(l.catalogue), func(name string) bool { return l.catalogue.Kind(name).Resource() != resource })
	return l.fetch(ctx, "", suite.Recipe{Kinds: kinds, Seed: seed, Topologies: []string{"mini", "shop"}, Difficulties: []string{scenario.Easy}})
}

// Drawn returns a case of a suite that can be played in a mode. It is not kept.
func (l *Library) Drawn(ctx context.Context, suiteName string, mode schema.Mode, seed int64) (*Case, error) {
	r := suite.Recipe{Suite: suiteName, Seed: seed}
	if mode == schema.Triage {
		r.Kinds = TriageKinds(l.catalogue)
	}
	s, err := suite.New(r)
	if err != nil {
		return nil, err
	}
	// A case's place in its suite decides its level and its sort of fault.
	in, err := s.Case(ctx, scenario.NewDice(uint64(seed)).Below(suite.DefaultCount))
	if err != nil {
		return nil, err
	}
	return NewCase(in), nil
}

// TriageKinds lists the fault kinds that can be triaged.
func TriageKinds(c *scenario.Catalogue) []string {
	var names []string
	for _, k := range c.Kinds {
		if k.Resource() != "" {
			names = append(names, k.Name)
		}
	}
	return names
}

func (l *Library) fetch(ctx context.Context, task string, r suite.Recipe) (*Case, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	key := caseKey{task, r.Seed}
	if get, kept := l.shelf.Get(key); kept {
		return get()
	}
	get := sync.OnceValues(func() (*Case, error) {
		s, err := suite.New(r)
		if err != nil {
			return nil, err
		}
		// Others may be waiting for the same case, so one caller cannot call it off.
		in, err := s.Case(context.WithoutCancel(ctx), 0)
		if err != nil {
			return nil, err
		}
		return NewCase(in), nil
	})
	if earlier, raced, _ := l.shelf.PeekOrAdd(key, get); raced {
		get = earlier
	}
	return get()
}
