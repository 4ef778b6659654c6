package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/importer/capture"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// Capture is Import for incident files, whose rows it pulls from the sources that they name.
func Capture(ctx context.Context, path, output string, o Options) (*Report, error) {
	report := newReport()
	sources, err := incidentSources(path, func(f *incidentFile, c *collector) error {
		if _, err := f.pull(c, f.windows(), o); err != nil {
			return err
		}
		return f.readFiles(c, f.Files)
	})
	if err != nil {
		return report, err
	}
	return report, write(ctx, sources, "incident", output, o, report)
}

// windows returns the file's two in order, or one if they touch.
func (f *incidentFile) windows() []schema.Window {
	windows := []schema.Window{f.reference, f.incident}
	slices.SortFunc(windows, func(a, b schema.Window) int { return cmp.Compare(a.Start, b.Start) })
	if windows[1].Start.Sub(windows[0].End) <= time.Second {
		return []schema.Window{{Start: windows[0].Start, End: windows[1].End}}
	}
	return windows
}

func (f *incidentFile) checkSources() error {
	if len(f.Sources) == 0 {
		return f.doc.Errorf(nil, "sources is missing (want, for example, sources: {prometheus: http://localhost:9090})")
	}
	for _, name := range sortedKeys(f.Sources) {
		if err := capture.Check(name, f.Sources[name]); err != nil {
			return f.doc.Errorf([]any{"sources", name}, "%w", err)
		}
	}
	if end := max(f.incident.End, f.reference.End); time.Until(end.UTC()) > time.Minute {
		return f.doc.Errorf([]any{"window"}, "%s is still to come: check timezone, or capture later", end)
	}
	return nil
}

// pull returns what it took of each source.
func (f *incidentFile) pull(c *collector, windows []schema.Window, o Options) (map[string]capture.Traffic, error) {
	if err := f.checkSources(); err != nil {
		return nil, err
	}
	traffic := map[string]capture.Traffic{}
	for _, name := range sortedKeys(f.Sources) {
		source, read := f.Sources[name], c.rows
		c.asked[capture.SignalOf(name)] = true
		c.rolloutsOnly = name == capture.Kubernetes && !source.Objects
		var err error
		traffic[name], err = capture.Pull(c.ctx, name, source, capture.Job{
			Windows: windows, Changes: c.eventsWindow(), MaxReply: c.memoryMB << 20 / 32,
			Sink: sink{c, name}, Show: o.ShowSource,
		})
		if err != nil {
			return nil, err
		}
		if c.rows == read && slices.Contains(sampledSignals, capture.SignalOf(name)) {
			c.asked[capture.SignalOf(name)] = false
			c.report.warn("%s has nothing from %s: check match, timezone and how long it keeps data",
				name, describe(windows[len(windows)-1]))
		}
	}
	c.rolloutsOnly = false
	return traffic, nil
}

// A sink gives a source's replies to a collector.
type sink struct {
	c      *collector
	source string
}

func (s sink) Read(reply io.Reader) error {
	err := s.c.walk(&input{c: s.c, r: reply}, s.source, s.source)
	return cmp.Or(s.c.err, err)
}

func (s sink) Warn(message string) { s.c.report.warn("%s: %s", s.source, message) }

var ucumUnits = map[string]string{"seconds": "s", "milliseconds": "ms", "bytes": "By", "ratio": "1"}

// Describe leaves what the user has said.
func (s sink) Describe(metric, kind, unit string) {
	entry := s.c.metrics[metric]
	if slices.Contains([]string{"counter", "gauge", "histogram", "summary"}, kind) {
		entry.Type = cmp.Or(entry.Type, kind)
	}
	entry.Unit = cmp.Or(entry.Unit, ucumUnits[unit], clip(unit))
	if entry != (metricEntry{}) {
		s.c.metrics[metric] = entry
	}
}

// sampleLength holds a few scrapes at any usual interval.
const sampleLength = 2 * time.Minute

// sampledSignals are those that a running system always has, and that grow with the windows.
var sampledSignals = []schema.Signal{schema.Metrics, schema.Traces, schema.Logs}

// Estimate says how large a capture would be, from a sample of the time around each page.
func Estimate(ctx context.Context, path string, o Options) (string, error) {
	paths, err := incidentPaths(path)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, path := range paths {
		f, err := loadIncident(path)
		if err == nil {
			err = f.estimate(&out, newCollector(ctx, cmp.Or(o.MemoryMB, DefaultMemoryMB)), o)
		}
		if err != nil {
			return out.String(), err
		}
	}
	return out.String(), nil
}

func (f *incidentFile) estimate(out io.Writer, c *collector, o Options) error {
	f.prepare(c)
	start := max(f.incident.Start, f.page.Time.Add(-sampleLength))
	sample := schema.Window{Start: start, End: min(f.incident.End, start.Add(sampleLength)-1)}
	traffic, err := f.pull(c, []schema.Window{sample}, o)
	if err != nil {
		return err
	}
	length := func(w schema.Window) float64 { return w.End.Sub(w.Start).Seconds() }
	scale := (length(f.reference) + length(f.incident)) / length(sample)
	fmt.Fprintf(out, "%s, judging by %s:\n", text.Line(f.path), describe(sample))
	var megabytes float64
	for name, t := range traffic {
		if slices.Contains(sampledSignals, capture.SignalOf(name)) {
			t.Bytes = int64(float64(t.Bytes) * scale)
		}
		megabytes += float64(t.Bytes) / 1e6
	}
	points := float64(c.points) * scale
	fits := "which fit"
	if points > float64(c.maxPoints()) {
		fits = fmt.Sprintf("which need --memory %.0f or a narrower match", 1.1*points/pointsPerMB)
	}
	fmt.Fprintf(out, "metrics  about %.0f points in %d series, %s\n", points, len(c.series), fits)
	fmt.Fprintf(out, "traces   about %s\n", c.spans.forecast(scale, "spans"))
	fmt.Fprintf(out, "logs     about %s\n", c.logs.forecast(scale, "lines"))
	fmt.Fprintf(out, "to read  about %.1f MB, before compression\n", megabytes)
	for _, warning := range c.report.Warnings {
		fmt.Fprintln(out, "warning:", text.Line(warning))
	}
	return nil
}
