package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/run/progress"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// providerWaits are the pauses before a trial of an outside agent is played again
// after a provider error. The llm agent retries each call itself.
var providerWaits = [...]time.Duration{time.Second, 5 * time.Second}

// A schedule hands the trials of a run to its workers.
type schedule struct {
	*plan
	folder  *results.Folder
	ledger  *ledger
	tracker *tracker
	display *progress.Display
	log     *slog.Logger
	limiter *rate.Limiter
	// starting ends when no further trial should start. Those in flight are paid
	// for, and go on.
	starting context.Context
	stop     context.CancelCauseFunc
}

func (p *plan) playAll(ctx context.Context, f *results.Folder, l *ledger, t *tracker) error {
	total, kept := len(p.players)*p.perAgent(), l.keptInAll()
	switch {
	case total == 0:
		p.say("Shard %s has no case. Keep %s: it shows that none is missing.", p.cases.shard, f.Dir)
		return nil
	case kept == total:
		p.say("Nothing new was run: %s already holds all %s.", f.Dir, text.Count(total, "trial"))
		p.sayReused(f.Started())
		return nil
	case l.overBudget() != nil:
		return fmt.Errorf("nothing new was run: %w", l.overBudget())
	case kept > 0:
		p.say("Resuming %s: %d of %d trials are kept, %d to run.", f.Dir, kept, total, total-kept)
		p.sayReused(f.Started())
	default:
		p.say("Running %s (%s), %d at a time.", text.Count(total, "trial"), p.size(), p.workers())
	}
	logFile, err := f.OpenLog()
	if err != nil {
		return err
	}
	defer logFile.Close()
	s := schedule{plan: p, folder: f, ledger: l, tracker: t, log: slog.New(slog.NewTextHandler(logFile, nil)), limiter: rate.NewLimiter(rate.Inf, 1)}
	if perMinute := p.Config.Run.RateLimit; perMinute > 0 {
		s.limiter = rate.NewLimiter(rate.Limit(perMinute/60), 1)
	}
	s.log.Info("start", "command", p.header.Command, "trials", total, "kept", kept, "workers", p.workers())
	err = s.run(ctx)
	if errors.Is(err, errSettled) {
		s.log.Info("settled")
		p.say("The verdict is settled after %d of %d trials. The same command without --baseline plays the rest.", l.keptInAll(), total)
		return nil
	}
	if done := l.keptInAll(); err != nil && done < total {
		s.log.Error("stop", "reason", p.secrets.Hide(err.Error()))
		return fmt.Errorf("%w\n%d of %d trials are finished in %s; the same command without --overwrite goes on from there", err, done, total, f.Dir)
	}
	s.log.Info("end")
	if left := total - l.keptInAll(); left > 0 {
		p.say("The provider failed in %s, which the scores leave out. Run the same command to try again.", text.Count(left, "trial"))
	}
	return nil
}

// run returns why it stopped early, if it did.
func (s *schedule) run(ctx context.Context) error {
	var tasks []progress.Task
	for _, pl := range s.players {
		tasks = append(tasks, progress.Task{Name: pl.Name, Done: s.ledger.keptOf(pl.Name), Total: s.perAgent()})
	}
	s.display = progress.Start(s.Stderr, tasks...)
	defer s.display.Close()
	s.starting, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	for i, batch := range s.batches() {
		if i > 0 {
			if err := s.stopIfSettled(batch); err != nil {
				return err
			}
		}
		if err := s.playCases(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// playCases returns once no trial is in flight.
func (s *schedule) playCases(ctx context.Context, entries []dataset.Entry) error {
	var workers sync.WaitGroup
	// Staging ahead keeps the cores busy while the workers share one case.
	cases := make(chan []job, min(s.workers(), runtime.GOMAXPROCS(0)))
	workers.Go(func() {
		defer close(cases)
		for _, e := range entries {
			if jobs := s.jobs(e, s.ledger.wanted); len(jobs) > 0 && s.starting.Err() == nil {
				stage := jobs[0].scene
				cases <- jobs
				workers.Go(func() { _, _ = stage() })
			}
		}
	})
	queue := make(chan job)
	for range s.workers() {
		workers.Go(func() {
			for j := range queue {
				if err := s.do(ctx, j); err != nil {
					s.stop(err)
				}
			}
		})
	}
	for jobs := range cases {
		for i := range jobs {
			queue <- jobs[i]
			jobs[i] = job{} // frees the scene
		}
	}
	close(queue)
	workers.Wait()
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return context.Cause(s.starting)
}

// do plays and records one job. Each attempt is recorded, since each is paid for.
// An error stops the run.
func (s *schedule) do(ctx context.Context, j job) error {
	for attempt := 0; s.starting.Err() == nil; attempt++ {
		if j.player.Paid() && s.limiter.Wait(s.starting) != nil {
			break
		}
		o, err := s.referee.play(ctx, j)
		if err != nil {
			return err
		}
		if err := s.tracker.learn(o.reads); err != nil {
			return err
		}
		if err := s.record(j, o.Trial); err != nil {
			return err
		}
		again := o.Status == schema.ProviderError && !o.fatal && j.player.outside && attempt < len(providerWaits)
		if err := s.ledger.overBudget(); err != nil || !again {
			s.display.Add(j.player.index, 1)
			return cmp.Or(s.ledger.judge(j.player, o), err)
		}
		sleep(s.starting, providerWaits[attempt])
	}
	return nil
}

func (s *schedule) record(j job, t schema.Trial) error {
	t.CostUSD = s.header.Cost(t)
	if err := s.folder.Append(t); err != nil {
		return err
	}
	// Waiting for the disk takes longer than playing a free trial again.
	if j.player.Paid() {
		if err := s.folder.Sync(); err != nil {
			return err
		}
	}
	firstOfItsKind := s.ledger.add(t)
	facts := []any{"agent", t.Agent, "case", j.caseID, "noise", t.NoiseLevel, "missing", t.MissingRatio, "repeat", t.Repeat, "status", t.Status, "seconds", t.Seconds}
	if t.Status == schema.Answered {
		s.log.Info("trial", facts...)
		return nil
	}
	s.log.Warn("trial", append(facts, "error", t.Error)...)
	if firstOfItsKind && t.Answer == nil && s.starting.Err() == nil {
		line, _, _ := strings.Cut(t.Error, "\n")
		s.display.Say(fmt.Sprintf("%s: first %s, on case %s: %.200s", t.Agent, t.Status, j.caseID, line))
	}
	return nil
}
