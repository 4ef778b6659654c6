package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestABadCredentialFailsEveryCall(t *testing.T) {
	for p, text := range map[Param]string{TLSValid: "certificate has expired", AuthValid: "password authentication failed"} {
		s := play(pair(schema.Database), onNode(1, p, 0))
		near(t, "the share that fails", meanOf(s, 0, failing), 1, 0)
		if says(s, 0, text) == 0 {
			t.Errorf("the caller never says %q", text)
		}
	}
}
