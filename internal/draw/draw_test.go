package draw

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// layered is a call graph in which each node has one or two callers nearer the entry.
func layered(nodes int) (t schema.Topology) {
	rng := rand.New(rand.NewPCG(1, 1))
	name := func(i int) string { return fmt.Sprint("service-", i) }
	for i := range nodes {
		t.Nodes = append(t.Nodes, schema.Node{Name: name(i)})
		if i > 0 {
			t.Edges = append(t.Edges, schema.Edge{From: name((i - 1) / 3), To: name(i)})
		}
		if i > 9 && rng.IntN(3) == 0 {
			t.Edges = append(t.Edges, schema.Edge{From: name(rng.IntN(i / 3)), To: name(i)})
		}
	}
	return t
}

type rectangle struct {
	X      float64 `xml:"x,attr"`
	Y      float64 `xml:"y,attr"`
	Width  float64 `xml:"width,attr"`
	Height float64 `xml:"height,attr"`
}

// boxes reads the nodes back from a picture, and checks that each is in view and
// covers no other.
func boxes(t *testing.T, svg string) map[string]rectangle {
	t.Helper()
	var picture struct {
		rectangle
		Nodes []struct {
			Name string    `xml:"data-node,attr"`
			Box  rectangle `xml:"rect"`
		} `xml:"g>g"`
	}
	if err := xml.Unmarshal([]byte(svg), &picture); err != nil {
		t.Fatal(err)
	}
	all := map[string]rectangle{}
	for _, n := range picture.Nodes {
		a := n.Box
		if !(a.X >= 0 && a.Y >= 0 && a.X+a.Width <= picture.Width && a.Y+a.Height <= picture.Height) {
			t.Errorf("%s at %v is outside %v", n.Name, a, picture.rectangle)
		}
		for other, b := range all {
			if a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height {
				t.Errorf("%s covers %s", n.Name, other)
			}
		}
		all[n.Name] = a
	}
	return all
}

func TestCallersStandLeftOfWhatTheyCall(t *testing.T) {
	topology := layered(200)
	svg := Graph(topology, Marks{Page: "service-0", Named: []string{"service-0", "service-1"}})
	all := boxes(t, svg)
	for _, e := range topology.Edges {
		if all[e.From].X >= all[e.To].X {
			t.Errorf("%s is not left of %s", e.From, e.To)
		}
	}
	if svg != Graph(topology, Marks{Page: "service-0", Named: []string{"service-0", "service-1"}}) {
		t.Error("the same graph gave two pictures")
	}
}

func TestALoopIsBrokenAtTheCallThatLeadsBack(t *testing.T) {
	var topology schema.Topology
	for _, name := range strings.Fields("edge basket pricing tax checkout") {
		topology.Nodes = append(topology.Nodes, schema.Node{Name: name})
	}
	for _, call := range strings.Fields("edge>basket basket>pricing pricing>tax tax>checkout edge>checkout checkout>basket") {
		from, to, _ := strings.Cut(call, ">")
		topology.Edges = append(topology.Edges, schema.Edge{From: from, To: to})
	}
	all := boxes(t, Graph(topology, Marks{}))
	for _, e := range topology.Edges {
		if back := all[e.From].X > all[e.To].X; back != (e.From == "tax") {
			t.Errorf("%s to %s runs leftwards: %v", e.From, e.To, back)
		}
	}
}

func TestTheTruePathCrossesACallThatTheTopologyLacks(t *testing.T) {
	topology := schema.Topology{Nodes: []schema.Node{{Name: "edge"}, {Name: "cart"}, {Name: "db"}}, Edges: []schema.Edge{{From: "cart", To: "db"}}}
	truth := &schema.Truth{Chain: []schema.ChainEdge{{From: "db", To: "cart"}, {From: "cart", To: "edge"}}}
	svg := Graph(topology, Marks{Truth: truth})
	_, path, _ := strings.Cut(svg, `fill="none" `+trueStroke)
	path, _, _ = strings.Cut(path, "/>")
	if steps, arrows := strings.Count(path, "C"), strings.Count(svg, "v8z"); steps != 2 || arrows != 1 {
		t.Errorf("the path has %d steps and %d arrows, want 2 and 1", steps, arrows)
	}
}

func TestAnyGraphIsDrawn(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for nodes := range 40 {
		topology := schema.Topology{Nodes: layered(nodes).Nodes}
		// These make loops, repeat each other and name nodes that are not there.
		for range rng.IntN(3*nodes + 1) {
			topology.Edges = append(topology.Edges, schema.Edge{From: fmt.Sprint("service-", rng.IntN(nodes+1)), To: fmt.Sprint("service-", rng.IntN(nodes+1))})
		}
		if got := len(boxes(t, Graph(topology, Marks{Answer: []string{"service-3"}}))); got != nodes {
			t.Errorf("%d of %d nodes are drawn", got, nodes)
		}
	}
}

func TestAHugeGraphKeepsWhatIsMarked(t *testing.T) {
	var named []string
	for _, n := range layered(100).Nodes {
		named = append(named, n.Name)
	}
	svg := Graph(layered(2000), Marks{Limit: 50, Named: named, Truth: &schema.Truth{RootCauses: []schema.RootCause{{Node: "service-1999"}}}})
	if _, drawn := boxes(t, svg)["service-1999"]; !drawn || !strings.Contains(svg, "farther nodes are not drawn") {
		t.Error("the root or the note is missing")
	}
}

func TestTicks(t *testing.T) {
	for most, want := range map[float64]float64{0.3: 0.1, 1: 0.2, 0.5: 0.1, 26_000: 10_000, 9: 2} {
		if got := tickStep(most); fmt.Sprintf("%.6g", got) != fmt.Sprintf("%.6g", want) {
			t.Errorf("the step up to %v is %v, want %v", most, got, want)
		}
	}
}

func BenchmarkGraphOf200Nodes(b *testing.B) {
	topology := layered(200)
	for b.Loop() {
		Graph(topology, Marks{Page: "service-0"})
	}
}
