package transport

import (
	"errors"
	"sync"
	"time"

	"github.com/rcabench/rcabench/schema"
)

const (
	// A step keeps this much of each query and of the reply.
	maxStepQuery = 1 << 10
	maxStepReply = 24 << 10
	// maxTokens bounds one report of usage, so that sums cannot overflow.
	maxTokens = 1e9
)

var errTrialOver = errors.New("the trial is over")

// A Recorder keeps what an agent was served and what it spent in one trial. Whatever
// serves the agent holds its lock meanwhile, so the steps are in the order served.
type Recorder struct {
	// OnStep, if set before the trial, is called as the agent is served. It must
	// not call back.
	OnStep func(schema.Step)

	mu    sync.Mutex
	steps []schema.Step
	usage *schema.Usage
	// usageUnread is set once a report could not be read, so that the sum is unknown.
	usageUnread bool
	// note tells the agent's author of something that the harness passed over.
	note string
	// answered is set if the agent's line was kept open after its answer.
	answered time.Time
	finished bool
}

// Record implements part of [Task].
func (r *Recorder) Record() *Recorder { return r }

// addStep needs the lock.
func (r *Recorder) addStep(step schema.Step) {
	r.steps = append(r.steps, step)
	if r.OnStep != nil {
		r.OnStep(step)
	}
}

// ReportUsage implements adapter.Session. It ignores counts that cannot be true.
func (r *Recorder) ReportUsage(u schema.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished || !plausible(u) {
		return
	}
	if r.usage == nil {
		r.usage = &schema.Usage{}
	}
	u.CachedTokens = min(max(u.CachedTokens, 0), u.InputTokens)
	r.usage.Add(u)
}

func plausible(u schema.Usage) bool {
	return min(u.InputTokens, u.OutputTokens) >= 0 && max(u.InputTokens, u.OutputTokens) <= maxTokens
}

func (r *Recorder) loseUsage(why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usageUnread = true
	r.note = "rcabench: the usage of this trial is unknown: " + why.Error() + "\n"
}

func (r *Recorder) stopClock() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answered = time.Now()
}

// Seconds returns how long the agent took from start to its answer, or until now.
func (r *Recorder) Seconds(start time.Time) float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	end := r.answered
	if end.IsZero() {
		end = time.Now()
	}
	return end.Sub(start).Round(time.Microsecond).Seconds()
}

// Finish refuses any later request, and adds the record to t.
func (r *Recorder) Finish(t *schema.Trial) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	t.Steps = r.steps
	t.Stderr += r.note
	if !r.usageUnread {
		t.Usage = r.usage
	}
}
