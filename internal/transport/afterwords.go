package transport

import (
	"context"
	"time"

	"github.com/rcabench/rcabench/internal/protocol"
)

// An answer ends the agent's turn, but some agents go on: they report their usage
// last, or answer twice. A report need not name its trial, so it can only be told from
// the next trial's by waiting for it.
const (
	// patientWait is for an agent that is new, or that has reported late before.
	patientWait = 500 * time.Millisecond
	// briefWait is for what was sent together with the last message.
	briefWait = 2 * time.Millisecond
)

// hearOut reads what the agent sends after its answer, until it has been silent for
// a while. Usage counts toward the trial, and anything else is passed over. It reports
// whether there was usage.
func (c *conversation) hearOut(ctx context.Context, wait time.Duration) (reported bool) {
	c.task.Record().stopClock()
	ctx, cancel := context.WithTimeout(ctx, 2*patientWait)
	defer cancel()
	for {
		soon, cancel := context.WithTimeout(ctx, wait)
		m, err := c.receive(soon)
		cancel()
		if err != nil {
			return reported
		}
		if m.Type == protocol.Usage && (m.Trial == "" || m.Trial == c.id) {
			_ = notice(m, c.task)
			reported, wait = true, 10*briefWait
		}
	}
}
