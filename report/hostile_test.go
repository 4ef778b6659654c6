package report_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownHTML "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

var hostileNames = []string{
	"a|b", `a\|b`, "<script>alert(1)</script>", `"><img src=x onerror=y>`, "=cmd()", "+1", "@team", "\x1b[31mred\x1b]0;t\a", "a\u009bb", "a\u202eb", "支付服务",
	"a\n# b", "a\rb", "**a** _b_ `c` ~~d~~", "![a](b)", "[a]: b", "http://example.com www.example.com a@example.com", "&lt;", "]]>", "- a", "1. a", "$a$", "a\\",
}

// named puts the name in every place where a user, an agent or telemetry can write.
func named(name string) *schema.Results {
	r := testenv.Results(2, name, "other")
	r.Command, r.Version = "rcabench "+name, name
	r.Conditions = append(r.Conditions, noisy)
	for i := range r.Cases {
		c := &r.Cases[i]
		c.ID, c.Page.Name = name, name
		c.Topology.Nodes = append(c.Topology.Nodes, schema.Node{Name: name, Kind: schema.NodeKind(name)})
		c.Topology.Edges = append(c.Topology.Edges, schema.Edge{From: "gateway", To: name})
		c.Truth = &schema.Truth{Type: name, Difficulty: name, Scenario: name, RootCauses: []schema.RootCause{{Node: name, Kind: name}},
			Chain: []schema.ChainEdge{{From: name, To: "gateway"}}, Fix: []schema.Action{{Type: name, Value: name}},
			Evidence: []schema.Evidence{{Node: name, Selector: schema.Selector{Text: name}}}}
	}
	request, _ := json.Marshal(name)
	return testenv.Play(r, func(t *schema.Trial, i int) bool {
		t.Answer = &schema.Diagnosis{RootCause: name + "?", FaultKind: name, Candidates: []string{name}, Chain: []schema.ChainStep{{Text: name}}, Transcript: name}
		t.Steps, t.Stderr = []schema.Step{{Request: request, Reply: name}}, name
		if t.Agent == "other" {
			t.Status, t.Error = schema.AgentError, name
		}
		return i == 1
	})
}

// parsePage returns how many of each element and attribute a browser would find, and the text.
func parsePage(t *testing.T, page string) (shape map[string]int, content string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	shape = map[string]int{}
	var b strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			b.WriteString(n.Data)
			continue
		}
		shape[n.Data]++
		for _, a := range n.Attr {
			// A long name stands upright in a plot, where a short one is centred.
			shape[n.Data+" "+strings.Replace(a.Key, "transform", "text-anchor", 1)]++
		}
	}
	return shape, b.String()
}

func asPage(t *testing.T, r *schema.Results, o report.Options) string {
	document := write(t, r, o)
	if o.Format == "html" {
		return document
	}
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownHTML.WithUnsafe()))
	if err := github.Convert([]byte(document), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func wellFormed(document string) error {
	for d := xml.NewDecoder(strings.NewReader(document)); ; {
		if _, err := d.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range hostileNames {
		t.Run(fmt.Sprintf("%q", name), func(t *testing.T) {
			r, plain := named(name), named("plain")
			for _, format := range []string{"markdown", "html"} {
				for _, against := range []string{"", "other"} {
					o := report.Options{Format: format, BaselineAgent: against}
					want, _ := parsePage(t, asPage(t, plain, o))
					got, content := parsePage(t, asPage(t, r, o))
					if !maps.Equal(got, want) {
						t.Errorf("%s has the elements %v, want %v", format, got, want)
					}
					// The answer is in a table's cell.
					if against == "" && !strings.Contains(strings.ReplaceAll(content, "\u200b", ""), text.Line(name)+"?") {
						t.Errorf("%s does not show the name", format)
					}
				}
			}
			_, verdicts := exitCode(r, report.Gate{Min: limits{"accuracy": 0.1}, Baseline: r})
			printed := map[string]string{"check": verdicts, "show": explain(t, r, 0)}
			for _, format := range formats {
				printed[format] = write(t, r, report.Options{Format: format})
			}
			plots, err := report.Plots(r)
			for file, svg := range plots {
				printed[file], err = string(svg), errors.Join(err, wellFormed(string(svg)))
			}
			var doc struct{ Agents []struct{ Name string } }
			if err := errors.Join(err, wellFormed(printed["junit"]), json.Unmarshal([]byte(printed["json"]), &doc)); err != nil || doc.Agents[0].Name != name {
				t.Errorf("%v, with the agents %q in JSON", err, doc.Agents)
			}
			for where, out := range printed {
				if strings.ContainsFunc(out, func(c rune) bool { return c != '\n' && unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) }) {
					t.Errorf("%s holds a control character", where)
				}
			}
			for _, cell := range slices.Concat(readCSV(t, r)...) {
				if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
					t.Errorf("a spreadsheet would run %q", cell)
				}
			}
		})
	}
}
