package sim

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestACredentialWorksUntilItHasRunOut(t *testing.T) {
	for _, spent := range []Change{onNode(1, CertificateSpent, 1), onNode(0, TokenSpent, 1)} {
		spent.Ramp = Warmup + 90*Second
		s := play(withOptions(pair(schema.Service)), spent)
		near(t, "the share that fails", meanOf(s, 0, failing), 0.25, 0.01)
	}
}
