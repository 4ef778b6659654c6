package report

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/draw"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A page opens at most this many trials, in about this many bytes.
const (
	pageTrials = 600
	pageBytes  = 16 << 20
	// graphNodes keeps a trial's graph to about one screen.
	graphNodes = 45
)

//go:embed page.html
var pageSource string

type page struct {
	Style             template.CSS
	Opening           string
	Verdict, Warnings []string
	// Lead holds the tables that come before the plots.
	Lead, Tables     []table
	Pairs            []pagePair
	Plots            []template.HTML
	KindPlot         template.HTML
	Cases            []pageCase
	LeftOut          string
	Command, Version string
}

type pagePair struct {
	Pair
	Anchor, Label string
	Duet          *duet
}

type pageCase struct {
	ID, About, Cause string
	Right, Scored    int
	Trials           []pageTrial
}

type pageTrial struct {
	Label, Answer, Outcome string
	// Alone is set for a trial that has the room of a page.
	Right, Alone bool
	Graph        template.HTML
	Story        *story
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{"line": text.Line, "lines": text.Block, "hasPrefix": strings.HasPrefix, "split": strings.Lines}
	return template.Must(template.New("page").Funcs(funcs).Parse(pageSource))
})

func writeHTML(w *bufio.Writer, s *summary) error {
	pairs, err := s.pagePairs()
	if err != nil {
		return err
	}
	anchors := map[Pair]string{}
	for _, p := range pairs {
		anchors[p.Pair] = "#" + p.Anchor
	}
	s.options.PairLink = func(p Pair) string { return anchors[p] }
	p := s.page()
	p.Pairs = pairs
	if err := s.addCases(&p); err != nil {
		return err
	}
	return pageTemplate().Execute(w, p)
}

// SummaryHTML writes the verdict, tables and plots of the HTML report, as a part
// of another page. Its markup may change in any release.
func SummaryHTML(w io.Writer, r *schema.Results) error { return SummaryHTMLWith(w, r, Options{}) }

// SummaryHTMLWith is SummaryHTML with options, such as a baseline.
func SummaryHTMLWith(w io.Writer, r *schema.Results, o Options) error {
	s, err := summarise(r, o)
	if err != nil {
		return err
	}
	return pageTemplate().ExecuteTemplate(w, "summary", s.page())
}

// ExplainHTML is Explain with the trial's graph, as a part of another page. Its
// markup may change in any release.
func ExplainHTML(w io.Writer, r *schema.Results, t schema.Trial) error {
	st, err := storyOf(r, t)
	if err != nil {
		return err
	}
	trial := newPageTrial(st, &t)
	trial.Alone = true
	if t.Episode != nil && t.Status == schema.Answered {
		trial.Answer = text.Count(t.Episode.Actions, "step")
	}
	return pageTemplate().ExecuteTemplate(w, "explained", trial)
}

func (s *summary) page() page {
	bounded := func(t table) table { return t.cut(maxRows) }
	p := page{
		Style: template.CSS(draw.Style), Command: s.Command, Version: s.Version,
		Opening: s.opening(), Verdict: cutLines(s.verdict(), maxRows), Warnings: cutLines(s.warnings(), maxRows),
		Lead: each(s.leadTables(), bounded), Tables: each(s.tables(true), bounded),
	}
	for _, plot := range s.plots() {
		if plot.file == kindFile {
			p.KindPlot = template.HTML(plot.svg)
		} else {
			p.Plots = append(p.Plots, template.HTML(plot.svg))
		}
	}
	return p
}

// wholeTrials returns some trials of r with their steps, by index.
func (r *run) wholeTrials(indexes []int, fetch func([]schema.TrialKey) ([]schema.Trial, error)) (map[int]*schema.Trial, error) {
	whole, at := map[int]*schema.Trial{}, map[schema.TrialKey]int{}
	for _, i := range indexes {
		whole[i], at[r.Trials[i].TrialKey] = &r.Trials[i], i
	}
	if fetch == nil || len(indexes) == 0 {
		return whole, nil
	}
	fetched, err := fetch(each(indexes, func(i int) schema.TrialKey { return r.Trials[i].TrialKey }))
	for _, t := range fetched {
		whole[at[t.TrialKey]] = &t
	}
	return whole, err
}

func (s *summary) pagePairs() (shown []pagePair, err error) {
	pairs := s.pairs()
	pairs = pairs[:min(len(pairs), maxRows)]
	fetchBefore := s.options.BaselineSteps
	if s.base == s.run {
		fetchBefore = s.options.Steps
	}
	now, errNow := s.wholeTrials(each(pairs, func(p pair) int { return p.now }), s.options.Steps)
	before, errBefore := s.base.wholeTrials(each(pairs, func(p pair) int { return p.before }), fetchBefore)
	if err := cmp.Or(errNow, errBefore); err != nil {
		return nil, err
	}
	size := 0
	for i, p := range pairs {
		if size > pageBytes/2 {
			break
		}
		ours, theirs := now[p.now], before[p.before]
		d := newDuet(scoredStory(s.scores, p.now, ours), scoredStory(s.base.scores, p.before, theirs), ours, theirs)
		shown = append(shown, pagePair{Pair: p.Pair, Anchor: fmt.Sprint("pair-", i+1), Label: s.label(selectionOf(ours)), Duet: d})
		size += d.Now.size() + d.Before.size()
	}
	return shown, nil
}

func (st *story) size() (bytes int) {
	for _, part := range slices.Concat(st.Steps, st.Extras, []passage{st.Answer, st.Truth}) {
		bytes += len(part.Title) + len(part.Text)
	}
	return bytes
}

func newPageTrial(st *story, t *schema.Trial) pageTrial {
	marks := draw.Marks{Limit: graphNodes, Page: st.record.Page.Node, Truth: st.record.Truth, Named: st.Named, Answer: st.Explanation.Answer}
	return pageTrial{Answer: clip(answerText(t), cellRunes), Outcome: st.Outcome, Right: st.Right, Story: st,
		Graph: template.HTML(draw.Graph(st.record.Topology, marks))}
}

// trialsByCase returns the headline trials of each case, a ceiling's aside. Cases
// that broke come first, and then those with the most mistakes.
func (s *summary) trialsByCase() [][]int {
	byDigest, weight := map[string][]int{}, map[string]int{}
	for _, a := range s.contestants() {
		for _, sel := range ofAgent(s.rows, a.Name) {
			for _, i := range s.trials[sel] {
				digest := s.Trials[i].Digest
				byDigest[digest] = append(byDigest[digest], i)
				if !s.scores.Trial(i).Right {
					weight[digest]++
				}
			}
		}
	}
	for _, p := range s.pairs() {
		if p.Broken {
			weight[p.Now.Digest] += len(s.Trials)
		}
	}
	cases := keep(s.Cases, func(c schema.CaseRecord) bool { return len(byDigest[c.Digest]) > 0 })
	slices.SortStableFunc(cases, func(a, b schema.CaseRecord) int { return cmp.Compare(weight[b.Digest], weight[a.Digest]) })
	return each(cases, func(c schema.CaseRecord) []int { return byDigest[c.Digest] })
}

func (s *summary) addCases(p *page) error {
	cases := s.trialsByCase()
	all := slices.Concat(cases...)
	whole, err := s.wholeTrials(all[:min(len(all), pageTrials)], s.options.Steps)
	if err != nil {
		return err
	}
	shown, size := 0, 0
	for _, trials := range cases {
		record := s.scores.Trial(trials[0]).Case
		truth := record.Truth
		c := pageCase{ID: record.ID, Cause: causesText(truth.RootCauses),
			About: strings.Join(filled(append([]string{truth.Difficulty, truth.Family}, kindsOf(truth)...)...), ", ")}
		for _, i := range trials {
			verdict := s.scores.Trial(i)
			if verdict.Scored {
				c.Scored++
			}
			if verdict.Right {
				c.Right++
			}
			t, fetched := whole[i]
			if !fetched || size > pageBytes {
				continue
			}
			st := scoredStory(s.scores, i, t)
			trial := newPageTrial(st, t)
			trial.Label = s.label(selectionOf(t))
			if s.Repeats > 1 {
				trial.Label += fmt.Sprint(", repeat ", t.Repeat)
			}
			c.Trials, shown, size = append(c.Trials, trial), shown+1, size+len(trial.Graph)+st.size()
		}
		if len(c.Trials) == 0 {
			break
		}
		p.Cases = append(p.Cases, c)
	}
	if shown < len(all) {
		p.LeftOut = fmt.Sprintf("This page opens %d of %d trials. rcabench show explains any other.", shown, len(all))
	}
	return nil
}
