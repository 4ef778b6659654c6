package scenario

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

var randomName = regexp.MustCompile(`^random-([0-9]+)$`)

const (
	usualServices = 16
	maxServices   = 1000
	// Each domain of this many services has its own gateway and traffic.
	domainSize = 20
	deepest    = 4
)

var subjects = strings.Fields(`account address archive asset badge basket billing campaign claim comment contract coupon
	credit delivery device document entitlement feed fleet forecast fraud gallery identity invoice journey ledger licence
	listing loyalty media member offer partner permit playlist policy preference quota rating refund report roster
	schedule subscription survey tariff tenant ticket transfer wallet warranty`)

type randomService struct {
	node, depth int
	// rate is a floor on its calls a second.
	rate float64
}

type grower struct {
	topologyFile
	d        *Dice
	services []randomService
}

// randomTopology grows a system of so many services, with the balancers, stores and
// queues that they need.
func randomTopology(size string, seed uint64) (topologyFile, error) {
	count, err := strconv.Atoi(size)
	if err != nil || count < 2 || count > maxServices {
		return topologyFile{}, fmt.Errorf("random-%s has too few or too many services (want 2 to %d)", size, maxServices)
	}
	g := &grower{d: NewDice(seed + uint64(count))}
	names := Shuffled(g.d, subjects)
	for i := range count {
		name := names[i%len(names)]
		if i >= len(names) {
			name += strconv.Itoa(i/len(names) + 1)
		}
		g.addService(name, i)
	}
	instances := 0
	for _, n := range g.Nodes {
		instances += max(n.Replicas, 1)
	}
	g.Hosts = max(2, instances/7)
	return g.topologyFile, nil
}

func (g *grower) add(n nodeSpec) int {
	g.Nodes = append(g.Nodes, n)
	return len(g.Nodes) - 1
}

func (g *grower) call(from int, c callSpec) {
	e := &g.Nodes[from].Endpoints[0]
	c.Parallel = len(e.Calls) > 0 && !c.OnMiss && g.d.Chance(0.3)
	e.Calls = append(e.Calls, c)
}

func (g *grower) endpoint(name string, low, high float64) endpointSpec {
	return endpointSpec{Name: name, WorkMS: new(g.d.Uniform(low, high)), Spread: new(g.d.Uniform(0.3, 0.7))}
}

func (g *grower) addService(name string, i int) {
	d := g.d
	verb := Pick(d, []string{"GET", "GET", "POST"})
	s := randomService{rate: d.Uniform(14, 22)}
	s.node = g.add(nodeSpec{Name: name, Replicas: int(d.Between(1, 2)), Endpoints: []endpointSpec{g.endpoint(verb+" /"+name, 2, 8)}})
	switch peers := g.services[i-i%domainSize:]; {
	case len(peers) == 0:
		g.Nodes[s.node].Replicas = 2
		g.add(nodeSpec{Name: name + "-gateway", Kind: schema.Balancer, Backend: name})
		g.Traffic = append(g.Traffic, trafficSpec{Node: name + "-gateway", Rate: s.rate})
	default:
		// The first few make a chain, so that every domain is deep enough for a hard case.
		parent := peers[len(peers)-1]
		for tries := 0; len(peers) >= deepest && (tries == 0 || parent.depth >= deepest || parent.rate < 5); tries++ {
			parent = Pick(d, peers)
		}
		chance := d.Uniform(0.55, 0.95)
		s.depth, s.rate = parent.depth+1, parent.rate*chance
		switch len(peers) % 8 {
		case 5:
			topic := g.endpoint(name+".events", 150, 300)
			topic.Calls = []callSpec{{To: name}}
			g.add(nodeSpec{Name: name + "-queue", Kind: schema.Queue, Endpoints: []endpointSpec{topic}})
			g.call(parent.node, callSpec{To: name + "-queue", Chance: &chance})
		case 6:
			g.call(parent.node, callSpec{To: name, Chance: &chance, Optional: true})
		default:
			g.call(parent.node, callSpec{To: name, Chance: &chance})
			if other := Pick(d, g.services); other.depth < s.depth && other.node != parent.node && d.Chance(0.5) {
				g.call(other.node, callSpec{To: name, Chance: new(d.Uniform(0.2, 0.4))})
			}
		}
	}
	if s.depth > 0 && d.Chance(0.45) {
		g.addStore(name, s.node)
	}
	g.services = append(g.services, s)
}

func (g *grower) addStore(name string, owner int) {
	read, write := g.endpoint("SELECT "+name, 2, 6), g.endpoint("UPDATE "+name, 3, 7)
	read.Index, write.Write = name+"_id", true
	cached := g.d.Chance(0.4)
	if cached {
		read.WorkMS = new(g.d.Uniform(35, 55))
		g.add(nodeSpec{Name: name + "-cache", Kind: schema.Cache})
		g.call(owner, callSpec{To: name + "-cache", Optional: true})
	}
	g.add(nodeSpec{Name: name + "-db", Kind: schema.Database, Replicas: Pick(g.d, []int{1, 1, 3}), Endpoints: []endpointSpec{read, write}})
	g.call(owner, callSpec{To: name + "-db", OnMiss: cached})
	g.call(owner, callSpec{To: name + "-db", Endpoint: write.Name, Chance: new(g.d.Uniform(0.3, 0.6))})
}
