package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

const (
	// nezhaMinutes is how many files of a minute each make a case.
	nezhaMinutes = 3
	// The metrics have one point a minute, too few for the fault-free minute alone
	// to be a baseline. The reference window reaches up to nezhaMargin further on
	// each side, but stays nezhaRecovery behind any fault, and clear of the next one's files.
	nezhaMargin   = 5 * time.Minute
	nezhaRecovery = 5 * time.Minute
)

var nezhaKinds = []string{"cpu_consumed", "cpu_contention", "exception", "network_delay", "return"}

type nezhaFault struct {
	// InjectTime is UTC. The file's inject_timestamp is hours off in many entries.
	InjectTime string `json:"inject_time"`
	Pod        string `json:"inject_pod"`
	Kind       string `json:"inject_type"`
	at         schema.Time
}

// A nezhaDay is the folder rca_data/DAY, and its fault-free twin.
type nezhaDay struct {
	dir, healthy string
	faults       []nezhaFault
}

// findNezha takes the repository's folder, rca_data, or one day in it.
func findNezha(root string, _ *Report) ([]source, error) {
	lists, err := findFiles(root, func(name string) bool { return strings.HasSuffix(name, "-fault_list.json") })
	var sources []source
	for _, list := range lists {
		day, err := readNezhaDay(list)
		if err != nil {
			sources = append(sources, unreadable(list, err))
			continue
		}
		for _, f := range day.faults {
			sources = append(sources, source{
				name: f.InjectTime + " " + f.Pod, kinds: append([]string{f.Kind}, nezhaKinds...),
				read: func(c *collector) (*schema.Bundle, *schema.Truth, error) { return c.readNezha(day, f) },
			})
		}
	}
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%s holds no Nezha faults (want rca_data/DAY/DAY-fault_list.json, beside construct_data/)", root)
	}
	return sources, err
}

func readNezhaDay(list string) (*nezhaDay, error) {
	var byHour map[string][]nezhaFault
	if err := readSmallJSON(list, &byHour); err != nil {
		return nil, err
	}
	dir := filepath.Dir(list)
	day := &nezhaDay{dir: dir, healthy: filepath.Join(dir, "..", "..", "construct_data", folderName(dir))}
	for _, hour := range sortedKeys(byHour) {
		for _, f := range byHour[hour] {
			var err error
			if f.at, err = new(clock).parse(f.InjectTime); err != nil || f.Pod == "" || f.Kind == "" {
				return nil, fmt.Errorf("%s: a fault of hour %s lacks a readable inject_time, inject_pod or inject_type", list, hour)
			}
			day.faults = append(day.faults, f)
		}
	}
	return day, nil
}

func (c *collector) readNezha(day *nezhaDay, f nezhaFault) (*schema.Bundle, *schema.Truth, error) {
	healthy := filesIn(filepath.Join(day.healthy, "trace"), "_trace.csv")
	if len(healthy) == 0 {
		return nil, nil, fmt.Errorf("%s has no fault-free traces", day.healthy)
	}
	traces := c.report.signals[schema.Traces]
	if err := c.readTables(healthy, "TraceID", c.readNezhaTraces); err != nil {
		return nil, nil, err
	}
	reference := day.reference(traces.seen)

	// The files say when the incident window starts and ends, but for the next fault.
	c.incident, traces.seen = schema.Window{Start: f.at.Add(-nezhaMinutes * time.Minute), End: f.at.Add((nezhaMinutes + 1) * time.Minute)}, schema.Window{}
	for _, other := range day.faults {
		if other.at > f.at {
			c.incident.End = min(c.incident.End, other.at-1)
		}
	}
	if err := c.readTables(c.nezhaFiles(day, f, "trace"), "TraceID", c.readNezhaTraces); err != nil {
		return nil, nil, err
	}
	if traces.seen.End < f.at {
		return nil, nil, fmt.Errorf("%s has no traces from the %d minutes after the fault", day.dir, nezhaMinutes)
	}
	c.reference, c.incident = reference, widen(schema.Window{
		Start: max(c.incident.Start, traces.seen.Start-traces.seen.Start%1e6), End: min(c.incident.End, traces.seen.End-traces.seen.End%1e6+1e6),
	}, f.at)

	logs := append(filesIn(filepath.Join(day.healthy, "log"), "_log.csv"), c.nezhaFiles(day, f, "log")...)
	metrics := filepath.Join(day.dir, "metric")
	err := errors.Join(
		c.readTables(logs, "PodName", c.readNezhaLogs),
		c.readTables(filesIn(metrics, "_metric.csv"), "TimeStamp", c.readNezhaMetrics),
		c.readTables(filesIn(metrics, "front_service.csv"), "TimeStamp", c.readNezhaMetrics),
		c.readTables(filesIn(metrics, "dependency.csv"), "Source", c.readNezhaCalls),
	)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range filesIn(metrics, "") {
		name := filepath.Base(path)
		if !strings.HasSuffix(name, "_metric.csv") && name != "front_service.csv" && name != "dependency.csv" {
			c.report.passOver(name, "neither a pod's metrics nor the front's")
		}
	}
	return c.labelled(blindPage(f.at), &schema.Truth{
		RootCauses: []schema.RootCause{{Node: serviceOf(f.Pod), Kind: f.Kind, Instance: f.Pod}},
		Onset:      f.at, Scenario: f.Kind + f.at.UTC().Format("-20060102-1504"),
	})
}

func (day *nezhaDay) reference(healthy schema.Window) schema.Window {
	w := schema.Window{Start: healthy.Start.Add(-nezhaMargin), End: healthy.End.Add(nezhaMargin)}
	for _, f := range day.faults {
		if f.at < healthy.Start {
			w.Start = max(w.Start, min(healthy.Start, f.at.Add(nezhaRecovery)))
		} else {
			w.End = min(w.End, max(healthy.End, f.at.Add(-2*time.Minute)))
		}
	}
	return w
}

// nezhaFiles lists a signal's files for the minute of a fault and the next ones.
func (c *collector) nezhaFiles(day *nezhaDay, f nezhaFault, signal string) []string {
	var paths []string
	for minute := range time.Duration(nezhaMinutes) {
		path := filepath.Join(day.dir, signal, f.at.Add(minute*time.Minute).UTC().Format("15_04_")+signal+".csv")
		if exists(path) {
			paths = append(paths, path)
		} else {
			c.report.warn("%s is missing", path)
		}
	}
	return paths
}

func filesIn(dir, suffix string) []string {
	entries, _ := os.ReadDir(dir) // Its caller knows whether none will do.
	var paths []string
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), suffix) && !strings.HasPrefix(e.Name(), ".") {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

func (c *collector) readTables(paths []string, mark string, read func(*table) error) error {
	for _, path := range paths {
		if err := c.withTable(path, []string{mark}, read); err != nil {
			return err
		}
	}
	return nil
}

// serviceOf is a pod's name less its replica set and its own suffix.
func serviceOf(pod string) string {
	parts := strings.Split(pod, "-")
	if len(parts) < 3 {
		return pod
	}
	return strings.Join(parts[:len(parts)-2], "-")
}

func (c *collector) readNezhaTraces(t *table) error {
	at, err := t.need("TraceID", "SpanID", "ParentID", "PodName", "OperationName", "StartTimeUnixNano", "Duration")
	if err != nil {
		return err
	}
	return t.eachReadable(schema.Traces, func() error {
		start, err1 := strconv.ParseInt(t.row[at[5]], 10, 64)
		duration, err2 := strconv.ParseInt(t.row[at[6]], 10, 64)
		if err1 != nil || err2 != nil {
			return fmt.Errorf("StartTimeUnixNano %q or Duration %q is not a whole number", t.row[at[5]], t.row[at[6]])
		}
		s := schema.Span{
			TraceID: t.row[at[0]], SpanID: t.row[at[1]], ParentID: t.row[at[2]], Name: t.row[at[4]],
			Node: c.alias(serviceOf(t.row[at[3]])), Instance: t.row[at[3]], Start: schema.Time(start / 1000), DurationUS: duration,
		}
		if s.ParentID == "root" {
			s.ParentID = ""
		}
		c.addSpan(s)
		return nil
	})
}

func (c *collector) readNezhaLogs(t *table) error {
	at, err := t.need("Timestamp", "TimeUnixNano", "PodName", "TraceID", "Log")
	if err != nil {
		return err
	}
	var times clock
	return t.eachReadable(schema.Logs, func() error {
		nanos, _ := strconv.ParseInt(t.row[at[1]], 10, 64)
		when := schema.Time(nanos / 1000)
		if when <= 0 {
			when, _ = times.parse(t.row[at[0]]) // A row without a time is counted as one.
		}
		// Docker wraps each line in JSON. Any other is taken as it is.
		var docker struct{ Log string }
		_ = json.Unmarshal([]byte(t.row[at[4]]), &docker)
		message, pod := cmp.Or(docker.Log, t.row[at[4]]), t.row[at[2]]
		c.addLog(schema.Log{Time: when, Node: serviceOf(pod), Instance: pod, Level: levelOf("", message), Message: message, TraceID: t.row[at[3]]})
		return nil
	})
}

// readNezhaMetrics reads a pod's file, or that of the front of the system, which
// it gives to the service where most traces start. A column is NAME(UNIT).
func (c *collector) readNezhaMetrics(t *table) error {
	stamp, pod := t.column("TimeStamp"), t.column("PodName")
	var columns []*series
	var times clock
	return t.eachReadable(schema.Metrics, func() error {
		if columns == nil {
			head, prefix := schema.Series{Node: serviceOf(t.cell(pod)), Instance: t.cell(pod)}, ""
			if pod < 0 {
				head.Node, prefix = c.front(), "Front"
			}
			columns = make([]*series, len(t.header))
			for i, title := range t.header {
				if !slices.Contains([]string{"", "Time", "TimeStamp", "PodName", "ServiceName"}, title) {
					name, unit, _ := strings.Cut(strings.TrimSuffix(title, ")"), "(")
					head.Name, head.Unit = prefix+name, unit
					columns[i] = c.seriesFor(head)
				}
			}
		}
		at, err := times.parse(t.row[stamp])
		if err != nil {
			return err
		}
		return t.addPoints(columns, allAt(at))
	})
}

func (c *collector) front() (node string) {
	roots := map[string]int{}
	for _, s := range c.spans.rows {
		if s.ParentID == "" {
			if roots[s.Node]++; roots[s.Node] > roots[node] {
				node = s.Node
			}
		}
	}
	return node
}

// readNezhaCalls passes over the addresses and the load generator, which have no data.
func (c *collector) readNezhaCalls(t *table) error {
	at, err := t.need("Source", "Target")
	if err != nil {
		return err
	}
	return t.each(func() error {
		if from, to := t.row[at[0]], t.row[at[1]]; c.nodes[from] != nil && c.nodes[to] != nil {
			c.addEdge(from, to)
		}
		return nil
	})
}
