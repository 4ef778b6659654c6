package importer

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/rcabench/rcabench/schema"
)

var spanKinds = []string{"internal", "server", "client", "producer", "consumer"}

const (
	traceDigits = 32
	spanDigits  = 16
)

// normalID spells an id in lower-case hexadecimal of full length, whether it came
// in base64 or without its leading zeros. An id of all zeros means none.
func normalID(id string, digits int) string {
	if strings.HasSuffix(id, "=") {
		if raw, err := base64.StdEncoding.DecodeString(id); err == nil {
			id = hex.EncodeToString(raw)
		}
	}
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return clip(strings.Repeat("0", max(0, digits-len(id))) + strings.ToLower(id))
}

// addSpan takes a span as any format gives it. What the formats say in tags goes
// into the span's fields, so that each format gives the same span.
func (c *collector) addSpan(s schema.Span) {
	s.TraceID, s.SpanID, s.ParentID = normalID(s.TraceID, traceDigits), normalID(s.SpanID, spanDigits), normalID(s.ParentID, spanDigits)
	switch {
	case s.TraceID == "" || s.SpanID == "":
		c.report.drop(schema.Traces, 1, "no trace id or span id")
		return
	case s.DurationUS < 0:
		c.report.drop(schema.Traces, 1, "ends before it starts")
		return
	case !c.admit(schema.Traces, s.Node, s.Start):
		return
	}
	s.Node, s.Instance = c.author(s.Node, s.Instance)
	if xxhash.Sum64String(s.TraceID) > c.spans.cut {
		c.spans.dropped++
		return
	}
	tags := s.Attributes
	if s.Kind = c.share(strings.ToLower(cmp.Or(s.Kind, tags["span.kind"]))); !slices.Contains(spanKinds, s.Kind) {
		s.Kind = ""
	}
	if s.Kind == "client" || s.Kind == "producer" || s.Kind == "consumer" {
		s.Peer = c.share(c.nodeCalled(cmp.Or(s.Peer, peerIn(tags))))
	} else {
		s.Peer = ""
	}
	code, _ := strconv.Atoi(cmp.Or(tags["http.response.status_code"], tags["http.status_code"]))
	if flag, ok := tags["error"]; ok && flag != "false" || tags["otel.status_code"] == "ERROR" || code >= 500 {
		s.Status = "error"
	}
	s.Status, s.Name, s.Message = cmp.Or(s.Status, "ok"), c.share(s.Name), c.share(cmp.Or(s.Message, tags["otel.status_description"]))
	s.Attributes = nil
	for key, value := range tags {
		if key == "span.kind" || key == "error" || strings.HasPrefix(key, "otel.") || strings.HasPrefix(key, "internal.") || c.isSecret(key) {
			continue
		}
		if s.Attributes == nil {
			s.Attributes = make(map[string]string, len(tags))
		}
		s.Attributes[c.share(key)] = c.share(value)
	}
	c.spans.add(s)
}

// peerIn names the other end of a call, which may have no spans of its own.
func peerIn(tags map[string]string) string {
	system := cmp.Or(tags["db.system.name"], tags["db.system"], tags["messaging.system"])
	if host := cmp.Or(tags["server.address"], tags["net.peer.name"]); host != "" && host != "localhost" && net.ParseIP(host) == nil {
		return cmp.Or(tags["peer.service"], host)
	}
	return cmp.Or(tags["peer.service"], system)
}

func peerKind(s *schema.Span) schema.NodeKind {
	switch system := cmp.Or(s.Attributes["db.system.name"], s.Attributes["db.system"]); {
	case s.Kind != "client":
		return schema.Queue
	case system == "redis" || system == "memcached":
		return schema.Cache
	case system != "":
		return schema.Database
	}
	return ""
}

type spanKey struct{ trace, span string }

// finishSpans returns the spans once each and in order, with their kinds and
// peers filled in, and adds the calls that they show to the graph.
func (c *collector) finishSpans() []schema.Span {
	spans := schema.Telemetry{Traces: c.spans.rows}.Sorted().Traces
	all := len(spans)
	c.spans.rows = nil
	spans = slices.CompactFunc(spans, func(a, b schema.Span) bool {
		return a.Start == b.Start && a.TraceID == b.TraceID && a.SpanID == b.SpanID && a.Node == b.Node && a.Kind == b.Kind
	})
	c.report.drop(schema.Traces, all-len(spans), "repeated")
	c.report.drop(schema.Traces, c.spans.dropped, "sampled to fit --memory, by whole traces")
	c.report.signals[schema.Traces].kept = len(spans)
	splitShared(spans)
	c.link(spans)
	return spans
}

// splitShared gives a server span an id of its own where, as in Zipkin, it has
// the id of the client span that called it.
func splitShared(spans []schema.Span) {
	clients := map[spanKey]bool{}
	for _, s := range spans {
		if s.Kind == "client" {
			clients[spanKey{s.TraceID, s.SpanID}] = true
		}
	}
	type served struct {
		spanKey
		node string
	}
	renamed := map[served]string{}
	var halves []int
	for i := range spans {
		if s := &spans[i]; s.Kind == "server" && clients[spanKey{s.TraceID, s.SpanID}] {
			halves = append(halves, i)
			renamed[served{spanKey{s.TraceID, s.SpanID}, s.Node}] = ownID(s)
		}
	}
	for i := range spans {
		s := &spans[i]
		s.ParentID = cmp.Or(renamed[served{spanKey{s.TraceID, s.ParentID}, s.Node}], s.ParentID)
	}
	for _, i := range halves {
		spans[i].ParentID, spans[i].SpanID = spans[i].SpanID, ownID(&spans[i])
	}
}

func ownID(s *schema.Span) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprint(s.SpanID, s.Node, int64(s.Start))))
}

// parents returns the index of each span's parent, or -1.
func parents(spans []schema.Span) []int {
	index := make(map[spanKey]int, len(spans))
	for i := range spans {
		index[spanKey{spans[i].TraceID, spans[i].SpanID}] = i + 1
	}
	parent := make([]int, len(spans))
	for i := range spans {
		if parent[i] = index[spanKey{spans[i].TraceID, spans[i].ParentID}] - 1; parent[i] == i {
			parent[i] = -1
		}
	}
	return parent
}

func (c *collector) link(spans []schema.Span) {
	parent := parents(spans)
	for i, p := range parent {
		if s := &spans[i]; s.Kind == "" && (s.ParentID == "" || p >= 0 && spans[p].Node != s.Node) {
			s.Kind = "server"
		}
	}
	// A caller's name for its callee gives way to the callee's own.
	ownName := map[[2]string]string{}
	answered := make([]bool, len(spans))
	for i, p := range parent {
		if p < 0 {
			continue
		}
		switch s, caller := &spans[i], &spans[p]; {
		case caller.Kind == "producer" && caller.Peer != "" && s.Kind == "consumer":
			s.Peer = caller.Peer
		case caller.Node != s.Node:
			c.addEdge(caller.Node, s.Node)
			if caller.Kind = cmp.Or(caller.Kind, "client"); (caller.Kind == "client" || caller.Kind == "producer") && !answered[p] {
				if caller.Peer != "" {
					ownName[[2]string{caller.Node, caller.Peer}] = s.Node
				}
				caller.Peer, answered[p] = s.Node, true
			}
		}
	}
	for i := range spans {
		s := &spans[i]
		if s.Peer == "" || answered[i] {
			continue
		}
		if s.Peer = cmp.Or(ownName[[2]string{s.Node, s.Peer}], s.Peer); s.Peer == s.Node {
			s.Peer = ""
			continue
		}
		peer := c.node(s.Peer)
		if !peer.hasData || s.Kind == "client" {
			peer.kind = cmp.Or(peer.kind, peerKind(s))
		}
		if s.Kind == "consumer" {
			c.addEdge(s.Peer, s.Node)
			s.Peer = ""
		} else {
			c.addEdge(s.Node, s.Peer)
		}
	}
}
