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
	Verdict, Warnings []string
	// Lead holds the scores and their differences, which the plots follow.
	Lead, Tables     []table
	Plots            []template.HTML
	Cases            []pageCase
	LeftOut          string
	Command, Version string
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
	p := s.page()
	if err := s.addCases(&p); err != nil {
		return err
	}
	return pageTemplate().Execute(w, p)
}

// SummaryHTML writes the verdict, tables and plots of the HTML report, as a part
// of another page. Its markup may change in any release.
func SummaryHTML(w io.Writer, r *schema.Results) error {
	s, err := summarise(r, Options{})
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
	p := page{Style: template.CSS(draw.Style), Verdict: cutLines(s.verdict(), maxRows), Warnings: cutLines(s.warnings(), maxRows), Command: s.Command, Version: s.Version,
		Plots: each(s.plots(), func(p plot) template.HTML { return template.HTML(p.svg) })}
	if tables := each(s.tables(true), func(t table) table { return t.cut(maxRows) }); len(tables) > 0 {
		lead := 1 + min(1, len(s.comparisons))
		p.Lead, p.Tables = tables[:lead], tables[lead:]
	}
	return p
}

func newPageTrial(st *story, t *schema.Trial) pageTrial {
	marks := draw.Marks{Limit: graphNodes, Page: st.record.Page.Node, Truth: st.record.Truth, Named: st.Named, Answer: st.Explanation.Answer}
	return pageTrial{Answer: clip(answerText(t), cellRunes), Outcome: st.outcome, Right: st.right, Story: st,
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
	for _, c := range s.comparisons {
		for i, record := range c.Cases {
			if s.hasBaseline() && c.metric.Name == s.headline.Name && c.Changes[i] < 0 {
				weight[record.Digest] += len(s.Trials)
			}
		}
	}
	cases := keep(s.Cases, func(c schema.CaseRecord) bool { return len(byDigest[c.Digest]) > 0 })
	slices.SortStableFunc(cases, func(a, b schema.CaseRecord) int { return cmp.Compare(weight[b.Digest], weight[a.Digest]) })
	return each(cases, func(c schema.CaseRecord) []int { return byDigest[c.Digest] })
}

func (s *summary) addCases(p *page) error {
	cases := s.trialsByCase()
	all := slices.Concat(cases...)
	whole := map[schema.TrialKey]schema.Trial{}
	var keys []schema.TrialKey
	for _, i := range all[:min(len(all), pageTrials)] {
		whole[s.Trials[i].TrialKey], keys = s.Trials[i], append(keys, s.Trials[i].TrialKey)
	}
	if s.options.Steps != nil {
		fetched, err := s.options.Steps(keys)
		if err != nil {
			return err
		}
		for _, t := range fetched {
			whole[t.TrialKey] = t
		}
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
			t, fetched := whole[s.Trials[i].TrialKey]
			if !fetched || size > pageBytes {
				continue
			}
			st := scoredStory(s.scores, i, &t)
			trial := newPageTrial(st, &t)
			trial.Label = s.label(selectionOf(&t))
			if s.Repeats > 1 {
				trial.Label += fmt.Sprint(", repeat ", t.Repeat)
			}
			c.Trials, shown, size = append(c.Trials, trial), shown+1, size+len(trial.Graph)
			for _, part := range slices.Concat(st.Steps, st.Extras, []passage{st.Answer, st.Truth}) {
				size += len(part.Title) + len(part.Text)
			}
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
