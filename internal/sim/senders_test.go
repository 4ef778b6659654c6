package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestWhatASenderAddsGoesDownWithTheCalls(t *testing.T) {
	m := withOptions(pair(schema.Service))
	m.Flags = []Flag{{Name: "beta", Node: 0, Percent: 30}}
	m.Senders = []Sender{{Node: 0, Instance: None, Only: Slice{Flag: 1}}}
	broken := onOp(1, Errors, 1)
	broken.Only.Senders = 1
	near(t, "the share that fails", meanOf(play(m, broken), 0, failing), 0.3, 0.08)
}

func TestWhatASenderAddsComesBackWithItsReply(t *testing.T) {
	m := withOptions(pair(schema.Service))
	replicate(m, 2, 0)
	m.Senders = []Sender{{Node: 1, Instance: m.Nodes[1].First}}
	// The caller reads this parameter once its call has returned.
	counted := onOp(0, MisreportedErrors, 1)
	counted.Only.Senders = 1
	near(t, "the share that met one replica of two", meanOf(play(m, counted), 0, failing, "op"), 0.5, 0.08)
}
