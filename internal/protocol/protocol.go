// Package protocol defines the messages between the harness and an agent that
// runs in another process. docs/protocol.md is the specification.
//
// A reader ignores fields that it does not know, so fields can be added without
// a new version. New types of message belong to new modes.
package protocol

import (
	"encoding/json"

	"github.com/rcabench/rcabench/schema"
)

// Version is the only version of the protocol.
const Version = 1

// The types of message that the harness sends.
const (
	Hello    = "hello"
	Trial    = "trial"
	Reply    = "reply"
	NoRounds = "no_rounds"
)

// The types of message that an agent sends. Usage alone leaves it the turn.
const (
	Ready      = "ready"
	Supplement = "supplement"
	Usage      = "usage"
	Diagnosis  = "diagnosis"
	Error      = "error"
	// In an episode, Action stands for Supplement and End for Diagnosis.
	Action = "action"
	End    = "end"
)

// The kinds of Error. With none, the failure is the agent's own.
const (
	Provider      = "provider"
	ProviderFatal = "provider_fatal"
	CannotStart   = "cannot_start"
)

// A Message is one JSON object. Its Type says which other fields are set.
type Message struct {
	Type string `json:"type"`
	// Trial is random, and the same in every message of one trial.
	Trial string `json:"trial,omitempty"`

	// Hello, Ready and Trial.
	Protocol int         `json:"protocol,omitempty"`
	Mode     schema.Mode `json:"mode,omitempty"`
	// Hello, and Trial again, so that a server need keep nothing between trials.
	Settings *Settings `json:"settings,omitempty"`

	// Ready.
	ObservationMode schema.ObservationMode `json:"observation_mode,omitempty"`
	// Ready, and any later message of an agent that has read more.
	Files []string `json:"files,omitempty"`

	Observation *schema.Observation `json:"observation,omitempty"`
	Reply       *schema.Reply       `json:"reply,omitempty"`
	// TraceSummary condenses the spans of Observation or Reply.
	TraceSummary string `json:"trace_summary,omitempty"`

	// Agents write these two in several forms, which the harness sorts out.
	Queries   json.RawMessage `json:"queries,omitempty"`
	Diagnosis json.RawMessage `json:"diagnosis,omitempty"`

	// In an episode: the state in Trial and Reply, and an Action as text or an object.
	State  *schema.State   `json:"state,omitempty"`
	Action json.RawMessage `json:"action,omitempty"`

	Usage *schema.Usage `json:"usage,omitempty"`

	// Error.
	Kind    string `json:"kind,omitempty"`
	Message string `json:"message,omitempty"`
}

// Settings is the agent's section of the configuration.
type Settings struct {
	Model     string         `json:"model,omitempty"`
	Endpoint  string         `json:"model_endpoint,omitempty"`
	MaxRounds int            `json:"max_rounds"`
	Options   map[string]any `json:"options,omitempty"`
}
