package importer

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

func isIncidentFile(name string) bool { return name == "incident.yaml" || name == "incident.yml" }

// incidentPaths takes an incident file, or a folder with files named incident.yaml.
func incidentPaths(root string) ([]string, error) {
	info, err := os.Stat(root)
	if err != nil || !info.IsDir() {
		return []string{root}, err
	}
	paths, err := findFiles(root, isIncidentFile)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s holds no incident.yaml (rcabench import --help shows one)", root)
	}
	return paths, err
}

func findIncidents(root string, _ *Report) ([]source, error) {
	return incidentSources(root, (*incidentFile).readExports)
}

// incidentSources returns a case for each incident file, whose rows come from gather.
func incidentSources(root string, gather func(*incidentFile, *collector) error) ([]source, error) {
	paths, err := incidentPaths(root)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, path := range paths {
		f, err := loadIncident(path)
		if err != nil {
			sources = append(sources, unreadable(path, err))
			continue
		}
		read := func(c *collector) (*schema.Bundle, *schema.Truth, error) {
			f.prepare(c)
			if err := gather(f, c); err != nil {
				return nil, nil, err
			}
			return f.finish(c)
		}
		sources = append(sources, source{name: path, kinds: f.FaultKinds, redaction: f.redaction, read: read})
	}
	return sources, nil
}

// prepare tells a collector what the file says of the rows to come.
func (f *incidentFile) prepare(c *collector) {
	c.reference, c.incident = f.reference, f.incident
	c.nodeLabels, c.instanceLabels, c.typed = f.NodeLabel, f.InstanceLabel, f.nodeNames()
	c.setAliases(f.Aliases)
	maps.Copy(c.metrics, f.Metrics)
}

func (f *incidentFile) readExports(c *collector) error {
	if len(f.Sources) > 0 {
		c.report.warn("only rcabench capture pulls the sources")
	}
	if len(f.Files) == 0 {
		return f.readFiles(c, []fileEntry{{Path: "."}})
	}
	return f.readFiles(c, f.Files)
}

// finish adds what the file itself says to the rows.
func (f *incidentFile) finish(c *collector) (*schema.Bundle, *schema.Truth, error) {
	c.addRollouts()
	spelled := c.settleNames()
	// Each node that the file names is added, so that it can be answered.
	nodeOf := func(typed string) string {
		if typed == "" {
			return ""
		}
		return c.node(spelled(typed)).name
	}
	for _, caller := range sortedKeys(f.Calls) {
		for _, callee := range f.Calls[caller] {
			c.addEdge(nodeOf(caller), nodeOf(callee))
		}
	}
	page := f.page
	page.Node = nodeOf(page.Node)
	for _, e := range f.events {
		e.Node = nodeOf(e.Node)
		c.addEvent(e)
	}
	truth, err := f.truth(nodeOf, page.Node)
	if err != nil {
		return nil, nil, err
	}
	b, err := c.bundle(page)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.path, err)
	}
	for i, name := range f.Change {
		if name == "" {
			continue
		}
		truth.RootCauses[i].Change, err = c.changeCalled(name)
		if err != nil {
			return nil, nil, f.doc.Errorf([]any{"change"}, "%w", err)
		}
	}
	f.warnOfGaps(c, b, truth)
	return b, truth, nil
}

// truth adds no edges for the chain: they would be the answer.
func (f *incidentFile) truth(nodeOf func(typed string) string, paged string) (*schema.Truth, error) {
	t := &schema.Truth{RootCauses: []schema.RootCause{}, Scenario: cmp.Or(f.Name, stemOf(f.path))}
	if t.Scenario == "incident" {
		t.Scenario = folderName(filepath.Dir(f.path))
	}
	for i, name := range f.RootCause {
		t.RootCauses = append(t.RootCauses, schema.RootCause{Node: nodeOf(name)})
		if len(f.Kind) > 0 {
			t.RootCauses[i].Kind = f.Kind[i]
		}
	}
	if len(f.Chain) == 0 {
		return t, nil
	}
	var chain []string
	for _, name := range f.Chain {
		chain = append(chain, nodeOf(name))
	}
	if chain[0] == paged {
		slices.Reverse(chain)
	}
	isRoot := slices.ContainsFunc(t.RootCauses, func(r schema.RootCause) bool { return r.Node == chain[0] })
	if !isRoot || chain[len(chain)-1] != paged || slices.Contains(chain, "") {
		return nil, f.doc.Errorf([]any{"chain"}, "chain must list the nodes from a root cause %q to page.node %q, and is %q", []string(f.RootCause), paged, chain)
	}
	for i := 1; i < len(chain); i++ {
		t.Chain = append(t.Chain, schema.ChainEdge{From: chain[i-1], To: chain[i]})
	}
	return t, nil
}

func (f *incidentFile) warnOfGaps(c *collector, b *schema.Bundle, t *schema.Truth) {
	called := map[string]bool{}
	for _, s := range b.Traces {
		called[s.Peer] = true
	}
	var withData []string
	for _, name := range sortedKeys(c.nodes) {
		if c.nodes[name].hasData || called[name] {
			withData = append(withData, name)
		}
	}
	check := func(what, name string) {
		if name != "" && !slices.Contains(withData, name) {
			c.report.warn("%s %q has no data: is it another name for %s? (set aliases or node_label)", what, name, text.Or(append(withData[:min(len(withData), 12):min(len(withData), 12)], "another node")))
		}
	}
	for _, root := range t.RootCauses {
		check("the root cause", root.Node)
	}
	check("the paged node", b.Page.Node)
	for i := 1; i < len(t.Chain); i++ {
		check("the chain's node", t.Chain[i].From)
	}
	for _, e := range f.events {
		if n := c.nodes[e.Node]; n != nil && !slices.Contains(f.RootCause, e.Node) {
			check("the event's node", e.Node)
		}
	}
	warnOfUnknownLevels(c.report, b.Logs)
	warnOfLookalikes(c.report, "nodes", sortedKeys(c.nodes), "if they are one, set aliases")
	metrics := map[string]bool{}
	for _, s := range b.Metrics {
		metrics[s.Name] = true
	}
	warnOfLookalikes(c.report, "metrics", sortedKeys(metrics), "they stay apart")
	if len(f.Kind) > 0 && len(f.FaultKinds) == 0 {
		c.report.warn("kind is set and fault_kinds is not, so agents have no list of kinds to choose from")
	}
	healthy := slices.ContainsFunc(b.Metrics, func(s schema.Series) bool { return slices.ContainsFunc(s.Times, b.Reference.Contains) })
	if len(b.Metrics) > 0 && !healthy {
		c.report.warn("no metric has a point in the reference window (%s), so agents have no baseline: export more, or set reference", describe(b.Reference))
	}
	if len(b.Topology.Edges) == 0 {
		c.report.warn("there is no call graph, so hop metrics do not apply: add traces, or set calls")
	}
}

func warnOfUnknownLevels(r *Report, logs []schema.Log) {
	unknown, example := 0, ""
	for _, l := range logs {
		if l.Level == "" {
			unknown, example = unknown+1, cmp.Or(example, l.Message)
		}
	}
	if unknown*2 > len(logs) {
		r.warn("%d of %d log lines have no level that can be read, so a query for errors misses them; one is %.80q",
			unknown, len(logs), example)
	}
}

// warnOfLookalikes finds names that differ only in case, accents or punctuation.
func warnOfLookalikes(r *Report, what string, names []string, advice string) {
	seen := map[string]string{}
	for _, name := range names {
		plain := strings.Map(func(c rune) rune {
			if unicode.IsLetter(c) || unicode.IsDigit(c) {
				return unicode.ToLower(c)
			}
			return -1
		}, norm.NFKD.String(name))
		if other, ok := seen[plain]; ok {
			r.warn("the %s %q and %q are spelled nearly alike: %s", what, other, name, advice)
		}
		seen[plain] = name
	}
}
