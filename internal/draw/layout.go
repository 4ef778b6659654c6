package draw

import (
	"cmp"
	"slices"
)

// Sizes in the graph, in pixels.
const (
	boxHeight = 24
	boxGap    = 8
	tagHeight = 14
	laneGap   = 5
	columnGap = 44
)

// looseRows is the least height of the grid of nodes that have no edge.
const looseRows = 8

// A slot is a place in a column: a node's box, or a lane that lets edges cross the
// column without passing behind a box.
type slot struct {
	// name is empty for a lane.
	name           string
	column         int
	x, y, width    float64
	above, below   float64
	callers, calls []*slot
}

// A link joins two nodes, and passes through its slots from left to right.
type link struct {
	from, to string
	// placement links a node to its host, and back is a call that runs leftwards.
	placement, back bool
	// unlisted is a step of the true path that the topology lacks.
	unlisted bool
	through  []*slot
}

// A layout puts callers to the left of what they call, in Sugiyama's way: rank,
// order to avoid crossings, then straighten.
type layout struct {
	boxes         map[string]*slot
	links         []*link
	columns       [][]*slot
	width, height float64
}

// newLayout takes the boxes in the order that breaks ties.
func newLayout(boxes []*slot, links []*link) *layout {
	l := &layout{boxes: map[string]*slot{}, links: links}
	for _, b := range boxes {
		l.boxes[b.name] = b
	}
	l.rank(boxes)
	lanes := l.route()
	var loose []*slot
	for _, s := range slices.Concat(boxes, lanes) {
		if len(s.callers)+len(s.calls) == 0 {
			loose = append(loose, s)
			continue
		}
		for len(l.columns) <= s.column {
			l.columns = append(l.columns, nil)
		}
		l.columns[s.column] = append(l.columns[s.column], s)
	}
	l.arrange()
	for column := range slices.Chunk(loose, max(looseRows, len(loose)/6)) {
		stack(column, func(*slot) float64 { return 0 })
		lift([][]*slot{column})
		l.columns = append(l.columns, column)
	}
	for i, column := range l.columns {
		if i > 0 {
			// Edges into a tall column fan out steeply, and need room to be followed.
			l.width += columnGap + min(80, float64(2*len(column)))
		}
		widest := 0.0
		for _, s := range column {
			widest, l.height = max(widest, s.width), max(l.height, s.y+s.below)
		}
		for _, s := range column {
			s.x, s.width = l.width, widest
		}
		l.width += widest
	}
	return l
}

// rank gives each box the column after that of its rightmost caller.
func (l *layout) rank(boxes []*slot) {
	onward := l.breakLoops(boxes)
	seen := map[string]bool{}
	var finished []string
	var visit func(name string)
	visit = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		for _, next := range onward[name] {
			visit(next)
		}
		finished = append(finished, name)
	}
	for _, b := range boxes {
		visit(b.name)
	}
	for _, name := range slices.Backward(finished) {
		for _, next := range onward[name] {
			l.boxes[next].column = max(l.boxes[next].column, l.boxes[name].column+1)
		}
	}
}

// breakLoops turns back, in each loop, the link that leads farthest back towards the
// entries. It returns where the other links lead from each box.
func (l *layout) breakLoops(boxes []*slot) (onward map[string][]string) {
	out, called := map[string][]string{}, map[string]bool{}
	for _, k := range l.links {
		out[k.from], called[k.to] = append(out[k.from], k.to), true
	}
	var entries []string
	for _, b := range boxes {
		if !called[b.name] {
			entries = append(entries, b.name)
		}
	}
	depth := hops(out, entries...)
	retreat := func(k *link) int { return depth[k.from] - depth[k.to] }
	onward = map[string][]string{}
	for _, k := range slices.SortedStableFunc(slices.Values(l.links), func(a, b *link) int { return retreat(a) - retreat(b) }) {
		_, k.back = hops(onward, k.to)[k.from]
		if !k.back {
			onward[k.from] = append(onward[k.from], k.to)
		}
	}
	return onward
}

// hops returns how far each name that can be reached is from the nearest start.
func hops(next map[string][]string, starts ...string) map[string]int {
	distance := map[string]int{}
	for _, name := range starts {
		distance[name] = 0
	}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		for _, name := range next[queue[0]] {
			if _, reached := distance[name]; !reached {
				distance[name], queue = distance[queue[0]]+1, append(queue, name)
			}
		}
	}
	return distance
}

// route gives each link its slots. Links to one node share their lanes, which
// keeps a busy graph small and leaves no doubt where a lane leads.
func (l *layout) route() (lanes []*slot) {
	type key struct {
		end    *slot
		column int
		back   bool
	}
	known := map[key]*slot{}
	for _, k := range l.links {
		left, right := l.boxes[k.from], l.boxes[k.to]
		if k.back {
			left, right = right, left
		}
		k.through = []*slot{left}
		for column := left.column + 1; column < right.column; column++ {
			at := key{right, column, k.back}
			if known[at] == nil {
				known[at] = &slot{column: column, above: laneGap / 2.0, below: laneGap / 2.0}
				lanes = append(lanes, known[at])
			}
			k.through = append(k.through, known[at])
		}
		k.through = append(k.through, right)
		for i, s := range k.through[1:] {
			if before := k.through[i]; !slices.Contains(before.calls, s) {
				before.calls, s.callers = append(before.calls, s), append(s.callers, before)
			}
		}
	}
	return lanes
}

// arrange sweeps right and left, moving each slot towards its neighbours.
func (l *layout) arrange() {
	const sweeps = 13
	for sweep := range sweeps {
		for i := range l.columns {
			if sweep%2 == 1 {
				i = len(l.columns) - 1 - i
			}
			wanted := map[*slot]float64{}
			for _, s := range l.columns[i] {
				near := s.callers
				if sweep >= sweeps/2 {
					near = slices.Concat(s.callers, s.calls)
				} else if sweep%2 == 1 {
					near = s.calls
				}
				if len(near) == 0 {
					wanted[s] = s.y
				}
				for _, n := range near {
					wanted[s] += n.y / float64(len(near))
				}
			}
			slices.SortStableFunc(l.columns[i], func(a, b *slot) int { return cmp.Compare(wanted[a], wanted[b]) })
			stack(l.columns[i], func(s *slot) float64 { return wanted[s] })
		}
	}
	lift(l.columns)
}

// stack puts the slots, in order and apart, as near as can be to where they are
// wanted: slots that would overlap join into a block, at the mean of their wishes.
func stack(column []*slot, wanted func(*slot) float64) {
	type block struct {
		first      int
		sum, count float64
	}
	var blocks []block
	offsets, offset := make([]float64, len(column)), 0.0
	for i, s := range column {
		offsets[i] = offset + s.above
		offset = offsets[i] + s.below
		b := block{i, wanted(s) - offsets[i], 1}
		for ; len(blocks) > 0; blocks = blocks[:len(blocks)-1] {
			last := blocks[len(blocks)-1]
			if last.sum/last.count <= b.sum/b.count {
				break
			}
			b = block{last.first, last.sum + b.sum, last.count + b.count}
		}
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		for i := b.first; i < b.first+int(b.count); i++ {
			column[i].y = b.sum/b.count + offsets[i]
		}
	}
}

// lift moves the columns together so that the highest starts at 0.
func lift(columns [][]*slot) {
	all := slices.Concat(columns...)
	if len(all) == 0 {
		return
	}
	highest := slices.MinFunc(all, func(a, b *slot) int { return cmp.Compare(a.y-a.above, b.y-b.above) })
	top := highest.y - highest.above
	for _, s := range all {
		s.y -= top
	}
}
