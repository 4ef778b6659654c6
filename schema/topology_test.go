package schema

import (
	"slices"
	"testing"
)

func TestAHostThatWasLeftIsNoLongerANodes(t *testing.T) {
	n := Node{Instances: []Instance{
		{Host: "drained", End: 9}, {Host: "a"}, {Host: "a"}, {Name: "nowhere"}, {Host: "b", End: 10},
	}}
	if got := n.HostsSince(10); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %v, want a and b", got)
	}
}
