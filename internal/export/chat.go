// Package export writes trials as data to train a model on.
package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/agents/chat"
	"github.com/rcabench/rcabench/internal/agents/llm"
	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// batch is how many trials are held whole at once.
const batch = 500

// Options choose the trials.
type Options struct {
	// Agent keeps one agent's, if set.
	Agent string
	// Metric is paid as the reward, as in an environment.
	Metric   string
	Min, Max float64
	// Data may be nil. It has the cases that cannot be simulated again.
	Data *dataset.Dataset
	// Whole returns trials with their steps and messages.
	Whole func([]schema.TrialKey) ([]schema.Trial, error)
}

// A Tally counts the lines that were written, and the trials left out by the reason.
type Tally struct {
	Written int
	LeftOut map[string]int
}

// A line holds no truth, so the file can go wherever a model is trained.
type line struct {
	Messages []schema.Message   `json:"messages"`
	Tools    []tool             `json:"tools,omitempty"`
	Reward   float64            `json:"reward"`
	Scores   map[string]float64 `json:"scores"`
	Status   schema.Status      `json:"status"`
	CaseID   string             `json:"case_id"`
	schema.TrialKey
}

type tool struct {
	Type     string    `json:"type"`
	Function chat.Tool `json:"function"`
}

type exporter struct {
	Options
	Tally
	scores  *metrics.Scores
	agents  map[string]schema.AgentRecord
	archive env.Archive
	out     *json.Encoder
}

// Chat writes a JSON line for each trial of r, which needs no steps.
func Chat(w io.Writer, r *schema.Results, o Options) (Tally, error) {
	scores, err := metrics.Score(r)
	if err != nil {
		return Tally{}, err
	}
	if err := env.CheckReward(scores.Mode(), o.Metric); err != nil {
		return Tally{}, err
	}
	e := &exporter{
		Options: o, Tally: Tally{LeftOut: map[string]int{}}, scores: scores,
		agents: map[string]schema.AgentRecord{}, archive: env.Archive{Data: o.Data}, out: json.NewEncoder(w),
	}
	e.out.SetEscapeHTML(false)
	for _, a := range r.Agents {
		e.agents[a.Name] = a
	}
	for indexes := range slices.Chunk(e.choose(r.Trials), batch) {
		if err := e.write(indexes); err != nil {
			return e.Tally, err
		}
	}
	return e.Tally, nil
}

// choose returns the indexes of the wanted trials, those of one case together.
func (e *exporter) choose(trials []schema.Trial) []int {
	var chosen []int
	for i, t := range trials {
		if e.Agent != "" && t.Agent != e.Agent {
			continue
		}
		reward, _, scored := env.Reward(e.scores, i, e.Metric)
		switch {
		case !scored:
			e.LeftOut["not scored"]++
		case reward < e.Min || reward > e.Max:
			e.LeftOut["the score is out of range"]++
		default:
			chosen = append(chosen, i)
		}
	}
	slices.SortFunc(chosen, func(i, j int) int {
		a, b := trials[i], trials[j]
		return cmp.Or(cmp.Compare(a.Digest, b.Digest), cmp.Compare(a.Agent, b.Agent),
			cmp.Compare(a.NoiseLevel, b.NoiseLevel), cmp.Compare(a.MissingRatio, b.MissingRatio), cmp.Compare(a.Repeat, b.Repeat))
	})
	return chosen
}

func (e *exporter) write(indexes []int) error {
	var keys []schema.TrialKey
	for _, i := range indexes {
		keys = append(keys, e.scores.Trial(i).Record.TrialKey)
	}
	trials, err := e.Whole(keys)
	if err != nil {
		return err
	}
	whole := map[schema.TrialKey]schema.Trial{}
	for _, t := range trials {
		whole[t.TrialKey] = t
	}
	for n, i := range indexes {
		t, found := whole[keys[n]]
		if !found {
			return errors.New("the results changed while they were being read")
		}
		c := e.scores.Trial(i).Case
		l := line{Status: t.Status, CaseID: c.ID, TrialKey: t.TrialKey}
		l.Reward, l.Scores, _ = env.Reward(e.scores, i, e.Metric)
		why, err := e.converse(&l, t, c)
		if err != nil {
			return fmt.Errorf("case %s: %w", c.ID, err)
		}
		if why != "" {
			e.LeftOut[why]++
			continue
		}
		if err := e.out.Encode(l); err != nil {
			return err
		}
		e.Written++
	}
	return nil
}

// converse fills in the messages and the tools, or says why the trial has none.
func (e *exporter) converse(l *line, t schema.Trial, c *schema.CaseRecord) (why string, _ error) {
	agent := e.agents[t.Agent]
	t.Mode = e.scores.Mode()
	if t.Answer != nil && len(t.Answer.Messages) > 0 {
		l.Messages = t.Answer.Messages
		// The tools of a user's own agent are unknown.
		if agent.Adapter == "llm" {
			l.Tools = toolsOf(t.Mode, l.Messages)
		}
		return "", nil
	}
	switch {
	case agent.Replay || agent.Observation == schema.Full:
		return "the agent kept no messages, and read more than the text of its queries", nil
	case t.Mode == schema.Diagnose && agent.Ceiling:
		return "the agent was handed the truth", nil
	case len(t.Steps) == 0 && t.Answer == nil:
		return "the agent did nothing", nil
	}
	opening, err := e.archive.Opening(c, t.TrialKey, agent)
	if errors.Is(err, env.ErrCaseGone) {
		return "the agent kept no messages, so the case is needed: name its folder with --dataset", nil
	} else if err != nil {
		return "", err
	}
	l.Messages = fromSteps(opening, t)
	l.Tools = toolsOf(t.Mode, l.Messages)
	return "", nil
}

// toolsOf returns none for a conversation that is all text.
func toolsOf(mode schema.Mode, messages []schema.Message) []tool {
	if !slices.ContainsFunc(messages, func(m schema.Message) bool { return len(m.ToolCalls) > 0 }) {
		return nil
	}
	var tools []tool
	for _, t := range llm.Tools(mode) {
		tools = append(tools, tool{"function", t})
	}
	return tools
}
