package console

import (
	"html/template"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A linker makes links of the names in text. A nil one only escapes.
type linker struct {
	targets map[string]string
	// lengths are those of the names, the longest first.
	lengths []int
}

// newLinker takes the address of each name.
func newLinker(targets map[string]string) *linker {
	lengths := map[int]bool{}
	for name := range targets {
		lengths[len(name)] = true
	}
	delete(lengths, 0)
	l := &linker{targets: targets, lengths: slices.Sorted(maps.Keys(lengths))}
	slices.Reverse(l.lengths)
	return l
}

// nodeTargets gives each node an address, and each instance that of its node.
func nodeTargets(t schema.Topology, addressOf func(node string) string) map[string]string {
	targets := map[string]string{}
	for _, n := range t.Nodes {
		target := addressOf(n.Name)
		for _, in := range n.Instances {
			if targets[in.Name] == "" {
				targets[in.Name] = target
			}
		}
		targets[n.Name] = target
	}
	return targets
}

// A piece of text is a name if it has a target.
type piece struct{ text, target string }

// split finds whole names only: cart is not in cart-db, cart.size or /cart.
func (l *linker) split(s string) (pieces []piece) {
	start := 0
	for at := 0; l != nil && at < len(s); at++ {
		before, _ := utf8.DecodeLastRuneInString(s[:at])
		if inName(before) || before == '.' || before == '/' {
			continue
		}
		if name := l.nameAt(s[at:]); name != "" {
			pieces = append(pieces, piece{text: s[start:at]}, piece{name, l.targets[name]})
			start = at + len(name)
			at = start - 1
		}
	}
	return append(pieces, piece{text: s[start:]})
}

func (l *linker) nameAt(s string) string {
	for _, n := range l.lengths {
		if n > len(s) || l.targets[s[:n]] == "" {
			continue
		}
		if after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(s[n:], ".")); !inName(after) {
			return s[:n]
		}
	}
	return ""
}

func inName(c rune) bool { return c == '-' || c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }

// Line gives text as one line with its names linked, and Lines as several.
func (l *linker) Line(s string) template.HTML  { return l.spell(s, text.Line) }
func (l *linker) Lines(s string) template.HTML { return l.spell(s, text.Block) }

func (l *linker) spell(s string, inert func(string) string) template.HTML {
	var b strings.Builder
	for _, p := range l.split(s) {
		shown := template.HTMLEscapeString(inert(p.text))
		if p.target != "" {
			shown = `<a class="name" href="` + template.HTMLEscapeString(p.target) + `">` + shown + "</a>"
		}
		b.WriteString(shown)
	}
	return template.HTML(b.String())
}

// Markup links the names in the markup of internal/draw or report.
func (l *linker) Markup(markup template.HTML) (template.HTML, error) {
	if l == nil {
		return markup, nil
	}
	return rewrite(markup, l.linkWithin)
}

func (l *linker) linkWithin(parent *html.Node) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		switch {
		case n.Type == html.TextNode:
			l.linkText(n)
		case n.Data == "svg":
			l.linkGraph(n)
		// A click on a summary must open it.
		case n.Data != "a" && n.Data != "summary":
			l.linkWithin(n)
		}
	}
}

func (l *linker) linkText(n *html.Node) {
	for _, p := range l.split(n.Data) {
		part := &html.Node{Type: html.TextNode, Data: p.text}
		n.Parent.InsertBefore(part, n)
		if p.target != "" {
			wrapInLink(part, p.target)
		}
	}
	n.Parent.RemoveChild(n)
}

func (l *linker) linkGraph(svg *html.Node) {
	for _, n := range slices.Collect(svg.Descendants()) {
		if target := l.targets[attribute(n, "data-node")]; target != "" {
			wrapInLink(n, target)
		}
	}
	// The links in an image would be hidden from a screen reader.
	for i, a := range svg.Attr {
		if a.Key == "role" {
			svg.Attr[i].Val = "group"
		}
	}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func wrapInLink(n *html.Node, target string) {
	link := &html.Node{Type: html.ElementNode, Data: "a", Attr: []html.Attribute{{Key: "class", Val: "name"}, {Key: "href", Val: target}}}
	n.Parent.InsertBefore(link, n)
	n.Parent.RemoveChild(n)
	link.AppendChild(n)
}

// rewrite lets edit change the tree of some markup, whose parts are root's children.
func rewrite(markup template.HTML, edit func(root *html.Node)) (template.HTML, error) {
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	parts, err := html.ParseFragment(strings.NewReader(string(markup)), root)
	if err != nil {
		return "", err
	}
	for _, part := range parts {
		root.AppendChild(part)
	}
	edit(root)
	var b strings.Builder
	for part := range root.ChildNodes() {
		if err := html.Render(&b, part); err != nil {
			return "", err
		}
	}
	return template.HTML(b.String()), nil
}
