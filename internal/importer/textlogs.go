package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/rcabench/rcabench/schema"
)

var errNoLogs = errors.New("no line near its top starts with a time, as with kubectl logs --timestamps")

var (
	// podPrefix is what kubectl logs --prefix puts before a line.
	podPrefix = regexp.MustCompile(`^\[pod/([^/\]]+)/([^\]]+)\] `)
	// lineLabels are what logcli puts between a line's time and its text.
	lineLabels = regexp.MustCompile(`^\{((?:\w+="(?:[^"\\]|\\.)*"(?:, )?)*)\} +`)
	labelPair  = regexp.MustCompile(`([\w.]+)\s*=\s*("(?:[^"\\]|\\.)*")`)
)

// A textLog reads the lines that kubectl, logcli or Grafana's Explore wrote.
type textLog struct {
	*collector
	path string
	// common are the labels of all the file's lines.
	common map[string]string
	// untimed counts the lines above the first entry that are no part of a header.
	untimed int
	// streams are known by the text that names them on a line.
	streams map[string]stream

	// The latest entry waits for the lines that may continue it.
	at     schema.Time
	source string
	lines  strings.Builder
}

func (c *collector) readTextLog(path string) error {
	return c.withInput(path, func(in *input) error {
		f := &textLog{collector: c, path: path, streams: map[string]stream{}}
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, 2*maxRecordBytes)
		lines.Split(scanLines)
		for n := 0; (f.at != 0 || n < headerLines) && lines.Scan(); n++ {
			in.nextRecord()
			f.read(lines.Text())
		}
		if f.at == 0 {
			return errNoLogs
		}
		f.flush()
		f.report.drop(schema.Logs, f.untimed, "above the first line of its file that starts with a time")
		return lines.Err()
	})
}

// scanLines is [bufio.ScanLines], but a carriage return alone also ends a line.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (f *textLog) read(line string) {
	if strings.HasPrefix(line, "\x1b") {
		line = colours.ReplaceAllString(line, "")
	}
	source := podPrefix.FindString(line)
	at, message := f.cutTime(line[len(source):])
	switch {
	case at == 0 && f.at == 0:
		f.readHeader(line)
		return
	case at == 0:
		f.goOn(message)
		return
	}
	if labels := lineLabels.FindString(message); labels != "" {
		source, message = strings.TrimSpace(labels), message[len(labels):]
	}
	// kubectl gives a time to each line of a stack trace.
	if f.at != 0 && source == f.source && at.Sub(f.at).Abs() < time.Second && f.isContinuedBy(message) {
		f.goOn(message)
		return
	}
	f.flush()
	f.at, f.source = at, source
	f.lines.WriteString(message)
}

func (f *textLog) isContinuedBy(line string) bool {
	if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "Caused by: ") {
		return true
	}
	// A Python traceback ends with its exception, which is the first line not to be indented.
	entry := f.lines.String()
	last := entry[strings.LastIndexByte(entry, '\n')+1:]
	return strings.HasPrefix(entry, traceback) && strings.HasPrefix(last, "  ") && len(entry) <= maxText
}

func (f *textLog) goOn(line string) {
	if f.lines.Len() <= maxText {
		f.lines.WriteString("\n" + line)
	}
}

// cutTime returns the time that a line starts with, or 0, and the rest of the line.
func (f *textLog) cutTime(line string) (schema.Time, string) {
	if line == "" || line[0] < '1' || line[0] > '9' {
		return 0, line
	}
	stamp, rest, _ := strings.Cut(line, " ")
	if t, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
		return schema.TimeOf(t), rest
	}
	// Explore writes Unix time or the browser's, and some versions the date again.
	stamp, rest, tabbed := strings.Cut(line, "\t")
	if !tabbed || len(stamp) > 40 {
		return 0, line
	}
	at, err := f.times.parse(stamp)
	if err != nil {
		return 0, line
	}
	again, after, _ := strings.Cut(rest, "\t")
	if _, err := time.Parse(time.RFC3339Nano, again); err == nil {
		rest = after
	}
	return at, rest
}

func (f *textLog) readHeader(line string) {
	title, value, _ := strings.Cut(line, ": ")
	switch {
	case title == "Common labels":
		// Newer versions write the element that shows the labels.
		var element struct {
			Props struct {
				Labels map[string]string `json:"labels"`
			} `json:"props"`
		}
		if json.Unmarshal([]byte(value), &f.common, jsonOptions) != nil {
			_ = json.Unmarshal([]byte(value), &element, jsonOptions) // The lines stand without them.
			f.common = element.Props.Labels
		}
	case title == "Line limit" && strings.Contains(value, "reached"):
		f.report.warn("%s was cut at Grafana's line limit, so it holds only a part of its range", f.path)
	case title != "Line limit" && title != "Total bytes processed" && strings.TrimSpace(line) != "":
		f.untimed++
	}
}

func (f *textLog) flush() {
	if f.at == 0 {
		return
	}
	s, known := f.streams[f.source]
	if !known {
		if len(f.streams) > maxNodes {
			clear(f.streams)
		}
		s = f.streamNamed(f.source)
		f.streams[strings.Clone(f.source)] = s
	}
	f.addLine(s, f.at, strings.TrimRight(f.lines.String(), " \t\n"), nil)
	f.lines.Reset()
}

func (f *textLog) streamNamed(source string) stream {
	if pod := podPrefix.FindStringSubmatch(source); pod != nil {
		node := cmp.Or(f.alias(f.fileNode), f.workload(workloadOf(pod[1]), pod[1]))
		return stream{node: node, instance: pod[1]}
	}
	return f.streamOf(union(f.common, labelsIn(source)))
}

// labelsIn reads labels as Prometheus and Loki print them.
func labelsIn(text string) map[string]string {
	labels := map[string]string{}
	for _, pair := range labelPair.FindAllStringSubmatch(text, -1) {
		value, err := strconv.Unquote(pair[2])
		if err != nil {
			value = strings.Trim(pair[2], `"`)
		}
		labels[pair[1]] = value
	}
	return labels
}
