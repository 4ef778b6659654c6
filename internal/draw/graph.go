package draw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

const (
	maxNodes = 300
	maxLinks = 1000
)

// Marks are what a graph points out. Each is optional.
type Marks struct {
	Page  string
	Truth *schema.Truth
	// Named are the nodes of an agent's chain, in its order, and Answer its answer.
	Named, Answer []string
	// Selected is the node that a reader is looking at.
	Selected string
	// Limit is how many nodes to draw, or 0 for up to 300. Of a larger graph, those
	// nearest to the marked ones are drawn or, with none marked, the best connected.
	Limit int
}

// tags returns the words to write above each node.
func (m Marks) tags() map[string][]string {
	tags := map[string][]string{}
	add := func(tag string, nodes ...string) {
		for _, n := range nodes {
			if n != "" && !slices.Contains(tags[n], tag) {
				tags[n] = append(tags[n], tag)
			}
		}
	}
	add("page", m.Page)
	if m.Truth != nil {
		for _, root := range m.Truth.RootCauses {
			add(rootTag, root.Node, root.OtherEnd)
		}
		for _, d := range m.Truth.Distractions {
			add("distraction", d.Node)
		}
		for _, rival := range m.Truth.Rivals {
			// Harmless changes are everywhere, and the graph is about nodes.
			if rival.Kind != "" {
				add("rival", rival.Node, rival.OtherEnd)
			}
		}
	}
	add(answerTag, m.Answer...)
	add(selectedTag, m.Selected)
	return tags
}

const (
	rootTag     = "root cause"
	answerTag   = "answer"
	selectedTag = "selected"
	nameColumns = 28
	trueStroke  = `stroke="` + orange + `" stroke-width="8" stroke-opacity=".55"`
	agentStroke = `stroke="` + azure + `" stroke-width="2.5" stroke-dasharray="6 3"`
)

type pair [2]string

// Graph draws who calls whom, left to right. A host is drawn only if it is marked.
// Each node is a group with its name in the attribute data-node.
func Graph(t schema.Topology, m Marks) string {
	tags := m.tags()
	onPath, truePairs, agentPairs := map[string]bool{}, map[pair]bool{}, map[pair]bool{}
	if m.Truth != nil {
		for _, e := range m.Truth.Chain {
			onPath[e.From], onPath[e.To] = true, true
			truePairs[pair{e.From, e.To}], truePairs[pair{e.To, e.From}] = true, true
		}
	}
	nodes, hidden := visible(t, cmp.Or(m.Limit, maxNodes), m.Named, func(name string) bool { return len(tags[name]) > 0 || onPath[name] })
	boxes := make([]*slot, len(nodes))
	for i, n := range nodes {
		boxes[i] = &slot{name: n.Name, above: (boxHeight + boxGap) / 2, below: (boxHeight + boxGap) / 2,
			width: max(textWidth(shorten(n.Name, nameColumns))+20, 0.85*textWidth(strings.Join(tags[n.Name], ", ")))}
		if len(tags[n.Name]) > 0 {
			boxes[i].above += tagHeight
		}
	}
	links, joined := linksOf(t, nodes, truePairs)
	unlisted := unlistedLinks(m.Truth, nodes, joined)
	links = append(links, unlisted...)
	// An agent that backs out of a dead end resumes from a node that it named earlier.
	for i, name := range m.Named {
		for _, earlier := range slices.Backward(m.Named[:i]) {
			if joined[pair{earlier, name}] || joined[pair{name, earlier}] {
				agentPairs[pair{earlier, name}], agentPairs[pair{name, earlier}] = true, true
				break
			}
		}
	}
	l := newLayout(boxes, links)

	var c canvas
	const margin = 14
	top := margin + 0.0
	legendWidth := c.legend(len(truePairs) > 0, len(unlisted) > 0, len(m.Named) > 0, hidden)
	if legendWidth > 0 {
		top += 24
	}
	c.printf(`<g transform="translate(%d %.0f)">`, margin, top)
	c.links(l, trueStroke, func(k *link) bool { return truePairs[pair{k.from, k.to}] })
	c.links(l, `stroke="`+grey+`" stroke-opacity=".7"`, func(k *link) bool { return !k.placement && !k.unlisted })
	c.links(l, `stroke="`+grey+`" stroke-dasharray="2 3"`, func(k *link) bool { return k.placement })
	c.links(l, agentStroke, func(k *link) bool { return agentPairs[pair{k.from, k.to}] })
	c.arrowheads(l)
	for i, n := range nodes {
		c.box(boxes[i], n, tags[n.Name], onPath[n.Name], slices.Index(m.Named, n.Name))
	}
	c.WriteString("</g>")
	return c.svg("Call graph", max(l.width+2*margin, legendWidth), top+l.height+margin)
}

// visible returns the nodes to draw, and how many more there are, hosts aside.
// However many an agent named, they do not crowd out the marked ones.
func visible(t schema.Topology, limit int, named []string, marked func(string) bool) (nodes []schema.Node, hidden int) {
	distance := map[string]int{}
	for _, n := range t.Nodes {
		if marked(n.Name) {
			distance[n.Name] = 1
		} else if slices.Contains(named, n.Name) {
			distance[n.Name] = 2
		}
		if n.Kind != schema.Host || distance[n.Name] > 0 {
			nodes = append(nodes, n)
		}
	}
	if len(nodes) <= limit {
		return nodes, 0
	}
	for step, grew := 1, true; grew && len(distance) < limit; step++ {
		grew = step < 3
		for _, e := range t.Edges {
			for _, p := range []pair{{e.From, e.To}, {e.To, e.From}} {
				if distance[p[0]] == step && distance[p[1]] == 0 {
					distance[p[1]], grew = max(3, step+1), true
				}
			}
		}
	}
	edges := map[string]int{}
	for _, e := range t.Edges {
		edges[e.From]++
		edges[e.To]++
	}
	far := func(n schema.Node) int { return cmp.Or(distance[n.Name], len(t.Nodes)) }
	slices.SortStableFunc(nodes, func(a, b schema.Node) int {
		if len(distance) == 0 {
			return edges[b.Name] - edges[a.Name]
		}
		return far(a) - far(b)
	})
	return nodes[:limit], len(nodes) - limit
}

func linksOf(t schema.Topology, nodes []schema.Node, needed map[pair]bool) (links []*link, joined map[pair]bool) {
	shown, joined := map[string]bool{}, map[pair]bool{}
	for _, n := range nodes {
		shown[n.Name] = true
	}
	add := func(from, to string, placement bool) {
		if p := (pair{from, to}); shown[from] && shown[to] && from != to && !joined[p] && (len(links) < maxLinks || needed[p]) {
			joined[p], links = true, append(links, &link{from: from, to: to, placement: placement})
		}
	}
	for _, e := range t.Edges {
		add(e.From, e.To, false)
	}
	for _, n := range nodes {
		for _, in := range n.Instances {
			add(n.Name, in.Host, true)
		}
	}
	return links, joined
}

// unlistedLinks returns the steps of the true path that no link joins, as when the
// topology is out of date. Each leads from the victim, which is mostly the caller.
func unlistedLinks(truth *schema.Truth, nodes []schema.Node, joined map[pair]bool) (links []*link) {
	if truth == nil {
		return nil
	}
	isDrawn := func(name string) bool {
		return slices.ContainsFunc(nodes, func(n schema.Node) bool { return n.Name == name })
	}
	for _, e := range truth.Chain {
		isJoined := e.From == e.To || joined[pair{e.From, e.To}] || joined[pair{e.To, e.From}]
		if !isJoined && isDrawn(e.From) && isDrawn(e.To) {
			links = append(links, &link{from: e.To, to: e.From, unlisted: true})
		}
	}
	return links
}

// links draws the chosen links as one path, each shared stretch once.
func (c *canvas) links(l *layout, stroke string, chosen func(*link) bool) {
	var d canvas
	drawn := map[[2]*slot]bool{}
	for _, k := range l.links {
		if !chosen(k) {
			continue
		}
		for i, to := range k.through[1:] {
			from := k.through[i]
			if drawn[[2]*slot{from, to}] {
				continue
			}
			drawn[[2]*slot{from, to}] = true
			start := from.x + from.width
			if from.name == "" {
				d.printf("M%.0f %.0fH%.0f", from.x, from.y, start)
			} else {
				d.printf("M%.0f %.0f", start, from.y)
			}
			middle := (start + to.x) / 2
			d.printf("C%.0f %.0f %.0f %.0f %.0f %.0f", middle, from.y, middle-6, to.y, to.x, to.y)
		}
	}
	if d.Len() > 0 {
		c.printf(`<path fill="none" %s d="%s"/>`, stroke, d.String())
	}
}

func (c *canvas) arrowheads(l *layout) {
	c.printf(`<path fill="%s" d="`, grey)
	for _, k := range l.links {
		switch to := l.boxes[k.to]; {
		case k.unlisted:
		case k.back:
			c.printf("M%.0f %.0fl7 -4v8z", to.x+to.width, to.y)
		case !k.placement:
			c.printf("M%.0f %.0fl-7 -4v8z", to.x, to.y)
		}
	}
	c.WriteString(`"/>`)
}

// box draws a node. order is its place in the agent's chain, or -1.
func (c *canvas) box(s *slot, n schema.Node, tags []string, onPath bool, order int) {
	fill, opacity, stroke, thickness, radius := grey, 0.1, grey, 1.0, 4
	if slices.Contains(tags, rootTag) {
		fill, opacity, stroke = vermilion, 0.45, vermilion
	} else if onPath {
		fill, opacity, stroke = orange, 0.3, orange
	}
	if slices.Contains(tags, answerTag) || slices.Contains(tags, selectedTag) {
		stroke, thickness = azure, 3
	}
	if n.Kind == schema.Database || n.Kind == schema.Cache || n.Kind == schema.Queue {
		radius = boxHeight / 2
	}
	c.printf(`<g data-node="%s"><title>%s</title>`, escape(n.Name), escape(strings.TrimSpace(n.Name+" "+string(n.Kind))))
	c.printf(`<rect x="%.0f" y="%.0f" width="%.0f" height="%d" rx="%d" fill="%s" fill-opacity="%g" stroke="%s" stroke-width="%g"/>`,
		s.x, s.y-boxHeight/2, s.width, boxHeight, radius, fill, opacity, stroke, thickness)
	c.text(s.x+s.width/2, s.y+4, `text-anchor="middle"`, shorten(n.Name, nameColumns))
	if len(tags) > 0 {
		c.text(s.x+s.width/2, s.y-boxHeight/2-5, `text-anchor="middle" font-size="10" font-weight="600"`, strings.Join(tags, ", "))
	}
	if order >= 0 {
		x, y := s.x+s.width-2, s.y+boxHeight/2-2
		c.printf(`<circle cx="%.0f" cy="%.0f" r="8" fill="%s"/>`, x, y, blue)
		c.text(x, y+3.5, `text-anchor="middle" font-size="10" fill="#fff"`, fmt.Sprint(order+1))
	}
	c.WriteString("</g>")
}

// legend returns its width, which is 0 if there is nothing to explain.
func (c *canvas) legend(truth, unlisted, agent bool, hidden int) (x float64) {
	entry := func(stroke, label string) {
		x += 14
		if stroke != "" {
			c.rule(x, 16, x+26, 16, stroke)
			x += 32
		}
		c.text(x, 20, faint, label)
		x += textWidth(label)
	}
	if unlisted {
		entry(trueStroke, "true path, with no arrow where the topology lacks the call")
	} else if truth {
		entry(trueStroke, "true path")
	}
	if agent {
		entry(agentStroke, "agent's path, numbered as it named the nodes")
	}
	if hidden > 0 {
		entry("", fmt.Sprintf("%d farther nodes are not drawn", hidden))
	}
	return x
}
