package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/rcabench/rcabench/internal/stats"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// jsonFormat rises when a reader of the earlier document would misread this one.
const jsonFormat = 1

type jsonReport struct {
	Format      int                `json:"format"`
	Version     string             `json:"version"`
	Command     string             `json:"command"`
	Mode        schema.Mode        `json:"mode"`
	Cases       int                `json:"cases"`
	Repeats     int                `json:"repeats"`
	HopRange    int                `json:"hop_range"`
	Finished    bool               `json:"finished"`
	Verdict     []string           `json:"verdict"`
	Warnings    []string           `json:"warnings"`
	Agents      []jsonAgent        `json:"agents"`
	Comparisons []jsonComparison   `json:"comparisons"`
	Runs        []schema.RunRecord `json:"runs,omitempty"`
	// Changed lists the settings that differ from the baseline's.
	Changed []setting `json:"changed,omitempty"`
}

// A jsonAgent has at its top the most degraded of its conditions.
type jsonAgent struct {
	schema.AgentRecord
	jsonCondition
	Conditions []jsonCondition `json:"conditions"`
}

type jsonCondition struct {
	schema.Condition
	Metrics map[string]jsonFigure `json:"metrics"`
	// Slices holds the headline metric on the slices of each dimension.
	Slices map[string]map[string]jsonFigure `json:"slices"`
	tally
}

type jsonFigure struct {
	Value  *float64           `json:"value"`
	Low    *float64           `json:"low"`
	High   *float64           `json:"high"`
	N      int                `json:"n"`
	Reason string             `json:"reason,omitempty"`
	Floors map[string]float64 `json:"floors,omitempty"`
}

type jsonComparison struct {
	Agent   string `json:"agent"`
	Against string `json:"against"`
	// InBaseline says that Against is an agent of the baseline, not of this run.
	InBaseline bool `json:"in_baseline"`
	schema.Condition
	Metric     string     `json:"metric"`
	Difference jsonFigure `json:"difference"`
	P          float64    `json:"p"`
	PCorrected float64    `json:"p_corrected"`
	Supported  bool       `json:"supported"`
	Up         int        `json:"up"`
	Down       int        `json:"down"`
	// Slice is the type, difficulty, family or fault kind, if the figure is of one.
	Slice string `json:"slice,omitempty"`
	// Gate is the verdict of check on the figure, if it is gated.
	Gate string `json:"gate,omitempty"`
	// Broken and Fixed hold the ids of the cases that got worse, and better.
	Broken []string `json:"broken"`
	Fixed  []string `json:"fixed"`
}

func writeJSON(w *bufio.Writer, s *summary) error {
	doc := jsonReport{Format: jsonFormat, Version: s.Version, Command: s.Command, Mode: s.scores.Mode(), Cases: len(s.Cases), Repeats: s.Repeats,
		HopRange: s.HopRange, Finished: true, Verdict: s.verdict(), Warnings: append([]string{}, s.warnings()...)}
	dimensions := s.dimensions()
	doc.Agents = each(s.Agents, func(a schema.AgentRecord) jsonAgent {
		missing, _ := s.unscored(a)
		doc.Finished = doc.Finished && missing == 0
		own := ofAgent(s.all, a.Name)
		if len(own) == 0 {
			own = []selection{{Agent: a.Name}}
		}
		agent := jsonAgent{AgentRecord: a, Conditions: each(own, func(sel selection) jsonCondition { return s.jsonCondition(sel, dimensions) })}
		for _, c := range agent.Conditions {
			if c.NoiseLevel+c.MissingRatio >= agent.NoiseLevel+agent.MissingRatio {
				agent.jsonCondition = c
			}
		}
		return agent
	})
	doc.Comparisons, doc.Runs = each(s.differences(), s.jsonComparison), s.Runs
	if s.hasRecords() {
		doc.Changed = s.changedSettings()
	}
	return encodeJSON(w, doc)
}

func (s *summary) jsonComparison(t test) jsonComparison {
	c := jsonComparison{Agent: t.sel.Agent, Against: t.reference.Agent, InBaseline: s.base != s.run, Condition: t.sel.Condition,
		Metric: t.metric.Name, Slice: sliceName(t.sel.Slice), Difference: toJSON(t.Figure),
		P: t.P, PCorrected: t.corrected, Supported: t.supported, Gate: strings.ToLower(t.word),
		Broken: []string{}, Fixed: []string{}}
	c.Up, c.Down = t.changed()
	for i, gain := range t.gains().Differences {
		if gain < -stats.Rounding {
			c.Broken = append(c.Broken, t.Cases[i].ID)
		} else if gain > stats.Rounding {
			c.Fixed = append(c.Fixed, t.Cases[i].ID)
		}
	}
	return c
}

func encodeJSON(w *bufio.Writer, doc any) error {
	data, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	// JSON lets these controls stand as they are, and a terminal would obey them.
	for _, c := range string(data) {
		if c > '~' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
			fmt.Fprintf(w, `\u%04x`, c)
		} else {
			w.WriteRune(c)
		}
	}
	return w.WriteByte('\n')
}

func (s *summary) jsonCondition(sel selection, dimensions []dimension) jsonCondition {
	c := jsonCondition{Condition: sel.Condition, tally: s.tally(sel),
		Metrics: map[string]jsonFigure{}, Slices: map[string]map[string]jsonFigure{}}
	for _, m := range s.everyMetric() {
		f := toJSON(s.figure(sel, m))
		f.Floors = map[string]float64{}
		for _, floor := range s.scores.Floors(sel, m) {
			f.Floors[floor.Guess] = floor.Value
		}
		c.Metrics[m.Name] = f
	}
	for _, d := range dimensions {
		by := map[string]jsonFigure{}
		for _, slice := range d.slices {
			sel.Slice = slice
			by[sliceName(slice)] = toJSON(s.figure(sel, s.headline))
		}
		c.Slices[d.key] = by
	}
	return c
}

func toJSON(f metrics.Figure) jsonFigure {
	if f.Reason != "" {
		return jsonFigure{Reason: f.Reason}
	}
	return jsonFigure{Value: &f.Value, Low: &f.Low, High: &f.High, N: f.N}
}
