package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Validate reports a level or ratio outside 0 to 1.
func (c Condition) Validate() error {
	if !isShare(c.NoiseLevel) {
		return fmt.Errorf("noise level %v is out of range (want 0 to 1)", c.NoiseLevel)
	}
	if !isShare(c.MissingRatio) {
		return fmt.Errorf("missing data ratio %v is out of range (want 0 to 1)", c.MissingRatio)
	}
	return nil
}

func isShare(x float64) bool { return x >= 0 && x <= 1 }

// nodeSet holds the names of a topology's nodes.
type nodeSet map[string]bool

func (t Topology) nodeSet() nodeSet {
	set := make(nodeSet, len(t.Nodes))
	for _, n := range t.Nodes {
		set[n.Name] = true
	}
	return set
}

// check requires that node is in the set, as is each of optional unless empty.
func (set nodeSet) check(what, node string, optional ...string) error {
	if !set[node] {
		return fmt.Errorf("%s names %q, which is no node of the topology", what, node)
	}
	return set.checkOptional(what, optional...)
}

func (set nodeSet) checkOptional(what string, nodes ...string) error {
	for _, node := range nodes {
		if node != "" && !set[node] {
			return set.check(what, node)
		}
	}
	return nil
}

// Validate reports the first node that is nameless or repeated, or that an edge
// or an instance names and t lacks.
func (t Topology) Validate() error {
	set := nodeSet{}
	for _, n := range t.Nodes {
		if n.Name == "" || set[n.Name] {
			return fmt.Errorf("the topology has a nameless or repeated node %q", n.Name)
		}
		set[n.Name] = true
	}
	if len(set) == 0 {
		return errors.New("the topology has no nodes")
	}
	for _, n := range t.Nodes {
		for _, in := range n.Instances {
			if err := set.checkOptional("an instance's host", in.Host); err != nil {
				return err
			}
			if endsEarly(in.Start, in.End) {
				return fmt.Errorf("instance %q ends before it starts", in.Name)
			}
		}
	}
	for _, e := range t.Edges {
		if err := errors.Join(set.check("an edge", e.From), set.check("an edge", e.To)); err != nil {
			return err
		}
	}
	return nil
}

// Validate reports the first way in which b breaks the contracts of its types,
// names a node that its topology lacks, or holds what its format cannot.
func (b *Bundle) Validate() error {
	if err := b.Topology.Validate(); err != nil {
		return err
	}
	set := b.Topology.nodeSet()
	if err := b.check(set); err != nil {
		return err
	}
	problems := []error{b.checkFormat()}
	for _, rows := range allTables {
		problems = append(problems, rows.validate(&b.Telemetry, set))
	}
	return errors.Join(problems...)
}

func (c Case) check(set nodeSet) error {
	if err := c.checkWindows(); err != nil {
		return err
	}
	if !isShare(c.TraceSampling) {
		return fmt.Errorf("trace sampling %v is out of range (want 0 to 1)", c.TraceSampling)
	}
	for node := range c.Settings {
		if err := set.check("a setting", node); err != nil {
			return err
		}
	}
	return set.checkOptional("the page", c.Page.Node)
}

func (c Case) checkWindows() error {
	switch {
	case c.Reference.Start == 0 || c.Reference.End < c.Reference.Start:
		return fmt.Errorf("the reference window, %s to %s, is unset or ends before it starts",
			c.Reference.Start, c.Reference.End)
	case c.Incident.Start == 0 || !c.Incident.Contains(c.Page.Time):
		return fmt.Errorf("the page at %s is outside the incident window, %s to %s",
			c.Page.Time, c.Incident.Start, c.Incident.End)
	case c.History == Window{}:
		return nil
	case c.History.Start == 0 || c.History.End < c.History.Start:
		return fmt.Errorf("the history, %s to %s, has no start or ends before it",
			c.History.Start, c.History.End)
	case c.History.End > min(c.Reference.Start, c.Incident.Start):
		return fmt.Errorf("the history ends at %s, after a window starts", c.History.End)
	}
	return nil
}

// checkFormat refuses a case of format 1 that would lose something on being written.
func (b *Bundle) checkFormat() error {
	if b.Format == 2 {
		return nil
	}
	if b.Format != 0 {
		return fmt.Errorf("the case has format %d (want 2, or 0 for format 1)", b.Format)
	}
	uses := []string{b.firstUseOfFormat2()}
	for _, rows := range allTables {
		uses = append(uses, rows.firstUseAfter(1, &b.Telemetry))
	}
	return needsFormat2(cmp.Or(uses...))
}

func needsFormat2(use string) error {
	if use == "" {
		return nil
	}
	return fmt.Errorf("format 1 cannot hold %s (set the case's Format to 2)", use)
}

// firstUseOfFormat2 looks at all but the tables' columns.
func (b *Bundle) firstUseOfFormat2() string {
	switch {
	case b.History != Window{}:
		return "a history"
	case len(b.Lacks) > 0:
		return "the signals that a source lacks"
	case !b.Page.Labels.IsZero():
		return "the page's labels"
	case slices.ContainsFunc(b.Events, func(e Event) bool { return e.Node == "" }):
		return "an event of no node"
	}
	for _, n := range b.Topology.Nodes {
		if cmp.Or(n.Team, n.Namespace, n.Zone, n.Software) != "" {
			return "the team, namespace, zone or software of " + n.Name
		}
		for _, in := range n.Instances {
			if in != (Instance{Name: in.Name, Host: in.Host}) {
				return "the zone, version or lifetime of " + in.Name
			}
		}
	}
	return ""
}

func checkEach[R any](rows []R, check func(*R) error) error {
	for i := range rows {
		if err := check(&rows[i]); err != nil {
			return err
		}
	}
	return nil
}

// endsEarly reports whether something that has an end has it before its start.
func endsEarly(start, end Time) bool { return end != 0 && end < start }
