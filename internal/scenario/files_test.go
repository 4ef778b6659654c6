package scenario

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/sim"
)

func TestTopologyErrorsGiveTheLine(t *testing.T) {
	const traffic = "\ntraffic: [{node: a, rate: 5}]"
	for file, want := range map[string]string{
		"nodes:\n- name: a\n  knid: cache" + traffic:                                                                                     `t:3: unknown key "knid"`,
		"nodes:\n- name: a\n  kind: cash" + traffic:                                                                                      `t:3: unknown kind "cash" (want service, balancer, cache, database, queue or third_party)`,
		"nodes:\n- name: a\n- name: A" + traffic:                                                                                         `t:3: there is a node "A" already`,
		"nodes:\n- name: a\n  replicas: 999" + traffic:                                                                                   `t:3: 999 replicas (want 1 to 64)`,
		"nodes:\n- name: a\n  settings:\n    TTL_SECONDS: 4" + traffic:                                                                   `t:4: a has no setting "TTL_SECONDS"`,
		"nodes:\n- name: a\n  settings:\n    max_workers: lots" + traffic:                                                                `t:4: MAX_WORKERS wants a number`,
		"nodes:\n- name: a\n  endpoints:\n  - name: x\n    work_ms: .nan" + traffic:                                                      `t:5: work_ms is NaN`,
		"nodes:\n- name: a\n  endpoints:\n  - name: x\n    calls:\n    - to: b" + traffic:                                                `t:6: unknown node "b"`,
		"nodes:\n- name: b\n- name: a\n  endpoints:\n  - {name: x, calls: [{to: b, endpoint: y}]}" + traffic:                             `t:5: b has no endpoint "y" (want GET /)`,
		"nodes:\n- name: b\n- name: a\n  endpoints:\n  - {name: x, calls: [{to: b, on_miss: true}]}" + traffic:                           `t:5: on_miss needs a call to a cache`,
		"nodes:\n- {name: a, endpoints: [{name: x, calls: [{to: b}]}]}\n- {name: b, endpoints: [{name: y, calls: [{to: a}]}]}" + traffic: `t:3: this call leads back to "x" of a`,
		"nodes:\n- name: b\n- {name: a, endpoints: [{name: x, calls: [{to: b, times: 1000}]}]}\ntraffic: [{node: a, rate: 5000}]":        `t:4: this traffic makes 5005000 calls a second`,
		"nodes: [{name: a}]":                      `t:1: no traffic`,
		"nodes: [{name: a}]\ntraffic:\n- node: a": `t:3: rate is 0`,
	} {
		if _, err := (Source{Name: "t", Text: file}).Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", file, err, want)
		}
	}
}

func TestCatalogueErrorsGiveTheLine(t *testing.T) {
	const head = "faults:\n- name: own\n  type: network\n  hits: [service]\n"
	for file, want := range map[string]string{
		head + "  changes:\n  - {set: erors, to: 1}":                                          `c:6: unknown parameter "erors"`,
		head + "  changes:\n  - {set: errors, to: 7}":                                         `c:6: errors wants a share from 0 to 1`,
		head + "  changes:\n  - {set: errors, to: [1, 0]}":                                    `c:6: want one value, or a range`,
		head + "  changes:\n  - {set: errors, critical: 1}":                                   `c:6: errors has no critical value`,
		head + "  changes:\n  - {set: delay_ms, to: 9}":                                       `c:6: delay_ms belongs to a link`,
		head + "  changes:\n  - {set: errors, to: 1}":                                         `c:2: own changes hidden state, so it needs a fix`,
		head + "  fix: pray\n  changes:\n  - {set: errors, to: 1}":                            `c:5: unknown fix "pray"`,
		strings.Replace(head, "own", "cpu_hog", 1) + "  changes: [{set: MAX_WORKERS, to: 1}]": `c:2: there is a fault kind "cpu_hog" already`,
		"# nothing": `c:1: 0 fault kinds`,
	} {
		if _, err := newCatalogue("c", file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", file, err, want)
		}
	}
}

func TestBuiltInSizes(t *testing.T) {
	if nodes, _, depth := builtInSystem("booking").Size(); nodes < 40 || depth < 6 {
		t.Errorf("booking has %d nodes and is %d calls deep", nodes, depth)
	}
	perType := map[string]int{}
	for _, k := range must(ReadCatalogue("")).Kinds {
		perType[k.Type]++
	}
	for _, typ := range Types {
		if perType[typ] < 8 {
			t.Errorf("%d kinds of type %s", perType[typ], typ)
		}
	}
}

func TestRandomTopologiesLoadAndGoDeep(t *testing.T) {
	for seed := range uint64(30) {
		for _, name := range []string{"random-2", "random-16", "random-45"} {
			sys := must(Source{Name: name, Seed: seed}.Load())
			if name != "random-2" && slices.Max(sys.reach.ofNode) < leastHops[Hard] {
				t.Errorf("%s of seed %d has no place for a hard case", name, seed)
			}
		}
	}
	if _, err := (Source{Name: "random-1001"}).Load(); err == nil {
		t.Error("random-1001 was accepted")
	}
}

// The named scenarios are an interface: their names, levels, roots and fixes are fixed.
func TestNamedScenariosAreThoseThatUsersExpect(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/named.txt")))), "\n")
	c, mini := must(ReadCatalogue("")), builtInSystem(NamedTopology)
	onMini := slices.DeleteFunc(c.Scenarios, func(n *Named) bool { return n.Topology != NamedTopology })
	if len(rows) != 40 || len(onMini) != 40 {
		t.Fatalf("%d rows and %d scenarios", len(rows), len(onMini))
	}
	for i, row := range rows {
		n, d := onMini[i], NewDice(1)
		fix := newFault(&n.kind, Placement{mini, n.sites(mini)[0], mini.Healthy(d)}, sim.Minute, &Timeline{}, d).fix
		action := fix[0].Key + " " + sim.Spell(fix[0].Value)
		if fix[0].Type == sim.Restart {
			action = "restart"
		}
		got := strings.Join([]string{n.Name, n.Level, fix[0].Service, action}, " ")
		if got != row || n.Core != (i < 25) || len(fix) != 1 {
			t.Errorf("got %q, want %q", got, row)
		}
	}
}

func FuzzTopology(f *testing.F) {
	f.Add(string(must(builtIn.ReadFile("data/mini.yaml"))))
	f.Add("hosts: 1\nnodes: [{name: a, settings: {MAX_WORKERS: 0, MEMORY_LIMIT_MB: 1}}, {name: q, kind: queue}]\ntraffic: [{node: a, rate: 1}, {node: q, rate: 1}]")
	f.Fuzz(func(_ *testing.T, file string) {
		if sys, err := (Source{Name: "fuzzed", Text: file + "\n"}).Load(); err == nil && sys.calls < 2000 {
			s := sim.New(sys.Healthy(NewDice(1)))
			s.Run(sim.Minute)
			s.Telemetry()
		}
	})
}

func FuzzCatalogue(f *testing.F) {
	mini := builtInSystem("mini")
	f.Add("faults: [{name: own, type: network, hits: [service], scope: call, changes: [{set: bandwidth_kb, critical: [0, 1], ramp_s: 3}], fix: restart}]")
	f.Add("faults: [{name: own, type: storage, hits: [database], changes: [{set: DB_POOL_SIZE, times: 0, every_s: 4, for_s: 2}]}]")
	f.Fuzz(func(_ *testing.T, file string) {
		c, err := newCatalogue("fuzzed", file)
		if err != nil || len(mini.Sites(c.Kinds[len(c.Kinds)-1], &mini.frame)) == 0 {
			return
		}
		k, d, background := c.Kinds[len(c.Kinds)-1], NewDice(1), &Timeline{}
		fault := newFault(k, Placement{mini, mini.Sites(k, &mini.frame)[0], mini.Healthy(d)}, sim.Warmup, background, d)
		s := sim.New(fault.Model)
		background.Schedule(s)
		fault.Schedule(s)
		s.Run(50 * sim.Second)
		s.Telemetry()
	})
}
