package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// Logs returns the lines of a node or, given None, of all, in order of time.
func (s *Sim) Logs(node int32) []schema.Log {
	return s.logsOf(node, func(uint64) bool { return true })
}

// SampledLogs returns all nodes' lines as they are when only some traces are kept. A line
// about a request that went well goes with its trace, and no line names a trace that is gone.
func (s *Sim) SampledLogs(keep func(trace uint64) bool) []schema.Log { return s.logsOf(None, keep) }

func (s *Sim) logsOf(node int32, keep func(trace uint64) bool) []schema.Log {
	var records []*logRecord
	for r := range s.logs.all() {
		if s.shows(s.m.Instances[s.lives[r.life].Instance].Node, node, schema.Logs) {
			records = append(records, r)
		}
	}
	slices.SortStableFunc(records, func(a, b *logRecord) int { return cmp.Compare(a.at, b.at) })
	lines := slices.Grow([]schema.Log(nil), len(records))
	described := map[Traits]schema.Pairs{}
	for _, r := range records {
		level, text := s.template(r)
		isTraced := r.trace != 0 && keep(r.trace)
		if text == "" || level == "info" && r.trace != 0 && !isTraced {
			continue
		}
		line := s.line(r, level, text)
		if isTraced {
			line.TraceID = TraceID(r.trace)
		}
		if r.who != (requester{}) && s.nodeOf(r.life).Kind != schema.Database {
			if _, known := described[r.who.traits]; !known {
				described[r.who.traits] = schema.PairsOf(s.m.Audience.describe(r.who.traits))
			}
			line.Attributes = described[r.who.traits]
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *Sim) line(r *logRecord, level, text string) schema.Log {
	message := expand(text, func(name string, rest int) string {
		return s.field(r, name, Mix(r.key, uint64(rest)))
	})
	n := s.nodeOf(r.life)
	line := schema.Log{
		Time: s.m.Clock(r.at), Node: n.Name, Level: level,
		Message: s.m.Wording.dress(n, level, message, r.key),
	}
	if n.Kind != schema.Host {
		line.Instance = s.lives[r.life].Name
	}
	return line
}

// field returns the value of a field of a template.
func (s *Sim) field(r *logRecord, name string, luck uint64) string {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	switch name {
	case "op", "peer", "backend", "bytes":
		return s.fieldOfCall(r, name, luck)
	case "service":
		return s.nodeOf(r.life).Name
	case "target":
		return s.lives[r.number].Name
	case "ms":
		return number(r.number/Millisecond) + "." + number(r.number%Millisecond/100)
	case "s":
		return fmt.Sprintf("%d.%03d", r.number/Second, r.number%Second/Millisecond)
	case "n":
		return number(r.number)
	case "attempt":
		return number(int64(r.attempt) + 1)
	case "ip":
		return fmt.Sprintf("10.%d.%d.%d", luck&3+40, luck>>8&15, 2+below(luck, 250))
	case "id":
		return hexID(luck)[:8]
	case "small":
		return number(2 + below(luck, 90))
	case "pid":
		return number(1000 + below(luck, 9000))
	}
	return number(million + below(luck, 9*million))
}

func (s *Sim) fieldOfCall(r *logRecord, name string, luck uint64) string {
	if r.step == None {
		return "-"
	}
	op := &s.m.Ops[s.m.Steps[r.step].Op]
	switch {
	case name == "op":
		return op.Name
	case name == "peer":
		return s.m.Nodes[op.Node].Name
	case name == "bytes":
		return strconv.FormatInt(op.Bytes/2+below(luck, op.Bytes+1), 10)
	case op.Count > 0:
		return s.m.Nodes[s.m.Ops[s.m.Steps[op.First].Op].Node].Name
	}
	return "-"
}

// A Complaint is a kind of warning or error that a node has logged.
type Complaint struct {
	Node int32
	// Text is a part of the message that every such line has.
	Text string
}

// Complaints counts the warnings and errors logged since a time.
func (s *Sim) Complaints(since int64) map[Complaint]int {
	counts := map[Complaint]int{}
	for r := range s.logs.all() {
		if r.at < since || r.phrase == saysServed {
			continue
		}
		if level, text := s.template(r); level == "warn" || level == "error" {
			node := s.m.Instances[s.lives[r.life].Instance].Node
			counts[Complaint{node, fixedPart(text)}]++
		}
	}
	return counts
}

// fixedPart returns the longest stretch of a template's first line that has no field
// in it, and no quote, which some formats escape.
func fixedPart(template string) string {
	template, _, _ = strings.Cut(template, "\n")
	longest := ""
	for piece := range strings.SplitSeq(template, "{") {
		if _, after, found := strings.Cut(piece, "}"); found {
			piece = after
		}
		for part := range strings.SplitSeq(piece, `"`) {
			part = strings.Trim(part, " ,:()")
			if len(part) > len(longest) {
				longest = part
			}
		}
	}
	return longest
}
