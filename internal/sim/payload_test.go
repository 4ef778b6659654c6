package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func withOptions(m *Model) *Model {
	m.Optional = true
	return m
}

const completed = "completed.ratio"

func TestAnEmptyReplyFailsOnlyACallerThatNeedsTheData(t *testing.T) {
	lenient := play(withOptions(pair(schema.Service)), onOp(1, EmptyReplies, 0.3))
	near(t, "the share that fails", meanOf(lenient, 0, failing), 0, 0)
	near(t, "the share completed", meanOf(lenient, 0, completed, "op"), 0.7, 0.03)

	strict := play(withOptions(pair(schema.Service)), onOp(1, EmptyReplies, 0.3), onLink(0, Strict, 1))
	near(t, "the share that fails at the caller", meanOf(strict, 0, failing), 0.3, 0.05)
	near(t, "the share that fails at the callee", meanOf(strict, 1, failing), 0, 0)
}

func TestASkippedCallIsMissedOnlyByTheUser(t *testing.T) {
	s := play(withOptions(pair(schema.Service)), onLink(0, SkipCalls, 0.4))
	near(t, "the callee's calls", meanOf(s, 1, served), 60, 0.04)
	near(t, "the share completed", meanOf(s, 0, completed, "op"), 0.6, 0.03)
}

func TestAMalformedMessageFailsItsConsumerAndNotItsProducer(t *testing.T) {
	s := play(withOptions(queued()), onLink(0, BadRequests, 0.1), onNode(1, RetryLimit, 2))
	near(t, "the share that fails at the producer", meanOf(s, 0, failing), 0, 0)
	near(t, "the share of dead letters", meanOf(s, 1, "dead_letter.ratio"), 0.1, 0.1)
	near(t, "the share that fails at the consumer", meanOf(s, 2, failing), 0.3/1.2, 0.1)
}

func TestLargerPayloadsCostTheirReader(t *testing.T) {
	requests := play(withOptions(pair(schema.Service)), onLink(0, RequestSize, 8))
	near(t, "the callee's time", meanOf(requests, 1, typical), 0.008, 0.07)
	// 82 kB are 80 above twice the usual, which take 20 ms to read.
	replies := play(withOptions(pair(schema.Service)), onOp(1, ReplySize, 82))
	near(t, "the caller's time", meanOf(replies, 0, typical), 0.022, 0.1)
	near(t, "the callee's time", meanOf(replies, 1, typical), 0.001, 0.07)
}
