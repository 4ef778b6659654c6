package suite

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// Source is the source of a generated dataset.
const Source = "simulator"

// Progress is told, by one goroutine at a time, whenever a case is done.
type Progress func(done, total int)

// Work is what generating took.
type Work struct {
	// WithoutFault counts the cases whose page has no fault behind it.
	Cases, WithoutFault int
	// Calls counts those of twins, fixes and failed draws too.
	Calls int64
}

func (w *Work) add(in *scenario.Incident) {
	w.Cases++
	w.Calls += in.Calls
	if len(in.Truth.RootCauses) == 0 {
		w.WithoutFault++
	}
}

// Generate writes the suite as a dataset, with one worker for each processor if
// workers is 0. Progress may be nil.
func (s *Suite) Generate(ctx context.Context, dir string, workers int, progress Progress) (Work, error) {
	indexes := s.Indexes()
	if len(indexes) == 0 {
		return Work{}, fmt.Errorf("shard %d of %d has none of the %d cases", s.Recipe.Shard+1, s.Recipe.Shards, s.Recipe.Count)
	}
	recipe, err := json.Marshal(s.portable())
	if err != nil {
		return Work{}, err
	}
	w, err := dataset.Create(dir, dataset.Info{
		Source: Source, GeneratorVersion: scenario.Version, Recipe: recipe, Frozen: s.Recipe.Frozen, FaultKinds: s.FaultKinds(),
	})
	if err != nil {
		return Work{}, err
	}
	defer w.Abort()

	var work Work
	var mu sync.Mutex
	group, running := errgroup.WithContext(ctx)
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	group.SetLimit(workers)
	for _, i := range indexes {
		group.Go(func() error {
			in, err := s.Case(running, i)
			if err != nil {
				return err
			}
			b := in.Bundle
			if s.Recipe.Frozen != (schema.Condition{}) {
				b = noise.Apply(b, dataset.Digest(b), s.Recipe.Frozen)
			}
			if _, err := w.Add(b, in.Truth); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			work.add(in)
			if progress != nil {
				progress(work.Cases, len(indexes))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Work{}, err
	}
	return work, w.Commit()
}

// portable is the recipe with no path of this machine in it.
func (s *Suite) portable() Recipe {
	r := s.Recipe
	r.Topologies = nil
	for _, sys := range s.systems {
		r.Topologies = append(r.Topologies, sys.Source.Name)
	}
	if r.Catalogue != "" {
		r.Catalogue = filepath.Base(r.Catalogue)
	}
	return r
}
