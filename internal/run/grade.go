package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/footprint"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/run/secret"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// maxGraderFailures in a row stop the grading.
const maxGraderFailures = 5

// A grader is one of the user's own.
type grader struct {
	*transport.Grader
	name, mark string
}

func openGraders(c *config.Config, secrets *secret.Set) ([]grader, error) {
	var graders []grader
	for _, name := range slices.Sorted(maps.Keys(c.Evaluation.Graders)) {
		form := c.Evaluation.Graders[name]
		secrets.AddCommand(form)
		if _, err := metrics.Lookup(name); err == nil {
			return nil, c.Errorf("evaluation.graders", "%q is the name of a built-in metric (want another for the grader)", name)
		}
		g, err := transport.OpenGrader(form, c.Python())
		if err != nil {
			return nil, c.Errorf("evaluation.graders", "grader %s: %w", name, err)
		}
		parts := []string{secrets.Hide(form)}
		for _, file := range g.Files {
			sum, err := footprint.Hash(file)
			if err != nil {
				return nil, err
			}
			parts = append(parts, sum)
		}
		graders = append(graders, grader{Grader: g, name: name, mark: hashOf(parts)})
	}
	return graders, nil
}

// A grading asks the graders about each answered trial that they have not graded.
type grading struct {
	notes
	graders []grader
	folder  *results.Folder
	workers int
	timeout time.Duration

	mu sync.Mutex
	// failed counts the requests that gave no grade, and inRow the latest of each grader.
	failed int
	inRow  map[string]int
}

type gradeRequest struct {
	grader
	trial  schema.Trial
	record schema.CaseRecord
}

func (r gradeRequest) key() results.GradeKey {
	return results.GradeKey{TrialKey: r.trial.TrialKey, Grader: r.name, Mark: r.mark}
}

func (p *plan) grade(ctx context.Context, f *results.Folder) error {
	if len(p.graders) == 0 {
		return nil
	}
	g := &grading{
		notes: p.notes, graders: p.graders, folder: f, inRow: map[string]int{},
		workers: cmp.Or(p.Config.Run.Concurrency, paidConcurrency), timeout: time.Duration(p.Config.Run.Timeout),
	}
	return g.run(ctx)
}

func (g *grading) run(ctx context.Context) error {
	// Requests in flight are paid for, so a failure only keeps more from starting.
	starting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	queue := make(chan gradeRequest)
	var workers sync.WaitGroup
	for range g.workers {
		workers.Go(func() {
			for r := range queue {
				if err := g.ask(ctx, r); err != nil {
					stop(err)
				}
			}
		})
	}
	asked := 0
	err := g.eachWanted(func(r gradeRequest) error {
		if asked == 0 {
			g.say("Grading the trials in %s.", g.folder.Dir)
		}
		asked++
		queue <- r
		return context.Cause(starting)
	})
	close(queue)
	workers.Wait()
	if err == nil {
		err = context.Cause(starting)
	}
	if err == nil && g.failed > 0 {
		g.say("%d of %s failed, and stay unknown. Run the same command to try again.", g.failed, text.Count(asked, "grade"))
	}
	return err
}

func (g *grading) eachWanted(visit func(gradeRequest) error) error {
	given, err := results.Grades(g.folder.Dir)
	if err != nil {
		return err
	}
	cases := map[string]schema.CaseRecord{}
	if err := results.Cases(g.folder.Dir, func(c schema.CaseRecord) { cases[c.Digest] = c }); err != nil {
		return err
	}
	return results.WholeTrials(g.folder.Dir, func(t schema.Trial) error {
		for _, grader := range g.graders {
			r := gradeRequest{grader: grader, trial: t, record: cases[t.Digest]}
			if _, graded := given[r.key()]; graded || t.Status != schema.Answered || r.record.Truth == nil {
				continue
			}
			if err := visit(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// ask records a grade. Its error stops the grading.
func (g *grading) ask(ctx context.Context, r gradeRequest) error {
	if g.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, g.timeout, fmt.Errorf("no grade within the time limit of %v", g.timeout))
		defer cancel()
	}
	grade, err := r.Grade(ctx, r.trial, r.record)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		g.inRow[r.name] = 0
		grade.Why = g.secrets.Hide(grade.Why)
		return g.folder.AppendGrade(r.key(), grade)
	}
	g.failed++
	g.inRow[r.name]++
	if g.inRow[r.name] >= maxGraderFailures {
		return fmt.Errorf("the grader %s failed %d times in a row. The trials are kept: mend it, and run the same command", r.name, maxGraderFailures)
	}
	if g.inRow[r.name] == 1 {
		g.say("The grader %s failed on case %s: %v", r.name, r.record.ID, err)
	}
	return nil
}
