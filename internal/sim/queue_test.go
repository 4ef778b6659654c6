package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// queued is a service that publishes 100 messages a second, which take 50 ms to consume.
// The consumer calls the service s2.
func queued() *Model {
	m := tree(100, Op{Work: Millisecond}, []int32{1}, []int32{2}, nil)
	m.Nodes[1].Kind = schema.Queue
	consume := m.Ops[1]
	consume.Work = 49 * Millisecond
	m.Ops[1].Count, m.Ops[1].Deliver = 0, int32(len(m.Steps))
	m.Steps = append(m.Steps, Step{Op: int32(len(m.Ops)), Link: None, Chance: million, Times: 1})
	m.Ops = append(m.Ops, consume)
	return m
}

func TestTooFewConsumersLeaveABacklog(t *testing.T) {
	s := play(queued(), onNode(1, Consumers, 2))
	near(t, "deliveries a second", meanOf(s, 1, "delivery.rate"), 2/0.05, 0.02)
	near(t, "the share of requests that fail", meanOf(s, 0, failing), 0, 0)
	// It grows by 60 a second, and the scrapes are at 97.5 seconds on average.
	near(t, "the depth", meanOf(s, 1, "queue.depth"), 60*97.5, 0.05)
}

func TestAMessageIsDeadAfterItsLastRetry(t *testing.T) {
	s := play(queued(), onNode(1, RetryLimit, 1), onNode(1, ConsumeFailures, 0.5))
	near(t, "the share of dead letters", meanOf(s, 1, "dead_letter.ratio"), 0.25, 0.05)
}
