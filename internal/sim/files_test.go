package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestLeakedDescriptorsEndInRefusals(t *testing.T) {
	// They run out after 64 seconds, which leaves 86 of the 120 that are recorded.
	s := play(pair(schema.Service), onNode(1, FileLeak, MaxFiles/64))
	near(t, "the share that fails", meanOf(s, 1, failing), 86.0/120, 0.03)
	if says(s, 1, "too many open files") == 0 {
		t.Error("the log does not say why")
	}
}
