package report

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
}

// writeJUnit gives each agent and condition a suite. A wrong answer, or none in
// time, is a failure; a crash, a provider error or an unfinished run is an error.
func writeJUnit(w *bufio.Writer, s *summary) error {
	doc := junitSuites{junitCounts: junitCounts{Name: "rcabench"}}
	add := func(name string, cases []junitCase) {
		suite := junitSuite{junitCounts{Name: text.Line(name), Tests: len(cases)}, cases}
		for i, c := range cases {
			cases[i].Class = suite.Name
			if c.Failure != nil {
				suite.Failures++
			} else if c.Error != nil {
				suite.Errors++
			}
		}
		doc.Suites = append(doc.Suites, suite)
		doc.Tests, doc.Failures, doc.Errors = doc.Tests+suite.Tests, doc.Failures+suite.Failures, doc.Errors+suite.Errors
	}
	for _, sel := range s.all {
		add(fmt.Sprintf("%s (%s)", sel.Agent, text.Condition(sel.Condition)), each(s.trials[sel], s.junitCase))
	}
	for _, a := range s.Agents {
		if missing, _ := s.unscored(a); missing > 0 {
			problem := junitProblem{"unfinished", fmt.Sprintf("%d of %d trials have not run", missing, s.planned(a))}
			add(a.Name, []junitCase{{Name: "the run is finished", Time: "0", Error: &problem}})
		}
	}
	w.WriteString(xml.Header)
	enc := xml.NewEncoder(w)
	enc.Indent("", "  ")
	if err := enc.Encode(doc); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

func (s *summary) junitCase(i int) junitCase {
	t, verdict := &s.Trials[i], s.scores.Trial(i)
	c := junitCase{Name: text.Line(verdict.Case.ID), Time: fmt.Sprintf("%.3f", t.Seconds)}
	if s.Repeats > 1 {
		c.Name += fmt.Sprint(" repeat ", t.Repeat)
	}
	switch {
	case t.Status == schema.AgentError, t.Status == schema.ProviderError:
		c.Error = &junitProblem{string(t.Status), text.Line(clip(cmp.Or(t.Error, string(t.Status)), 8*cellRunes))}
	case !verdict.Right:
		c.Failure = &junitProblem{text.Line(verdict.Mistake), text.Line(fmt.Sprintf("answer: %s; root cause: %s", clip(answerText(t), cellRunes), causesText(verdict.Case.Truth.RootCauses)))}
	}
	return c
}
