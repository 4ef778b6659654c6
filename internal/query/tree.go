package query

import (
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A tree finds the relatives of a trace's spans.
type tree struct {
	byID     map[string]*schema.Span
	children map[*schema.Span][]*schema.Span // roots and orphans are under nil
	// request holds what is true of the whole request: the attributes of its first
	// span, its route of entry, and the flags that any span read.
	request map[string]string
}

func (t *trace) tree() tree {
	if t.relatives.byID != nil {
		return t.relatives
	}
	tr := tree{
		byID:     make(map[string]*schema.Span, len(t.spans)),
		children: make(map[*schema.Span][]*schema.Span, len(t.spans)),
		request:  map[string]string{},
	}
	for _, s := range slices.Backward(t.spans) {
		for key, value := range s.Attributes {
			if s.ParentID == "" || strings.HasPrefix(key, schema.KeyFlag) {
				tr.request[key] = value
			}
		}
		if s.ParentID == "" {
			tr.request[keyEntry] = s.Name
		}
	}
	for _, s := range t.spans {
		tr.byID[s.SpanID] = s
	}
	delete(tr.byID, "")
	for _, s := range t.spans {
		parent := tr.byID[s.ParentID]
		tr.children[parent] = append(tr.children[parent], s)
	}
	t.relatives = tr
	return tr
}

// path names the nodes from the root of the trace to s, and the one that s calls.
func (tr tree) path(s *schema.Span) string {
	nodes := make([]string, 0, 16)
	if s.Peer != "" {
		nodes = append(nodes, s.Peer)
	}
	for depth := 0; s != nil && depth < maxDepth; depth++ {
		nodes = append(nodes, s.Node)
		parent := tr.byID[s.ParentID]
		if parent == nil && s.ParentID != "" {
			nodes = append(nodes, "?")
		}
		s = parent
	}
	slices.Reverse(nodes)
	return strings.Join(slices.Compact(nodes), " > ")
}

// own is the time of s that none of its children covers, in microseconds.
func (tr tree) own(s *schema.Span) int64 {
	own, covered, end := s.DurationUS, s.Start, s.Start+schema.Time(s.DurationUS)
	for _, c := range tr.children[s] {
		if from, to := max(c.Start, covered), min(c.Start+schema.Time(c.DurationUS), end); to > from {
			own, covered = own-int64(to-from), to
		}
	}
	return own
}

// entrance returns the span with which the request of s entered its node.
func (tr tree) entrance(s *schema.Span) *schema.Span {
	for range maxDepth {
		parent := tr.byID[s.ParentID]
		if parent == nil || parent.Node != s.Node {
			break
		}
		s = parent
	}
	return s
}

// served returns the span in which another node served a call, or nil.
func (tr tree) served(call *schema.Span) *schema.Span {
	for _, s := range tr.children[call] {
		if s.Node != call.Node {
			return s
		}
	}
	return nil
}

// gap is the microseconds by which a call outlasts the span that served it, if one did.
func (tr tree) gap(call *schema.Span) (us int64, ok bool) {
	served := tr.served(call)
	if served == nil {
		return 0, false
	}
	return max(0, call.DurationUS-served.DurationUS), true
}

// failsFirst reports whether s failed, and none of its children did.
func (tr tree) failsFirst(s *schema.Span) bool {
	return failed(s) && !slices.ContainsFunc(tr.children[s], failed)
}

// under reports whether some span above s, or s itself, is accepted.
func (tr tree) under(s *schema.Span, accept func(*schema.Span) bool) bool {
	for depth := 0; s != nil && depth < maxDepth; depth++ {
		if accept(s) {
			return true
		}
		s = tr.byID[s.ParentID]
	}
	return false
}

func failed(s *schema.Span) bool { return s.Status == "error" }
