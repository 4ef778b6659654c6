package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestARemarkIsWrittenWhileItHolds(t *testing.T) {
	remark := onNode(1, Remark, 1)
	remark.Text, remark.At, remark.Until = "warn: quota nearly spent", 60*Second, 63*Second
	lines := play(pair(schema.Service), remark).Logs(1)
	if len(lines) != 3 || lines[0].Level != "warn" || lines[0].Message != "quota nearly spent" {
		t.Errorf("got %v, want one warning for each of three seconds", lines)
	}
}
