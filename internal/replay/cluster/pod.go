package cluster

import (
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rcabench/rcabench/schema"
)

// A Pod is an instance. It has one container, named after its node.
type Pod struct {
	schema.Instance
	Workload   *Workload
	IP, HostIP string
	States     *Timeline
	// Lines returns what it logged, in order of time.
	Lines func() []schema.Log
	// Exits returns the times at which its container ended in the case, in order.
	Exits func() []Exit

	up, restarts *schema.Series
}

// An Exit is one end of a container.
type Exit struct {
	Time schema.Time
	// Restarted is zero if it has not started again.
	Restarted schema.Time
	// Reason is OOMKilled or Error.
	Reason string
}

// OOMKilled is the reason of a container that passed its memory limit.
const OOMKilled = "OOMKilled"

func (c *Cluster) newPod(w *Workload, in schema.Instance) *Pod {
	p := &Pod{
		Instance: in, Workload: w, IP: Address("10.244", len(c.pods)), States: c.objects[[2]string{"Pod", in.Name}],
		up:       c.Series(w.Name, in.Name, "", schema.MeasureUp, schema.Level),
		restarts: c.Series(w.Name, in.Name, "", schema.MeasureRestarts, schema.Total),
	}
	p.Lines = sync.OnceValue(func() []schema.Log {
		var lines []schema.Log
		for _, line := range c.bundle.Logs {
			if line.Instance == in.Name && line.Node == w.Name {
				lines = append(lines, line)
			}
		}
		return lines
	})
	p.Exits = sync.OnceValue(p.findExits)
	c.pods[[2]string{w.Name, in.Name}] = p
	return p
}

// Created returns when the pod was made.
func (p *Pod) Created() schema.Time {
	if p.Start == 0 {
		return p.Workload.cluster.Built
	}
	return p.Start
}

// Exists reports whether the pod had been made, and not yet removed, at a time.
func (p *Pod) Exists(at schema.Time) bool { return p.Start <= at && (p.End == 0 || at < p.End) }

// Phase returns the pod's phase at a time.
func (p *Pod) Phase(at schema.Time) string {
	phase := p.States.At(at)["phase"]
	if slices.Contains([]string{"Pending", "Succeeded", "Failed", "Unknown"}, phase) {
		return phase
	}
	return "Running"
}

// Scheduled reports whether the pod had a host at a time, though the case may not name it.
func (p *Pod) Scheduled(at schema.Time) bool { return p.Host != "" || p.Phase(at) != "Pending" }

// Crashed reports whether the container had ended, and not started again, at a time.
func (p *Pod) Crashed(at schema.Time) bool {
	return slices.ContainsFunc(p.Exits(), func(e Exit) bool { return e.Time <= at && (e.Restarted == 0 || at < e.Restarted) })
}

// Ready reports whether the pod took traffic at a time.
func (p *Pod) Ready(at schema.Time) bool {
	return known(p.States.Number("ready", at), 1) > 0 && p.Phase(at) == "Running" && !p.Crashed(at)
}

// Restarts returns how often the container had been restarted by a time.
func (p *Pod) Restarts(at schema.Time) int {
	counted, _ := Latest(p.restarts, at)
	return int(math.Round(max(known(p.States.Number("restarts", at), counted, 0), 0)))
}

// LastExit returns the last end of the container by a time, and whether there is one.
func (p *Pod) LastExit(at schema.Time) (Exit, bool) {
	for _, e := range slices.Backward(p.Exits()) {
		if e.Time <= at {
			return e, true
		}
	}
	return Exit{}, false
}

// Started returns when the container last started by a time.
func (p *Pod) Started(at schema.Time) schema.Time {
	started := p.Created()
	for _, e := range p.Exits() {
		if e.Restarted != 0 && e.Restarted <= at {
			started = e.Restarted
		}
	}
	return started
}

// Revision returns the revision that the pod runs.
func (p *Pod) Revision() Revision {
	revisions := p.Workload.Revisions
	for _, r := range slices.Backward(revisions) {
		if strings.HasPrefix(p.Name, r.Name+"-") {
			return r
		}
	}
	for _, r := range slices.Backward(revisions) {
		if r.Version == p.Version && p.Version != "" {
			return r
		}
	}
	return revisions[len(revisions)-1]
}

// Owner returns the kind and name of what made the pod.
func (p *Pod) Owner() (kind, name string) {
	if p.Workload.Kind == StatefulSet {
		return StatefulSet, p.Workload.Name
	}
	return "ReplicaSet", p.Revision().Name
}

// restartTimes are those of the events that tell of one. Where an event is
// missing, the count of restarts still shows it.
func (p *Pod) restartTimes() []schema.Time {
	var times []schema.Time
	for _, e := range p.Workload.cluster.bundle.Events {
		if e.Kind == schema.EventRestart && e.Instance == p.Name && e.Node == p.Workload.Name {
			times = append(times, e.Time)
		}
	}
	counts := p.restarts
	if p.States != nil {
		counts = &schema.Series{}
		for i, row := range p.States.Rows {
			counts.Times, counts.Values = append(counts.Times, row.Time), append(counts.Values, number(p.States.fields[i]["restarts"]))
		}
	}
	for i := 1; counts != nil && i < len(counts.Times); i++ {
		between := schema.Window{Start: counts.Times[i-1], End: counts.Times[i]}
		// Noise can lift one point, but a restart lifts all that follow.
		rose := slices.Min(counts.Values[i:]) >= counts.Values[i-1]+1
		if rose && !slices.ContainsFunc(times, between.Contains) {
			times = append(times, between.End)
		}
	}
	slices.Sort(times)
	return times
}

// findExits gives each restart an exit, and adds one if the pod is down at the end.
func (p *Pod) findExits() []Exit {
	var exits []Exit
	started := p.Start
	for _, restarted := range p.restartTimes() {
		exits = append(exits, p.exit(started, restarted))
		started = restarted
	}
	now := p.Workload.cluster.Now
	if up, at := Latest(p.up, now); up == 0 && at >= started && p.Exists(now) && p.Phase(now) == "Running" {
		last := p.exit(started, now)
		last.Restarted = 0
		if n := len(exits); n > 0 && p.silentSince(started) && p.States == nil {
			last.Reason = exits[n-1].Reason
		}
		exits = append(exits, last)
	}
	return exits
}

func (p *Pod) silentSince(at schema.Time) bool {
	lines := p.Lines()
	return len(lines) == 0 || lines[len(lines)-1].Time < at
}

// Run returns when the container ran that is the current one at the end of the case,
// or the previous one, and whether there is such a one. Both are the same in a crash loop.
func (p *Pod) Run(previous bool) (schema.Window, bool) {
	now := p.Workload.cluster.Now
	started := p.Started(now)
	_, ended := p.LastExit(now)
	if p.Crashed(now) {
		previous = p.silentSince(started) && started != p.Created()
	}
	if previous {
		return schema.Window{Start: p.Started(started - 1), End: started - 1}, ended
	}
	return schema.Window{Start: started, End: math.MaxInt64}, true
}

// exit describes the end of the container that ran at some time between two starts.
func (p *Pod) exit(started, restarted schema.Time) Exit {
	e := Exit{Time: restarted, Restarted: restarted, Reason: "Error"}
	if p.up != nil {
		scrapes := p.up.Within(schema.Window{Start: started, End: restarted})
		for i := len(scrapes.Times) - 1; i >= 0 && scrapes.Values[i] == 0; i-- {
			e.Time = scrapes.Times[i]
		}
	}
	if reason := p.States.At(restarted)["last_exit"]; reason != "" {
		e.Reason = reason
		return e
	}
	lastWords := schema.Window{Start: max(started, e.Time.Add(-time.Minute)), End: restarted}
	for _, line := range p.Lines() {
		if lastWords.Contains(line.Time) && strings.Contains(line.Message, "cgroup out of memory") {
			e.Reason = OOMKilled
		}
	}
	return e
}
