package production

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/schema"
)

// texts are what changes say of themselves: see data/changes.yaml.
type texts struct {
	// Code is by theme.
	Code                                  map[string][]blurb
	Chores, Migration, Job, Policy, Drain []blurb
	LoadTest                              []blurb `yaml:"load_test"`
	Setting, Mitigation, Remarks          []string
}

type blurb struct{ Title, Flag, Diff string }

// A ledger lists the changes that people make, harmful or not, all in the same words.
type ledger struct {
	// Changes are the layers of all that happens, listed or not.
	Changes []sim.Change
	m       *sim.Model
	d       *scenario.Dice
	texts   *texts
	listed  []*change
	// tuned holds the settings that a change or a trouble has touched, each of which only one may.
	tuned map[sim.Setting]bool
}

// A change is one that an answer can name. Its times are the calendar's.
type change struct {
	id, kind string
	node     int32
	at, end  int64
	// undone is when it is taken back, if it ever is.
	undone int64
	blurb
	details map[string]string
	// only picks the pods or the users that it has reached, and takes is how long it
	// needs to reach them all.
	only  sim.Slice
	takes int64
}

// A subject is what a change is about.
type subject struct {
	scenario.Site
	theme string
}

func (l *ledger) add(kind string, about subject, at int64, words blurb) *change {
	c := &change{kind: kind, node: about.Node, at: at, blurb: l.fill(words, about), details: map[string]string{}}
	for c.id == "" || slices.ContainsFunc(l.listed, func(other *change) bool { return other.id == c.id }) {
		c.id = "chg-" + strconv.FormatInt(l.d.Between(1000, 9999), 10)
	}
	l.listed = append(l.listed, c)
	return c
}

// fill names the subject's own endpoint and callee, or else any of its node's.
func (l *ledger) fill(words blurb, about subject) blurb {
	n := &l.m.Nodes[about.Node]
	op, peer := "the handler", "its store"
	if about.Op == sim.None && len(n.Ops) > 0 {
		about.Op = scenario.Pick(l.d, n.Ops)
	}
	if about.Op != sim.None {
		op = l.m.Ops[about.Op].Name
	}
	if about.Link == sim.None && len(n.Links) > 0 {
		about.Link = scenario.Pick(l.d, n.Links)
	}
	if about.Link != sim.None {
		peer = l.m.Nodes[l.m.Links[about.Link].To].Name
	}
	small := l.d.Between(2, 9)
	fields := strings.NewReplacer(
		"{node}", n.Name, "{op}", op, "{peer}", peer,
		"{n}", strconv.FormatInt(small, 10), "{m}", strconv.FormatInt(small+l.d.Between(3, 30), 10),
	)
	return blurb{fields.Replace(words.Title), words.Flag, fields.Replace(words.Diff)}
}

// onTheme is the share of changes to code that say something of their theme. The others
// read as chores, or as being about something else.
const onTheme = 0.7

func (l *ledger) code(about subject) blurb {
	choices := l.texts.Code[about.theme]
	if !l.d.Chance(onTheme) {
		choices = slices.Concat(l.texts.Chores, l.texts.Code[scenario.Pick(l.d, scenario.Themes)])
	}
	for _, words := range scenario.Shuffled(l.d, choices) {
		said := func(c *change) bool { return c.node == about.Node && c.Flag == words.Flag }
		if !slices.ContainsFunc(l.listed, said) {
			return words
		}
	}
	chore := scenario.Pick(l.d, l.texts.Chores)
	chore.Flag += "-" + strconv.Itoa(len(l.listed))
	return chore
}

// newLines is the share of releases that add a line to the log, and of those that drop one.
const newLines = 0.4

// A rollout is the way in which a release reaches its pods.
type rollout int

const (
	// gradual lets both versions serve for long enough to be compared.
	gradual rollout = iota
	quick
	// canary stops at the first pod.
	canary
)

// longestRollout is the most seconds from the first pod to the last.
const longestRollout = 200

// rolloutEnds is how long after its start any rollout is done, the last pod's start included.
const rolloutEnds = (longestRollout + 20) * sim.Second

// release rolls out a new version, or starts it on one pod.
func (l *ledger) release(about subject, at int64, how rollout) *change {
	kind := schema.EventDeployment
	if how == canary {
		kind = schema.EventCanary
	}
	c := l.add(kind, about, at, l.code(about))
	n := &l.m.Nodes[about.Node]
	laterPods := int64(n.Count - n.Spare - 1)
	gap := l.d.Seconds(130, longestRollout) / max(laterPods, 1)
	if how == quick {
		gap = l.d.Seconds(10, 22)
	}
	r := sim.Release{Hash: sim.Letters(l.d.Next(), 9), Origin: c.id, At: at, Gap: gap, Canary: how == canary}
	n.Releases = append(n.Releases, r)
	c.only.Release = uint8(len(n.Releases) - 1)
	if how != canary {
		c.takes = gap * laterPods
		c.end = at + c.takes + l.d.Seconds(5, 12)
	}
	line := sim.Change{Target: wholeNode(about.Node), Param: sim.Remark, Value: l.d.Between(20_000, 150_000), At: always}
	if l.d.Chance(newLines) {
		added := line
		added.Text, added.Only = scenario.Pick(l.d, l.texts.Remarks), c.only
		l.Changes = append(l.Changes, added)
	}
	if l.d.Chance(newLines / 2) {
		line.Text, line.Until = scenario.Pick(l.d, l.texts.Remarks), at+c.takes
		l.Changes = append(l.Changes, line)
	}
	return c
}

func wholeNode(node int32) sim.Target { return sim.Target{Scope: sim.OnNode, Index: node} }

// mayRelease reports whether a node can get a release at a time. No two may overlap, and
// none may follow a canary.
func (l *ledger) mayRelease(node int32, at int64, isCanary bool) bool {
	n := &l.m.Nodes[node]
	if len(n.Releases) == 0 || len(n.Releases) >= sim.MaxReleases || isCanary && n.Count-n.Spare < 2 {
		return false
	}
	return !slices.ContainsFunc(n.Releases[1:], func(r sim.Release) bool {
		return r.At-rolloutEnds < at && at < max(r.At, r.Until)+rolloutEnds || r.Canary && r.At < at || isCanary && at < r.At
	})
}

// flag turns a feature on for a share of the users.
func (l *ledger) flag(about subject, at int64, to cohort) *change {
	c := l.add(schema.EventFlag, about, at, l.code(about))
	if slices.ContainsFunc(l.m.Flags, func(f sim.Flag) bool { return f.Name == c.Flag }) {
		c.Flag = l.m.Nodes[about.Node].Name + "-" + c.Flag
	}
	l.m.Flags = append(l.m.Flags, sim.Flag{
		Name: c.Flag, Node: about.Node, At: at, Percent: to.percent, Salt: to.salt, First: to.first, Traits: to.traits,
	})
	c.only.Flag = int32(len(l.m.Flags))
	c.details[schema.DetailFlag], c.details[schema.DetailPercent] = c.Flag, strconv.FormatInt(to.percent, 10)
	audience := fmt.Sprintf("%d%% of %s", to.percent, to.users(l.m))
	c.Diff = fmt.Sprintf("  # %s\n- %s: off\n+ %s: %s", c.Title, c.Flag, c.Flag, audience)
	c.Title = fmt.Sprintf("Turn on %s for %s", c.Flag, audience)
	return c
}

// An edit is one setting's change, as an operator sees it.
type edit struct {
	key           string
	before, after any
}

func (l *ledger) settings(node int32, at int64, edits []edit) *change {
	words := blurb{Title: scenario.Pick(l.d, l.texts.Setting)}
	var lines []string
	for _, e := range edits {
		lines = append(lines, "- "+e.key+": "+sim.Spell(e.before), "+ "+e.key+": "+sim.Spell(e.after))
	}
	kind := schema.EventSetting
	if edits[0].key == sim.Replicas.Def().Name {
		kind = schema.EventScaling
	}
	c := l.add(kind, subject{Site: scenario.NodeSite(node)}, at, words)
	c.Diff = strings.Join(lines, "\n")
	return c
}

// operation lists a job, a migration, a policy or a drain.
func (l *ledger) operation(kind string, about subject, at int64) *change {
	choices := map[string][]blurb{
		schema.EventJob: l.texts.Job, schema.EventMigration: l.texts.Migration,
		schema.EventPolicy: l.texts.Policy, schema.EventDrain: l.texts.Drain,
	}
	return l.add(kind, about, at, scenario.Pick(l.d, choices[kind]))
}

// asMitigation words a change as a responder's.
func (l *ledger) asMitigation(c *change) {
	words := blurb{Title: scenario.Pick(l.d, l.texts.Mitigation)}
	c.Title = l.fill(words, subject{Site: scenario.NodeSite(c.node)}).Title
	c.details[schema.DetailTeam] = "on-call"
}

// takeBack lists the undoing of a change, and ends all that it has brought.
func (l *ledger) takeBack(c *change, at int64) {
	undoing := l.add(schema.EventRollback, subject{Site: scenario.NodeSite(c.node)}, at, blurb{Title: "Undo " + c.id})
	undoing.details[schema.DetailUndoes] = c.id
	c.undone = at
	if c.only.Release != 0 {
		l.m.Nodes[c.node].Releases[c.only.Release].Until = at
	}
	if c.only.Flag != 0 {
		l.m.Flags[c.only.Flag-1].Until = at
	}
	for i := range l.Changes {
		if layer := &l.Changes[i]; layer.Origin == c.id && layer.Only.Release == 0 {
			layer.Until = at
		}
	}
}

// close numbers the releases of each node in order of time.
func (l *ledger) close() {
	for node := range l.m.Nodes {
		l.sortReleases(int32(node))
	}
}

func (l *ledger) events() []schema.Event {
	var events []schema.Event
	for _, c := range l.listed {
		n := &l.m.Nodes[c.node]
		e := schema.Event{Time: l.m.Epoch + schema.Time(c.at), Node: n.Name, Kind: c.kind, Message: c.Title, ID: c.id}
		if c.end != 0 {
			e.End = l.m.Epoch + schema.Time(c.end)
		}
		if c.only.Release != 0 {
			c.details[schema.DetailVersion] = n.Releases[c.only.Release].Version
		}
		if c.details[schema.DetailTeam] == "" {
			c.details[schema.DetailTeam] = cmp.Or(n.Team, "platform")
		}
		if c.Diff != "" {
			c.details[schema.DetailDiff] = c.Diff
		}
		e.Details = schema.PairsOf(c.details)
		events = append(events, e)
	}
	return events
}

// sortReleases renumbers whatever refers to them too.
func (l *ledger) sortReleases(node int32) {
	n := &l.m.Nodes[node]
	if len(n.Releases) < 2 {
		return
	}
	drawn := slices.Clone(n.Releases)
	slices.SortStableFunc(n.Releases[1:], func(a, b sim.Release) int { return cmp.Compare(a.At, b.At) })
	renumber := func(only *sim.Slice) {
		only.Release = uint8(slices.Index(n.Releases, drawn[only.Release]))
	}
	for i := range l.Changes {
		if l.m.Owner(l.Changes[i].Target) == node {
			renumber(&l.Changes[i].Only)
		}
	}
	for i := range l.m.Senders {
		if l.m.Senders[i].Node == node {
			renumber(&l.m.Senders[i].Only)
		}
	}
	for _, c := range l.listed {
		if c.node == node {
			renumber(&c.only)
		}
	}
	stem := strings.TrimSuffix(n.Releases[0].Version, "0")
	for number := range n.Releases {
		n.Releases[number].Version = stem + strconv.Itoa(number)
	}
}
