package sim

import "github.com/rcabench/rcabench/schema"

// An instance is the place of one replica. Processes come and go in it.
type instance struct {
	// What every call reads comes first, so that it shares a few lines of the cache.
	hooks *nodeHooks
	node  int32
	// absent is set while nothing is in the place, and withheld while what is there
	// gets no calls.
	absent, withheld bool
	// ready lags down, as a readiness probe does.
	down, ready bool
	p           values
	conditions
	usage
	stats requestStats

	kind schema.NodeKind
	key  uint64
	host int32
	// life is the index of what is there, or last was.
	life int32
	// releases has a bit for each release of its node that it holds.
	releases uint64
	// awake is whether the process ran when the tick began.
	awake               bool
	downSince, startsAt int64
	restarts            int64
	// endedBy is why its process last ended, as Kubernetes would say.
	endedBy string
	logged  []tally
}

// conditions are what mechanisms make of an instance's surroundings, each second.
type conditions struct {
	// In thousandths: effort scales the work itself, and the stretches the time
	// that work takes on crowded hardware.
	effort, cpuStretch, diskStretch int64
	// What its place in the network adds to each leg of a call.
	netDelay, netLoss int64
}

// usage is what an instance takes, for mechanisms other than those that count it.
type usage struct {
	// millicores were used in the second before. places is the calls that it has now,
	// and connections those at work with the places that are held.
	millicores, places, connections int64
	// Since the last scrape.
	diskOperations, netBytes, drops int64
}

// A Life is one replica, from its creation to its removal. A restart does not end it.
type Life struct {
	Name, Version string
	// Instance is its place, and Host the instance that it runs on, or None.
	Instance, Host int32
	// From and Until are simulated times. Until is 0 while it lasts.
	From, Until int64
}

// A PodState is how a replica stands from a simulated time on.
type PodState struct {
	At int64
	// Life is an index into Sim.Lives.
	Life     int32
	Ready    bool
	Restarts int64
	// LastExit is why its process last ended, if it has.
	LastExit string
}

const (
	forDrift   purpose = 19
	forStartup purpose = 23

	noticeDown = 5 * Second
)

var (
	saysCrashed = &phrase{name: "crashed", salt: 70, level: "error", lines: lines{
		"database": {"server process (PID {pid}) was terminated by signal 11: Segmentation fault"},
		anyone:     {"fatal signal SIGSEGV at 0x{id}, exiting with code 139"},
	}}
	saysStarted = &phrase{name: "started", salt: 72, level: "info", lines: lines{
		"database": {"database system is ready to accept connections"},
		anyone:     {"started, ready to accept connections"},
	}}
)

func instanceKey(m *Model, i int32) uint64 { return Mix(^m.Seed, uint64(i)) }

func newInstance(m *Model, i int32) instance {
	first := &m.Instances[i]
	n := &m.Nodes[first.Node]
	return instance{
		kind: n.Kind, node: first.Node, host: first.Host, key: instanceKey(m, i),
		absent: true, life: None, p: valuesOf(n.Params),
	}
}

// createFirst fills the places that are not spare.
func (s *Sim) createFirst() {
	for i := range int32(len(s.instances)) {
		first := &s.m.Instances[i]
		if n := &s.m.Nodes[first.Node]; i < n.First+n.Count-n.Spare {
			s.create(Life{Name: first.Name, Version: first.Version, Instance: i, Host: first.Host})
		}
	}
}

// create puts a new replica in its place, which is empty.
func (s *Sim) create(life Life) {
	in := &s.instances[life.Instance]
	life.From = s.now
	s.lives = append(s.lives, life)
	in.life, in.host = int32(len(s.lives)-1), life.Host
	in.absent, in.withheld, in.down, in.ready = false, false, false, true
	in.restarts, in.endedBy = 0, ""
	s.nodes[in.node].present++
	s.renew(life.Instance)
}

// remove takes a replica away. The calls that it is serving run to their end.
func (s *Sim) remove(i int32) {
	in := &s.instances[i]
	s.lives[in.life].Until = s.now
	in.absent = true
	in.millicores = 0
	s.nodes[in.node].present--
}

// runs reports whether the instance holds a release. All hold release 0.
func (in *instance) runs(release uint8) bool { return release == 0 || in.releases&(1<<release) != 0 }

func (s *Sim) tickProcess(i int32) {
	in := &s.instances[i]
	switch {
	case in.p.get(Down) != 0 && !in.down:
		s.log(i, saysCrashed, 0)
		s.kill(i, 0, "Error")
	case in.down && in.p.get(Down) == 0 && s.now >= in.startsAt:
		in.down = false
		in.restarts++
		s.log(i, saysStarted, 0)
		s.note(in.node, s.lives[in.life].Name, schema.EventRestart, "container restarted")
	}
	in.ready = !in.down || s.now-in.downSince < noticeDown
	in.awake = !in.down
	if !in.awake {
		return
	}
	in.effort = in.p.get(Slowdown) * (1000 + s.wanderOf(in, forDrift, 90*Second)/16) / 1000
	for _, tick := range in.hooks.tickAwake {
		tick(i)
	}
}

func (s *Sim) restart(i int32, reason string) {
	in := &s.instances[i]
	startup := 8*Second + below(draw(in.key+uint64(in.restarts), forStartup), 8*Second)
	s.kill(i, startup/s.pace(), reason)
}

// kill ends an instance's process, and with it every call that it was serving.
func (s *Sim) kill(i int32, startup int64, reason string) {
	in := &s.instances[i]
	in.startsAt = s.now + startup
	if in.down {
		return
	}
	in.down, in.downSince, in.endedBy = true, s.now, reason
	s.renew(i)
	for _, stop := range in.hooks.stop {
		stop(i)
	}
	for id := range s.calls {
		if c := &s.calls[id]; c.at == i && c.stage >= waiting {
			s.finish(int32(id), reset)
		}
	}
}

func (s *Sim) renew(i int32) {
	for _, renew := range s.instances[i].hooks.renew {
		renew(i)
	}
}
