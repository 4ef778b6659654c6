package transport

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// These parts of an answer are optional, and an agent may have fields of its own by the
// same names. So what cannot be read is passed over, and never fails the trial.

var replyID = regexp.MustCompile(`(?i)\br\d+\b`)

// readCitations takes objects with a node and the ids of replies, under "reply" or
// "cites". A step of a chain can be one.
func readCitations(list json.RawMessage) []schema.Citation {
	var citations []schema.Citation
	for _, item := range items(list) {
		var c struct {
			Node         string
			Reply, Cites json.RawMessage
		}
		if json.Unmarshal(item, &c) != nil {
			continue
		}
		for _, id := range replyID.FindAllString(string(c.Reply)+" "+string(c.Cites), -1) {
			citations = append(citations, schema.Citation{Node: c.Node, Reply: strings.ToLower(id)})
		}
	}
	return citations
}

var arrow = regexp.MustCompile(`[\s\p{Z}]*(?:-+>|=>|→)[\s\p{Z}]*`)

// readEdges takes objects with from and to, lists of nodes, and text such as "a -> b -> c".
func readEdges(list json.RawMessage) []schema.ChainEdge {
	var edges []schema.ChainEdge
	for _, item := range items(list) {
		var edge struct{ From, To string }
		var written string
		var path []string
		switch {
		case json.Unmarshal(item, &written) == nil:
			path = arrow.Split(strings.TrimSpace(written), -1)
		case json.Unmarshal(item, &edge) == nil && cmp.Or(edge.From, edge.To) != "":
			path = []string{edge.From, edge.To}
		case json.Unmarshal(item, &path) != nil:
			continue
		}
		for i := 1; i < len(path); i++ {
			edges = append(edges, schema.ChainEdge{From: path[i-1], To: path[i]})
		}
	}
	return edges
}

// readFix keeps each action as it was written, as text or as the JSON of an object.
func readFix(list json.RawMessage) []string {
	var actions []string
	for _, item := range items(list) {
		written := string(item)
		_ = json.Unmarshal(item, &written) // An object stays as it is.
		if !IsBlank(written) {
			actions = append(actions, written)
		}
	}
	return actions
}
