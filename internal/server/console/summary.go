package console

import (
	"html/template"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// An overview is what takes long to work out from a run and its baseline.
type overview struct {
	run, base *loadedRun
	changed   []report.Pair
	// noBaseline says why the run is not compared with the baseline that was named.
	noBaseline error
	summary    func() (template.HTML, error)
}

// overviewOf keeps the last overview until the run or the baseline has changed.
func (c *console) overviewOf(run *loadedRun) *overview {
	o := &overview{run: run}
	if c.baseline != nil {
		o.base, o.noBaseline = c.baseline.load()
	}
	if last := c.overview.Load(); last != nil && last.run == run && last.base == o.base {
		return last
	}
	options := report.Options{Running: run.running, PairLink: pairLink}
	if o.base != nil {
		compared := options
		compared.Baseline, compared.Gate = o.base.Results, c.gate
		if o.changed, o.noBaseline = report.ChangedCases(run.Results, compared); o.noBaseline == nil {
			options = compared
		}
	}
	o.summary = sync.OnceValues(func() (template.HTML, error) { return c.summary(run, options) })
	c.overview.Store(o)
	return o
}

// summary is that of the HTML report, with links in its tables.
func (c *console) summary(run *loadedRun, options report.Options) (template.HTML, error) {
	var b strings.Builder
	if err := report.SummaryHTMLWith(&b, run.Results, options); err != nil {
		return "", err
	}
	cases := map[string]schema.CaseRecord{}
	for _, record := range run.Cases {
		cases[record.ID] = record
	}
	return rewrite(template.HTML(b.String()), func(root *html.Node) {
		for _, n := range slices.Collect(root.Descendants()) {
			if n.Type == html.ElementNode && n.Data == "tr" {
				c.linkRow(n, run, cases)
			}
		}
	})
}

// linkRow leads from an agent to its misses, from a case to its trial, and from the
// nodes of that case to their metrics.
func (c *console) linkRow(row *html.Node, run *loadedRun, cases map[string]schema.CaseRecord) {
	cells := slices.DeleteFunc(slices.Collect(row.Descendants()), func(n *html.Node) bool { return n.Type != html.TextNode })
	form := url.Values{}
	for _, condition := range run.Conditions {
		if slices.ContainsFunc(cells, func(n *html.Node) bool { return namesCondition(n.Data, condition) }) {
			form.Set("condition", conditionName(condition))
		}
	}
	cut := run.cutOf(form)
	var agents []string
	for _, cell := range cells {
		if agent := agentIn(cell.Data, cut.Agents); agent != "" && cell.Parent.Data != "a" {
			agents = append(agents, agent)
			wrapInLink(cell, "/results?"+url.Values{"view": {"trials"}, "show": {"missed:" + agent}, "condition": {cut.Condition}}.Encode())
		}
	}
	for _, cell := range cells {
		record, isCase := cases[cell.Data]
		if !isCase {
			continue
		}
		if cell.Parent.Data != "a" {
			wrapInLink(cell, cut.Link(record.ID, agents...))
		}
		if c.cases.canOpen(record) {
			plainKey(record.ID, cut.key.Condition).linker(record.Topology).linkWithin(row)
		}
		return
	}
}

// agentIn returns the agent whose name a cell holds, alone or before a remark in brackets.
func agentIn(cell string, agents []string) (agent string) {
	for _, name := range agents {
		if (cell == name || strings.HasPrefix(cell, name+" (")) && len(name) > len(agent) {
			agent = name
		}
	}
	return agent
}

func namesCondition(cell string, c schema.Condition) bool {
	name := text.Condition(c)
	return cell == name || strings.HasSuffix(cell, "("+name+")")
}
