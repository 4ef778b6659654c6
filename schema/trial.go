package schema

import "encoding/json"

// A Diagnosis is an agent's answer. With neither RootCause nor NoFault, the
// agent gave up.
type Diagnosis struct {
	RootCause string `json:"root_cause_node,omitempty"`
	// NoFault says that the page has no fault behind it.
	NoFault   bool   `json:"no_fault,omitempty"`
	FaultKind string `json:"fault_kind,omitempty"`
	// Change is the id of the listed change that set the cause off, or empty if none did.
	Change string `json:"change,omitempty"`
	// OtherCauses are further nodes that it asserts are causes too, and OtherChanges
	// their changes, in the same order. It may be shorter: the rest have none.
	OtherCauses  []string `json:"other_causes,omitempty"`
	OtherChanges []string `json:"other_changes,omitempty"`
	// Candidates are its next guesses after RootCause, best first.
	Candidates []string    `json:"candidates,omitempty"`
	Chain      []ChainStep `json:"reasoning_chain,omitempty"`
	// Evidence cites the replies that show what it says of each node.
	Evidence []Citation `json:"evidence,omitempty"`
	// Edges lead from the cause to the page, each from a cause to its effect.
	Edges []ChainEdge `json:"edges,omitempty"`
	// Fix holds the actions that it proposes, each in a form that an episode takes, such
	// as "restart_service(cache)".
	Fix []string `json:"fix,omitempty"`
	// Confidence runs from 0 to 1.
	Confidence *float64 `json:"confidence,omitempty"`
	// TimedOut says that the agent gave up, whatever else it answered.
	TimedOut bool `json:"timed_out,omitempty"`
	// Transcript is shown with the trial and never scored.
	Transcript string `json:"transcript,omitempty"`
	// Messages are the agent's conversation with its model. They are kept for
	// export, and never scored.
	Messages []Message `json:"messages,omitempty"`
}

// Causes returns the node and change of each cause that d asserts, as it wrote them.
// RootCause is the first, if it is set.
func (d Diagnosis) Causes() []RootCause {
	var causes []RootCause
	if d.RootCause != "" {
		causes = append(causes, RootCause{Node: d.RootCause, Change: d.Change})
	}
	for i, node := range d.OtherCauses {
		cause := RootCause{Node: node}
		if i < len(d.OtherChanges) {
			cause.Change = d.OtherChanges[i]
		}
		causes = append(causes, cause)
	}
	return causes
}

// A ChainStep is one step of an agent's reasoning. It names Node if that is
// set, else the nodes whose names are in Text.
type ChainStep struct {
	Node string `json:"node,omitempty"`
	Text string `json:"text,omitempty"`
}

// Usage counts the tokens of one call to a model, or the sum of several.
type Usage struct {
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	// CachedTokens are those of InputTokens that the provider read from its cache.
	CachedTokens int64 `json:"cached_tokens,omitempty"`
}

// Add adds the counts of other to u.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.CachedTokens += other.CachedTokens
}

// A Status says how a trial ended.
type Status string

// The statuses. TimedOut and AgentError count as wrong; ProviderError is not
// scored.
const (
	Answered      Status = "answered"
	TimedOut      Status = "timed_out"
	AgentError    Status = "agent_error"
	ProviderError Status = "provider_error"
)

// A Mode is the task that a trial sets.
type Mode string

// Diagnose asks for the root cause of a frozen case. The others are episodes:
// Remediate asks to mend a running system, and Triage to classify an alert, set
// its severity and act.
const (
	Diagnose  Mode = "diagnose"
	Remediate Mode = "remediate"
	Triage    Mode = "triage"
)

// A Condition is how far a bundle was degraded. The zero value is clean.
type Condition struct {
	NoiseLevel   float64 `json:"noise_level"`
	MissingRatio float64 `json:"missing_data_ratio"`
}

// A TrialKey identifies a trial. Of several records with one key, the last
// counts.
type TrialKey struct {
	Mode   Mode   `json:"mode"`
	Agent  string `json:"agent"`
	Digest string `json:"digest"`
	Condition
	// Repeat counts from 0.
	Repeat int `json:"repeat"`
}

// A Trial is one agent on one case under one condition, once.
type Trial struct {
	TrialKey
	Status Status     `json:"status"`
	Answer *Diagnosis `json:"answer,omitempty"`
	// Episode is what happened in a mode other than Diagnose. There, Answered means
	// that the episode was played to its end, well or badly, and Answer is only
	// shown.
	Episode *Episode `json:"episode,omitempty"`
	// Grounds is set for a case with truth and an agent that works in rounds.
	Grounds *Grounds `json:"grounds,omitempty"`
	// Fix is set if the answer proposes one for a simulated fault.
	Fix *FixTest `json:"fix_test,omitempty"`
	// Grades are by the name of the grader. Reading a results folder fills them in.
	Grades map[string]Grade `json:"grades,omitempty"`
	// Error says why the status is not Answered.
	Error string `json:"error,omitempty"`
	// Retries counts the earlier attempts that crashed or timed out, and that this one
	// replaced. Reading a results folder works it out.
	Retries int `json:"retries,omitempty"`
	// Supplements is how many the harness served, and RowsRead their rows.
	Supplements int `json:"supplements"`
	RowsRead    int `json:"rows_read"`
	// OutOfRounds is set if the agent asked for a supplement past its budget.
	OutOfRounds bool `json:"out_of_rounds,omitempty"`
	// Replay is set if the agent made queries of the replay.
	Replay *ReplayUse `json:"replay,omitempty"`
	// EvidenceLost is set if the condition removed all of a root's evidence.
	EvidenceLost bool    `json:"evidence_lost,omitempty"`
	Seconds      float64 `json:"seconds"`
	// ShiftSeconds was added to every time of the case before the agent saw it,
	// so it lies between the times in Steps and those of the page and the truth.
	ShiftSeconds int64 `json:"shift_seconds,omitempty"`
	// Usage and CostUSD are nil when unknown.
	Usage   *Usage   `json:"usage,omitempty"`
	CostUSD *float64 `json:"cost_usd,omitempty"`
	Steps   []Step   `json:"steps,omitempty"`
	// Stderr is the end of what the agent's process wrote there.
	Stderr string `json:"stderr,omitempty"`
}

// A Step is one request of an agent and the reply, as text and capped.
type Step struct {
	Request json.RawMessage `json:"request"`
	Reply   string          `json:"reply"`
}

// An Episode holds the facts from which a live trial is scored.
type Episode struct {
	Success bool `json:"success"`
	// Failure sorts an episode without success into one of a few kinds, such as
	// "ran out of steps". Reports count each distinct text.
	Failure string `json:"failure,omitempty"`
	// Rewards add up to the reward, before it is clamped to 0..1.
	Rewards []Reward `json:"rewards,omitempty"`
	// Actions counts the steps taken, the invalid among them, out of Budget.
	Actions        int `json:"actions"`
	InvalidActions int `json:"invalid_actions"`
	Budget         int `json:"budget"`
	// EvidenceTotal is 0 where there is none to find.
	EvidenceFound int `json:"evidence_found"`
	EvidenceTotal int `json:"evidence_total"`
	// PeakHarm is how far severity rose above its starting value, at least 0. It
	// and RequestsLost are nil where they are not measured.
	PeakHarm     *float64 `json:"peak_harm,omitempty"`
	RequestsLost *int64   `json:"requests_lost,omitempty"`
	// Assisted marks an episode that was shown the best play. It scores 0.
	Assisted bool `json:"assisted,omitempty"`
}

// A Reward is one gain or, if negative, one penalty.
type Reward struct {
	// Step is the action that earned it, counting from 1.
	Step  int     `json:"step"`
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}
