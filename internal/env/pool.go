package env

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/schema"
)

const (
	// DefaultMemory is in megabytes.
	DefaultMemory = 512
	// lookAhead is how many cases are made ahead for a client that takes them in turn.
	lookAhead  = 4
	maxSources = 64
)

// Options say where the cases come from.
type Options struct {
	// Recipe has the defaults of generated cases, and the only files that they may use.
	Recipe suite.Recipe
	// Dataset, if set, is a folder that has the cases instead.
	Dataset string
	// HopRange is a run's acceptable_answer_range.
	HopRange int
	// Memory bounds the megabytes of the cases that are kept. It is DefaultMemory if 0.
	Memory int
}

// A source has a case for every seed. It is safe for concurrent use.
type source interface {
	// size is the number of seeds after which the cases come round again, or 0.
	size() int
	load(ctx context.Context, seed int64, mode schema.Mode) (*loaded, error)
}

// A series is a source, and how far the clients that name no seed have got in it.
type series struct {
	source
	next atomic.Int64
}

// A Pool starts environments, which share their cases. It is safe for concurrent use.
type Pool struct {
	recipe   suite.Recipe
	hopRange int
	data     *dataset.Dataset
	series   *lru.Cache[string, func() (*series, error)]
	shelf    *shelf
	// Several clients may wait for one case, so only closing the pool calls it off.
	open  context.Context
	close context.CancelFunc
}

// NewPool opens the dataset, and makes no case yet.
func NewPool(o Options) (*Pool, error) {
	p := &Pool{recipe: o.Recipe, hopRange: o.HopRange, shelf: newShelf(int64(cmp.Or(o.Memory, DefaultMemory)) << 20)}
	var err error
	if o.Dataset != "" {
		p.data, err = dataset.Open(o.Dataset)
	}
	if err != nil {
		return nil, err
	}
	p.open, p.close = context.WithCancel(context.Background())
	p.series, err = lru.New[string, func() (*series, error)](maxSources)
	return p, err
}

// Close stops the making of cases.
func (p *Pool) Close() { p.close() }

// Reset starts an environment, which the caller must play to its end or close.
func (p *Pool) Reset(spec Spec) (*Env, error) {
	spec.hopRange = p.hopRange
	spec, err := spec.checked()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadSpec, err)
	}
	name, from, err := p.seriesOf(spec)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadSpec, err)
	}
	keyOf := func(seed int64) caseKey { return caseKey{name, seed, spec.condition(), spec.paysFixes()} }
	loader := func(seed int64) func() (*loaded, error) {
		return func() (*loaded, error) {
			c, err := from.load(p.open, seed, spec.Mode)
			if err != nil {
				return nil, err
			}
			if spec.paysFixes() {
				c.fixes = episode.NewFixTester(c.truth)
			}
			return c, c.stage(spec.Mode, spec.condition())
		}
	}
	inTurn := spec.Seed == nil || *spec.Seed == 0 || p.shelf.has(keyOf(*spec.Seed-1))
	if spec.Seed == nil {
		spec.Seed = new(from.next.Add(1) - 1)
	}
	c, release, err := p.shelf.take(keyOf(*spec.Seed), loader(*spec.Seed))
	if err != nil {
		return nil, err
	}
	if inTurn && len(spec.NextSeeds) == 0 {
		for i := range int64(lookAhead) {
			spec.NextSeeds = append(spec.NextSeeds, *spec.Seed+1+i)
		}
	}
	for _, seed := range spec.NextSeeds {
		p.shelf.prepare(p.open, keyOf(seed), loader(seed))
	}
	e, err := start(spec, c, release)
	if err != nil {
		release()
		return nil, err
	}
	e.Cases = from.size()
	return e, nil
}

func (p *Pool) seriesOf(spec Spec) (name string, _ *series, _ error) {
	selection, err := json.Marshal(spec.Selection)
	if err != nil {
		return "", nil, err
	}
	name = string(spec.Mode) + string(selection)
	get := sync.OnceValues(func() (*series, error) { return p.newSeries(spec) })
	p.series.ContainsOrAdd(name, get)
	if kept, ok := p.series.Get(name); ok {
		get = kept
	}
	s, err := get()
	if err != nil {
		p.series.Remove(name)
	}
	return name, s, err
}

func (p *Pool) newSeries(spec Spec) (*series, error) {
	s := &series{}
	var err error
	if p.data != nil {
		s.source, err = newStored(p.data, spec.Selection, spec.Mode)
		return s, err
	}
	s.source, err = newGenerated(p.recipe, spec.Selection)
	if spec.Split == Train {
		// A trainer that starts again, or has several servers, must not meet the same cases.
		s.next.Store(rand.Int64N(1 << 40))
	}
	return s, err
}
