package schema

import "strconv"

// ReplyID returns the id of a trial's nth reply, which is that of its nth Step. The
// first observation is reply 0.
func ReplyID(n int) string { return "r" + strconv.Itoa(n) }

// A Citation says that a reply shows what the answer claims of a node.
type Citation struct {
	Node  string `json:"node"`
	Reply string `json:"reply"`
}

// Grounds is what the harness saw of the evidence that an agent was served. Evidence
// is counted through Truth.Evidence and then on through Truth.Hops, from 0.
type Grounds struct {
	// Available is the evidence that the trial's condition left in the bundle.
	Available []int `json:"available,omitempty"`
	// Replies has the first observation, and each other reply that was served and cited.
	Replies []Sighting `json:"replies,omitempty"`
	// Seen holds the nodes of true causes for which some reply, cited or not, held
	// evidence or a span that failed or was unusually slow.
	Seen []string `json:"seen,omitempty"`
}

// A Sighting is what one reply showed.
type Sighting struct {
	Reply    string   `json:"reply"`
	Nodes    []string `json:"nodes,omitempty"`
	Evidence []int    `json:"evidence,omitempty"`
}

// A FixTest is what came of an answer's fix in a fork of the simulation.
type FixTest struct {
	Works bool   `json:"works"`
	Why   string `json:"why"`
	// Unknown is set if the case could not be simulated.
	Unknown bool `json:"unknown,omitempty"`
	// RestartWorks says whether restarting the paged node would have done.
	RestartWorks bool `json:"restart_works,omitempty"`
}

// A Grade is what a grader of the user's said of a trial.
type Grade struct {
	// Score runs from 0 to 1. It is nil where the grader does not apply.
	Score *float64 `json:"score"`
	Why   string   `json:"why,omitempty"`
}
