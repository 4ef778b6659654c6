package sim

import (
	"testing"
)

func TestATenantSlowsOnlyThoseOnItsHost(t *testing.T) {
	m := tree(100, Op{Work: 10 * Millisecond, CPUShare: 100}, []int32{1, 2}, nil, nil)
	host := addHost(m, 1)
	addHost(m, 2)
	// With the tenant's own 1000 millicores, the host is asked for about three times what it has.
	s := play(m, onNode(host, Burn, 3*HostMillicores))
	near(t, "a call on the crowded host", meanOf(s, 1, typical), 0.030, 0.1)
	near(t, "a call on the other", meanOf(s, 2, typical), 0.010, 0.07)
}
