package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

var (
	// rcaEvalMetrics are the names of a case's metrics, the preferred one first. Beside
	// a simple file, the others hold the raw export that it was made from.
	rcaEvalMetrics = []string{"simple_metrics.csv", "simple_data.csv", "data.csv", "metrics.csv"}
	// The kinds of a case's suite are offered whichever cases are imported, or a few
	// cases would give their kinds away.
	rcaEvalResourceKinds = []string{"cpu", "delay", "disk", "loss", "mem", "socket"}
	rcaEvalCodeKinds     = []string{"f1", "f2", "f3", "f4", "f5"}
	// A label is SERVICE_FAULT, with a number after it for a second folder of that fault.
	rcaEvalLabel = regexp.MustCompile(`^([^_]+)_(.+?)(?:_\d+)?$`)
	// rcaEvalClock is a column of times. pandas numbers those after the first.
	rcaEvalClock = regexp.MustCompile(`(?i)^time(\.\d+)?$`)
)

// rcaEvalDemo is a folder among the cases that holds a copy of one of them.
const rcaEvalDemo = "multi-source-data"

// findRCAEval takes any folder at or above SERVICE_FAULT/N.
func findRCAEval(root string, report *Report) ([]source, error) {
	files, err := findFiles(root, func(name string) bool {
		return name == "inject_time.txt" || slices.Contains(rcaEvalMetrics, name)
	})
	for i := range files {
		files[i] = filepath.Dir(files[i])
	}
	slices.Sort(files)
	dirs := slices.Compact(files)
	var sources []source
	for _, dir := range dirs {
		if folderName(dir) == rcaEvalDemo && len(dirs) > 1 {
			report.passOver(dir, "a copy of another case")
			continue
		}
		sources = append(sources, rcaEvalSource(dir))
	}
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%s holds no RCAEval case (want folders SERVICE_FAULT/N with inject_time.txt)", root)
	}
	return sources, err
}

func rcaEvalSource(dir string) source {
	label := folderName(filepath.Join(dir, ".."))
	parts := rcaEvalLabel.FindStringSubmatch(label)
	if parts == nil {
		return unreadable(dir, fmt.Errorf("%s is not in a folder named SERVICE_FAULT, which is its label", dir))
	}
	cause := schema.RootCause{Node: parts[1], Kind: parts[2]}
	kinds := rcaEvalResourceKinds
	if slices.Contains(rcaEvalCodeKinds, cause.Kind) {
		kinds = rcaEvalCodeKinds
	}
	truth := &schema.Truth{RootCauses: []schema.RootCause{cause}, Scenario: label + "-" + folderName(dir)}
	return source{
		name:  dir,
		kinds: append([]string{cause.Kind}, kinds...),
		read:  func(c *collector) (*schema.Bundle, *schema.Truth, error) { return c.readRCAEval(dir, truth) },
	}
}

func (c *collector) readRCAEval(dir string, truth *schema.Truth) (*schema.Bundle, *schema.Truth, error) {
	path := filepath.Join(dir, "inject_time.txt")
	data, err := text.ReadFile(path, maxSmallFile)
	if err != nil {
		return nil, nil, err
	}
	if truth.Onset, err = new(clock).parse(strings.TrimSpace(string(data))); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	i := slices.IndexFunc(rcaEvalMetrics, func(name string) bool { return exists(filepath.Join(dir, name)) })
	if i < 0 {
		return nil, nil, fmt.Errorf("%s has no %s", dir, text.Or(rcaEvalMetrics))
	}
	if err := c.withTable(filepath.Join(dir, rcaEvalMetrics[i]), []string{"time"}, c.readRCAEvalMetrics); err != nil {
		return nil, nil, err
	}
	read := []string{"inject_time.txt", rcaEvalMetrics[i], "traces.csv", "logs.csv"}
	for _, path := range filesIn(dir, "") {
		if name := filepath.Base(path); !slices.Contains(read, name) {
			c.report.passOver(name, "raw, derived or part of the label")
		}
	}
	seen := c.report.signals[schema.Metrics].seen
	if seen.Start >= truth.Onset || seen.End < truth.Onset {
		return nil, nil, fmt.Errorf("%s: %s is not within the metrics (%s)", path, truth.Onset, describe(seen))
	}
	c.reference = schema.Window{Start: seen.Start, End: truth.Onset - 1}
	c.incident = schema.Window{Start: truth.Onset, End: seen.End}

	// A service may add "service" to its name in its spans.
	for name := range c.nodes {
		if c.nodes[name+"service"] == nil {
			c.aliases[name+"service"] = name
		}
	}
	if path := filepath.Join(dir, "traces.csv"); exists(path) {
		err = c.withTable(path, []string{"traceID"}, c.readRCAEvalTraces)
	}
	if path := filepath.Join(dir, "logs.csv"); exists(path) {
		err = errors.Join(err, c.withTable(path, []string{"container_name"}, c.readRCAEvalLogs))
	}
	if err != nil {
		return nil, nil, err
	}
	return c.labelled(blindPage(truth.Onset), truth)
}

// readRCAEvalMetrics reads a file that may hold several tables side by side, each
// with a column of times at its left.
func (c *collector) readRCAEvalMetrics(t *table) error {
	columns, clockOf := make([]*series, len(t.header)), make([]int, len(t.header))
	var clocks []int
	current := t.column("time")
	for i, name := range t.header {
		service, metric, _ := strings.Cut(name, "_")
		switch {
		case rcaEvalClock.MatchString(name):
			clocks, current = append(clocks, i), i
		case service != "" && metric != "":
			columns[i], clockOf[i] = c.seriesFor(schema.Series{Node: service, Name: metric}), current
		case name != "":
			c.report.warn("left out the column %q, which is not named SERVICE_METRIC", name)
		}
	}
	t.mark = "."
	times := make([]schema.Time, len(t.header))
	return t.eachReadable(schema.Metrics, func() (err error) {
		for _, i := range clocks {
			// The points of a row without a time are counted as such.
			times[i] = 0
			if t.row[i] != "" {
				times[i], err = new(clock).parse(t.row[i])
			}
			if err != nil {
				return err
			}
		}
		return t.addPoints(columns, func(column int) schema.Time { return times[clockOf[column]] })
	})
}

func (c *collector) readRCAEvalTraces(t *table) error {
	at, err := t.need("traceID", "spanID", "parentSpanID", "serviceName", "startTime", "duration")
	if err != nil {
		return err
	}
	operation, method, status := t.column("operationName"), t.column("methodName"), t.column("statusCode")
	var times clock
	t.mark = "."
	return t.eachReadable(schema.Traces, func() error {
		start, err1 := times.parse(t.row[at[4]])
		duration, err2 := t.number(t.row[at[5]])
		code, err3 := t.number(cmp.Or(t.cell(status), "0"))
		if errors.Join(err1, err2, err3) != nil || math.IsNaN(duration) {
			return errors.New("its startTime, duration or statusCode is unreadable")
		}
		s := schema.Span{
			TraceID: t.row[at[0]], SpanID: t.row[at[1]], ParentID: t.row[at[2]], Node: c.alias(t.row[at[3]]),
			Name: cmp.Or(t.cell(operation), t.cell(method)), Start: start, DurationUS: int64(duration),
		}
		// The code is gRPC's, where all but 0 fail, or HTTP's.
		if code > 0 && code < 100 || code >= 500 {
			s.Status, s.Message = "error", fmt.Sprintf("status code %.0f", code)
		}
		c.addSpan(s)
		return nil
	})
}

func (c *collector) readRCAEvalLogs(t *table) error {
	at, err := t.need("timestamp", "container_name", "message")
	if err != nil {
		return err
	}
	level, pod := t.column("level"), t.column("pod_name")
	var times clock
	return t.eachReadable(schema.Logs, func() error {
		when, _ := times.parse(t.row[at[0]]) // A row without a time is counted as one.
		message := t.row[at[2]]
		attributes := map[string]string{}
		for _, key := range []string{"req_path", "error"} {
			attributes[key] = t.cell(t.column(key))
		}
		c.addLog(schema.Log{
			Time: when, Node: c.alias(t.row[at[1]]), Instance: t.cell(pod),
			Level: levelOf(t.cell(level), message), Message: message, Attributes: c.pairs(attributes),
		})
		return nil
	})
}
