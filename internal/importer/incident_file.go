package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/rcabench/rcabench/internal/importer/capture"
	"github.com/rcabench/rcabench/internal/importer/redact"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// An incidentFile is what a user writes about a post-mortem.
type incidentFile struct {
	Name      string      `yaml:"name"`
	Window    windowEntry `yaml:"window"`
	Reference windowEntry `yaml:"reference"`
	Page      struct {
		Time     string `yaml:"time"`
		Node     string `yaml:"node"`
		Name     string `yaml:"name"`
		Severity string `yaml:"severity"`
		Summary  string `yaml:"summary"`
		Metric   string `yaml:"metric"`
	} `yaml:"page"`
	RootCause  text.List `yaml:"root_cause"`
	Kind       text.List `yaml:"kind"`
	Change     text.List `yaml:"change"`
	FaultKinds text.List `yaml:"fault_kinds"`
	Chain      text.List `yaml:"chain"`

	Files         []fileEntry               `yaml:"files"`
	Sources       map[string]capture.Source `yaml:"sources"`
	Events        []eventEntry              `yaml:"events"`
	Metrics       map[string]metricEntry    `yaml:"metrics"`
	Redact        redactEntry               `yaml:"redact"`
	Calls         map[string]text.List      `yaml:"calls"`
	NodeLabel     text.List                 `yaml:"node_label"`
	InstanceLabel text.List                 `yaml:"instance_label"`
	Aliases       map[string]string         `yaml:"aliases"`
	Timezone      string                    `yaml:"timezone"`
	DateOrder     string                    `yaml:"date_order"`
	Decimal       string                    `yaml:"decimal"`

	path                string
	doc                 *text.YAML
	clock               clock
	incident, reference schema.Window
	page                schema.Alert
	events              []event
	redaction           *redact.Rules
}

type windowEntry struct {
	Start string `yaml:"start"`
	End   string `yaml:"end"`
}

// A fileEntry is a path, or a path with what its files do not say themselves.
type fileEntry struct {
	Path     string `yaml:"path"`
	Node     string `yaml:"node"`
	Metric   string `yaml:"metric"`
	Timezone string `yaml:"timezone"`
	// Ignore lists the columns of a table that are not to be read.
	Ignore text.List `yaml:"ignore"`

	// inFolder marks a file that the user did not name.
	inFolder bool
}

// UnmarshalYAML has the older signature, as only that keeps unknown keys an error.
func (f *fileEntry) UnmarshalYAML(decode func(any) error) error {
	if decode(&f.Path) == nil {
		return nil
	}
	type keys fileEntry
	return decode((*keys)(f))
}

// An eventEntry is a change that the user lists.
type eventEntry struct {
	ID    string `yaml:"id"`
	Time  string `yaml:"time"`
	End   string `yaml:"end"`
	Node  string `yaml:"node"`
	Kind  string `yaml:"kind"`
	Title string `yaml:"title"`
	// Message is what a bundle calls the title.
	Message string `yaml:"message"`
	Team    string `yaml:"team"`
	Diff    string `yaml:"diff"`
}

// A redactEntry is true, or the user's own patterns.
type redactEntry struct {
	on       bool
	patterns text.List
}

func (r *redactEntry) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && node.Decode(&r.on) == nil {
		return nil
	}
	r.on = true
	return node.Decode(&r.patterns)
}

func loadIncident(path string) (*incidentFile, error) {
	data, err := text.ReadFile(path, maxSmallFile)
	if err != nil {
		return nil, err
	}
	f := &incidentFile{path: path}
	if f.doc, err = text.DecodeYAML(path, data, f); err != nil {
		return nil, err
	}
	if f.clock.zone, err = parseZone(f.Timezone); err != nil {
		return nil, f.doc.Errorf([]any{"timezone"}, "%w", err)
	}
	f.clock.order = strings.ToLower(f.DateOrder)
	switch {
	case !slices.Contains([]string{"", "dmy", "mdy"}, f.clock.order):
		return nil, f.doc.Errorf([]any{"date_order"}, "unknown date_order %q (want dmy or mdy)", f.DateOrder)
	case !slices.Contains([]string{"", ".", ","}, f.Decimal):
		return nil, f.doc.Errorf([]any{"decimal"}, `unknown decimal %q (want "." or ",")`, f.Decimal)
	case f.RootCause == nil || slices.Contains(f.RootCause, ""):
		return nil, f.doc.Errorf([]any{"root_cause"}, "root_cause is missing (want a node, a list of nodes, or [] for a false alarm)")
	case len(f.Kind) > 0 && len(f.Kind) != len(f.RootCause):
		return nil, f.doc.Errorf([]any{"kind"}, "%d kinds for %d root causes (want one for each)", len(f.Kind), len(f.RootCause))
	case len(f.Change) > 0 && len(f.Change) != len(f.RootCause):
		return nil, f.doc.Errorf([]any{"change"}, `%d changes for %d root causes (want one for each, or "" for none)`,
			len(f.Change), len(f.RootCause))
	}
	for _, kind := range f.Kind {
		if len(f.FaultKinds) > 0 && !slices.Contains(f.FaultKinds, kind) {
			return nil, f.doc.Errorf([]any{"kind"}, "kind %q is not one of fault_kinds", kind)
		}
	}
	for _, caller := range sortedKeys(f.Calls) {
		if caller == "" || slices.Contains(f.Calls[caller], "") {
			return nil, f.doc.Errorf([]any{"calls", caller}, "a call has no name at one end")
		}
	}
	if f.Redact.on {
		f.redaction, err = redact.Compile(f.Redact.patterns)
		if err != nil {
			return nil, f.doc.Errorf([]any{"redact"}, "%w", err)
		}
	}
	if err := f.readTimes(); err != nil {
		return nil, err
	}
	return f, cmp.Or(f.checkMetrics(), f.readEvents())
}

// nodeNames lists the nodes as the file spells them.
func (f *incidentFile) nodeNames() []string {
	all := slices.Concat([]string{f.Page.Node}, f.RootCause, f.Chain)
	for _, caller := range sortedKeys(f.Calls) {
		all = append(append(all, caller), f.Calls[caller]...)
	}
	for _, from := range sortedKeys(f.Aliases) {
		all = append(all, f.Aliases[from])
	}
	for _, file := range f.Files {
		all = append(all, file.Node)
	}
	for _, e := range f.Events {
		all = append(all, e.Node)
	}
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

func (f *incidentFile) checkMetrics() error {
	for _, name := range sortedKeys(f.Metrics) {
		switch entry := f.Metrics[name]; {
		case !slices.Contains([]string{"", "counter", "gauge"}, entry.Type):
			return f.doc.Errorf([]any{"metrics", name}, "unknown type %q (want counter or gauge)", entry.Type)
		case !slices.Contains([]schema.Direction{"", schema.Higher, schema.Lower}, entry.Worse):
			return f.doc.Errorf([]any{"metrics", name}, "worse is %q (want higher or lower)", entry.Worse)
		}
	}
	return nil
}

func (f *incidentFile) readEvents() error {
	ids := map[string]bool{}
	for i, entry := range f.Events {
		e, err := entry.read(&f.clock)
		switch {
		case err != nil:
			return f.doc.Errorf([]any{"events", i}, "%w", err)
		case e.Time > f.incident.End:
			return f.doc.Errorf([]any{"events", i}, "the event, at %s, follows the window (%s)", e.Time, describe(f.incident))
		case entry.ID != "" && ids[entry.ID]:
			return f.doc.Errorf([]any{"events", i}, "two events have the id %q", entry.ID)
		}
		f.events, ids[entry.ID] = append(f.events, e), true
	}
	return nil
}

func (entry eventEntry) read(times *clock) (e event, err error) {
	e.lister, e.sourceID = byUser, entry.ID
	e.Node, e.Message = entry.Node, cmp.Or(entry.Title, entry.Message)
	e.Kind = cmp.Or(eventKinds[strings.ToLower(entry.Kind)], entry.Kind, otherChange)
	details := map[string]string{schema.DetailTeam: entry.Team, schema.DetailDiff: strings.TrimSpace(entry.Diff)}
	maps.DeleteFunc(details, func(_, value string) bool { return value == "" })
	e.Details = schema.PairsOf(details)
	if entry.Time == "" || e.Message == "" {
		return e, errors.New("an event needs a time and a title")
	}
	e.Time, err = times.parse(entry.Time)
	if err != nil || entry.End == "" {
		return e, err
	}
	e.End, err = times.parse(entry.End)
	if err == nil && e.End < e.Time {
		err = errors.New("the event ends before it starts")
	}
	return e, err
}

// parseZone takes a name such as Europe/Berlin, or an offset such as +08:00.
func parseZone(name string) (*time.Location, error) {
	offset := strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(name), "UTC"), "GMT")
	if len(offset) == 2 || len(offset) == 5 && offset[2] == ':' {
		offset = offset[:1] + "0" + offset[1:]
	}
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, cmp.Or(offset, "Z")); err == nil {
			_, seconds := t.Zone()
			return time.FixedZone(cmp.Or(name, "UTC"), seconds), nil
		}
	}
	// "Local" would give another case on another machine.
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("unknown timezone %q (want a name such as Europe/Berlin, or an offset such as +08:00)", name)
	}
	return zone, nil
}

func (f *incidentFile) readTimes() (err error) {
	read := func(value, key, field string) schema.Time {
		at, problem := f.clock.parse(value)
		if value == "" {
			problem = fmt.Errorf("%s.%s is missing", key, field)
		}
		if problem != nil && err == nil {
			err = f.doc.Errorf([]any{key, field}, "%w", problem)
		}
		return at
	}
	window := func(entry windowEntry, key string) schema.Window {
		w := schema.Window{Start: read(entry.Start, key, "start"), End: read(entry.End, key, "end")}
		if w.End <= w.Start && err == nil {
			err = f.doc.Errorf([]any{key, "end"}, "%s does not end after it starts", key)
		}
		return w
	}
	f.incident = window(f.Window, "window")
	f.reference = schema.Window{Start: 2*f.incident.Start - f.incident.End, End: f.incident.Start - 1}
	if f.Reference != (windowEntry{}) {
		if f.reference = window(f.Reference, "reference"); f.reference.End == f.incident.Start {
			f.reference.End--
		} else if f.reference.Start == f.incident.End {
			f.reference.Start++
		}
	}
	f.page = blindPage(read(f.Page.Time, "page", "time"))
	if f.Page.Name != "" || f.Page.Node != "" {
		f.page.Summary = ""
	}
	f.page.Name, f.page.Severity = cmp.Or(f.Page.Name, f.page.Name), cmp.Or(f.Page.Severity, f.page.Severity)
	f.page.Node, f.page.Summary, f.page.Metric = f.Page.Node, cmp.Or(f.Page.Summary, f.page.Summary), f.Page.Metric
	switch {
	case err != nil:
		return err
	case !f.incident.Contains(f.page.Time):
		return f.doc.Errorf([]any{"page", "time"}, "the page, at %s, is outside the window (%s)", f.page.Time, describe(f.incident))
	case f.reference.Start <= f.incident.End && f.incident.Start <= f.reference.End:
		return f.doc.Errorf([]any{"reference"}, "the reference, which must be healthy, overlaps the window")
	}
	return nil
}
