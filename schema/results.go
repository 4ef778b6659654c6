package schema

import "time"

// Results is a run as scoring needs it.
type Results struct {
	// Version is that of the tool that ran it, and Command runs it again.
	Version string `json:"version"`
	Command string `json:"command,omitempty"`
	// HopRange is the acceptable_answer_range that the run was given.
	HopRange int `json:"hop_range"`
	// Metrics are those that the configuration asked to see; none means the usual.
	Metrics []string `json:"metrics,omitempty"`
	// Graders names the user's own graders. Each is a metric.
	Graders []string `json:"graders,omitempty"`
	// Agents, Cases, Conditions and Repeats are the plan: a finished run has one
	// trial for each combination of them.
	Agents     []AgentRecord `json:"agents"`
	Cases      []CaseRecord  `json:"cases"`
	Conditions []Condition   `json:"conditions"`
	Repeats    int           `json:"repeats"`
	// Trials holds at most one trial for each key.
	Trials []Trial `json:"trials"`
	// Runs says where the results came from: one run, or several that are read as one.
	Runs []RunRecord `json:"runs,omitempty"`
}

// A RunRecord says when a run was made, and of what. No score depends on it.
type RunRecord struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Commit is the git commit of the agent, if known. It ends in "-dirty" if tracked
	// files differed from it.
	Commit string `json:"commit,omitempty"`
	Label  string `json:"label,omitempty"`
	// Settings maps each thing that the trials depend on, such as "model of mine" or
	// "file prompt.txt of mine", to its value or the hash of its content.
	Settings map[string]string `json:"settings,omitempty"`
	// Sequential marks a run that asked, between its cases, whether its verdict against a
	// baseline was settled. StoppedEarly says that it was, and that cases are unplayed.
	Sequential   bool `json:"sequential,omitempty"`
	StoppedEarly bool `json:"stopped_early,omitempty"`
}

// An AgentRecord describes an agent of a run.
type AgentRecord struct {
	Name        string          `json:"name"`
	Adapter     string          `json:"adapter"`
	Model       string          `json:"model,omitempty"`
	Observation ObservationMode `json:"observation"`
	MaxRounds   int             `json:"max_rounds"`
	// Replay marks an agent that was also served the APIs of monitoring tools.
	Replay bool `json:"replay,omitempty"`
	// Guard names the guard that stood between it and the system, if any.
	Guard string `json:"guard,omitempty"`
	// Ceiling marks an agent that was handed the truth.
	Ceiling bool `json:"ceiling,omitempty"`
	// Planned is how many trials the agent has once its run is finished. It is
	// less than the whole plan when runs on different cases are read as one.
	Planned int `json:"planned,omitempty"`
}

// A CaseRecord is what scoring needs of a case.
type CaseRecord struct {
	ID       string   `json:"id"`
	Digest   string   `json:"digest"`
	Page     Alert    `json:"page"`
	Topology Topology `json:"topology"`
	// Truth is nil if the dataset has none, and the case cannot be scored.
	Truth *Truth `json:"truth,omitempty"`
}
