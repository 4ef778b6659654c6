package schema

// The digest covers these tables and their columns in this order, so a change to
// them needs a new format.
var allTables = []rowStore{
	metricsTable, tracesTable, logsTable, alertsTable, eventsTable, objectsTable, exportedTable,
}

var metricsTable = description[Series]{
	signal:    Metrics,
	rows:      func(t *Telemetry) *[]Series { return &t.Metrics },
	columns:   seriesColumns,
	compare:   compareSeries,
	checkRow:  nodeSet.checkMetric,
	checkRows: checkDistinctSeries,
}

var exportedTable = description[Series]{
	signal:    Exported,
	since:     2,
	rows:      func(t *Telemetry) *[]Series { return &t.Exported },
	columns:   seriesColumns,
	compare:   compareSeries,
	checkRow:  nodeSet.checkSeries,
	checkRows: checkDistinctSeries,
}

var seriesColumns = []column[Series]{
	{name: "node", field: func(s *Series) any { return &s.Node }},
	{name: "instance", field: func(s *Series) any { return &s.Instance }},
	{name: "name", field: func(s *Series) any { return &s.Name }},
	{name: "labels", field: func(s *Series) any { return &s.Labels }},
	{name: "unit", field: func(s *Series) any { return &s.Unit }},
	{name: "measure", since: 2, guessed: true,
		field: func(s *Series) any { return (*string)(&s.Meaning.Measure) }},
	{name: "statistic", since: 2, guessed: true,
		field: func(s *Series) any { return (*string)(&s.Meaning.Statistic) }},
	{name: "worse", since: 2, guessed: true,
		field: func(s *Series) any { return (*string)(&s.Meaning.Worse) }},
}

var tracesTable = description[Span]{
	signal: Traces,
	rows:   func(t *Telemetry) *[]Span { return &t.Traces },
	columns: []column[Span]{
		{name: "start", field: func(s *Span) any { return &s.Start }},
		{name: "node", field: func(s *Span) any { return &s.Node }},
		{name: "instance", field: func(s *Span) any { return &s.Instance }},
		{name: "trace_id", field: func(s *Span) any { return &s.TraceID }},
		{name: "span_id", field: func(s *Span) any { return &s.SpanID }, distinct: true},
		{name: "parent_id", field: func(s *Span) any { return &s.ParentID }, distinct: true},
		{name: "name", field: func(s *Span) any { return &s.Name }},
		{name: "kind", field: func(s *Span) any { return &s.Kind }},
		{name: "peer", field: func(s *Span) any { return &s.Peer }},
		{name: "duration_us", field: func(s *Span) any { return &s.DurationUS }},
		{name: "status", field: func(s *Span) any { return &s.Status }},
		{name: "message", field: func(s *Span) any { return &s.Message }},
		{name: "attributes", field: func(s *Span) any { return &s.Attributes }},
	},
	compare:  compareSpans,
	checkRow: nodeSet.checkSpan,
}

var logsTable = description[Log]{
	signal: Logs,
	rows:   func(t *Telemetry) *[]Log { return &t.Logs },
	columns: []column[Log]{
		{name: "time", field: func(l *Log) any { return &l.Time }},
		{name: "node", field: func(l *Log) any { return &l.Node }},
		{name: "instance", field: func(l *Log) any { return &l.Instance }},
		{name: "level", field: func(l *Log) any { return &l.Level }},
		{name: "message", field: func(l *Log) any { return &l.Message }, distinct: true},
		{name: "trace_id", field: func(l *Log) any { return &l.TraceID }, distinct: true},
		{name: "attributes", field: func(l *Log) any { return &l.Attributes }, since: 2},
		{name: "stream", field: func(l *Log) any { return &l.Stream }, since: 2},
	},
	compare:  compareLogs,
	checkRow: nodeSet.checkLog,
}

var alertsTable = description[Alert]{
	signal: Alerts,
	rows:   func(t *Telemetry) *[]Alert { return &t.Alerts },
	columns: []column[Alert]{
		{name: "time", field: func(a *Alert) any { return &a.Time }},
		{name: "end", field: func(a *Alert) any { return &a.End }, optional: true},
		{name: "node", field: func(a *Alert) any { return &a.Node }},
		{name: "name", field: func(a *Alert) any { return &a.Name }},
		{name: "severity", field: func(a *Alert) any { return &a.Severity }},
		{name: "summary", field: func(a *Alert) any { return &a.Summary }},
		{name: "metric", field: func(a *Alert) any { return &a.Metric }},
		{name: "labels", field: func(a *Alert) any { return &a.Labels }, since: 2},
	},
	checkRow: nodeSet.checkAlert,
}

var eventsTable = description[Event]{
	signal: Events,
	rows:   func(t *Telemetry) *[]Event { return &t.Events },
	columns: []column[Event]{
		{name: "time", field: func(e *Event) any { return &e.Time }},
		{name: "node", field: func(e *Event) any { return &e.Node }},
		{name: "instance", field: func(e *Event) any { return &e.Instance }},
		{name: "kind", field: func(e *Event) any { return &e.Kind }},
		{name: "message", field: func(e *Event) any { return &e.Message }},
		{name: "id", field: func(e *Event) any { return &e.ID }, since: 2},
		{name: "end", field: func(e *Event) any { return &e.End }, since: 2, optional: true},
		{name: "details", field: func(e *Event) any { return &e.Details }, since: 2},
	},
	checkRow:  nodeSet.checkEvent,
	checkRows: checkDistinctChanges,
}

var objectsTable = description[Object]{
	signal: Objects,
	since:  2,
	rows:   func(t *Telemetry) *[]Object { return &t.Objects },
	columns: []column[Object]{
		{name: "time", field: func(o *Object) any { return &o.Time }},
		{name: "end", field: func(o *Object) any { return &o.End }, optional: true},
		{name: "node", field: func(o *Object) any { return &o.Node }},
		{name: "kind", field: func(o *Object) any { return &o.Kind }},
		{name: "namespace", field: func(o *Object) any { return &o.Namespace }},
		{name: "name", field: func(o *Object) any { return &o.Name }},
		{name: "fields", field: func(o *Object) any { return &o.Fields }},
		{name: "manifest", field: func(o *Object) any { return &o.Manifest }},
	},
	checkRow:  nodeSet.checkObject,
	checkRows: checkOneStateAtATime,
}
