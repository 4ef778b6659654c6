package importer

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rcabench/rcabench/schema"
)

var (
	levelLabels   = []string{"level", "severity_text", "detected_level", "severity"}
	traceIDLabels = []string{"trace_id", "traceID", "traceId", "traceid"}
)

// A stream is the labels that lines have in Loki, and what follows from them.
type stream struct {
	labels         map[string]string
	node, instance string
	pairs          schema.Pairs
}

func (c *collector) streamOf(labels map[string]string) stream {
	s := stream{labels: labels, pairs: c.pairs(labels)}
	s.node, s.instance = c.identify(nil, labels)
	if s.node != "" || c.fileStem == "" {
		return s
	}
	// kubectl writes no labels and logcli leaves out those that all lines share, but a file
	// is often named after its service or its pod.
	switch stem, workload := c.fileStem, workloadOf(c.fileStem); {
	case c.isTyped(stem) || c.nodes[stem] != nil:
		s.node = c.alias(stem)
		if !slices.Contains(c.typed, stem) {
			c.typed = append(c.typed, stem)
		}
	case c.isTyped(workload) || c.nodes[workload] != nil || deploymentPod.MatchString(stem):
		s.node, s.instance = c.workload(workload, stem), stem
	}
	return s
}

// addLine adds a line of a stream, with its structured metadata if it has any.
func (c *collector) addLine(s stream, at schema.Time, line string, metadata map[string]string) {
	labels := labelSets{metadata, s.labels}
	l := schema.Log{Time: at, Node: s.node, Instance: s.instance, Message: line, Stream: s.pairs}
	if l.Instance == "" {
		l.Instance = labels.get(c.instanceKeys()...)
	}
	for _, key := range levelLabels {
		l.Level = cmp.Or(l.Level, levelNamed(labels.get(key)))
	}
	if l.Level == "" {
		l.Level = levelOf("", line)
	}
	l.TraceID = labels.get(traceIDLabels...)
	delete(metadata, "trace_id")
	l.Attributes = c.pairs(metadata)
	c.addLog(l)
}

func (w *walker) lokiStream(r record) error {
	var (
		labels  map[string]scalar
		entries [][]scalar
	)
	if err := r.decode(map[string]any{"stream": &labels, "values": &entries}); err != nil {
		return err
	}
	s := w.streamOf(labelsOf(labels))
	for _, entry := range entries {
		var nanos integer
		if len(entry) < 2 || nanos.UnmarshalJSON([]byte(entry[0])) != nil {
			return errors.New("a Loki entry is not a time in nanoseconds and a line")
		}
		var more struct {
			Metadata map[string]string `json:"structuredMetadata"`
		}
		if len(entry) > 2 {
			_ = json.Unmarshal([]byte(entry[2]), &more, jsonOptions) // The line stands without it.
		}
		w.addLine(s, schema.Time(nanos/1000), string(entry[1]), more.Metadata)
	}
	return nil
}

// lokiLine reads a line as logcli writes it in JSON, or as Grafana's Explore does.
func (w *walker) lokiLine(r record) error {
	var (
		labels, fields map[string]scalar
		line, stamp    scalar
	)
	err := r.decode(map[string]any{"labels": &labels, "fields": &fields, "line": &line, "timestamp": &stamp})
	if err != nil {
		return err
	}
	at, err := w.times.parse(string(stamp))
	if err != nil {
		return err
	}
	w.addLine(w.streamOf(union(labelsOf(fields), labelsOf(labels))), at, string(line), nil)
	return nil
}

// lineColumns hold the text of a log line in the CSV files of Grafana's Explore.
var lineColumns = []string{"line", "body"}

func (t *table) holdsLogs() bool { return t.column(lineColumns...) >= 0 && t.column("value") < 0 }

func (c *collector) readLogTable(t *table) error {
	// The column Time is in the zone of the browser, and the others are not.
	when := t.column(slices.Concat([]string{"tsNs", "date"}, timeColumns)...)
	line := t.column(lineColumns...)
	notLabels := slices.Concat(timeColumns, lineColumns, []string{"tsns", "id", "labels", "labeltypes"})
	return t.each(func() error {
		at, err := c.times.parse(t.row[when])
		if err != nil {
			return err
		}
		labels := map[string]string{}
		_ = json.Unmarshal([]byte(t.cell(t.column("labels"))), &labels, jsonOptions) // Few files have it.
		for i, title := range t.header {
			if title != "" && !slices.Contains(notLabels, strings.ToLower(title)) {
				labels[title] = t.row[i]
			}
		}
		c.addLine(c.streamOf(labels), at, t.row[line], nil)
		return nil
	})
}
