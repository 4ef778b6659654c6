package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

var (
	timeColumns = []string{"timestamp", "time", "datetime", "date", "ts", "_time", "@timestamp"}
	// A selector is a column named as Prometheus prints a series.
	selector = regexp.MustCompile(`^([^{]*)\{(.*)\}$`)
)

// A metricTable is a user's CSV file of metrics. A long one has a value column,
// and its other columns are labels. In a wide one they are series.
type metricTable struct {
	*table
	c *collector
	// metric is the name that the incident file gives, and stem the file's own.
	metric, stem string
	ignored      []string
	// unknown lists the labels of a long table whose titles say nothing of them.
	unknown []string
	// labels maps a column to the label that it holds.
	labels map[int]string
	// values lists the columns that hold numbers.
	values []int
}

func (c *collector) readMetricTable(t *table, file fileEntry) error {
	m := &metricTable{
		table: t, c: c, metric: file.Metric, stem: stemOf(file.Path), ignored: file.Ignore,
		labels: map[int]string{},
	}
	m.classify()
	if len(m.values) == 0 {
		return errors.New("no column of numbers (want one named value, or one for each series)")
	}
	when, date := t.column(timeColumns...), t.column("date")
	// Rows with the same labels feed the same series.
	byLabels := map[string][]*series{}
	labelColumns := slices.Sorted(maps.Keys(m.labels))
	err := t.each(func() error {
		stamp := t.row[when]
		if date != when && date >= 0 && len(stamp) > 2 && strings.Contains(stamp[:3], ":") {
			stamp = t.row[date] + " " + stamp
		}
		at, err := c.times.parse(stamp)
		if err != nil {
			return err
		}
		var key strings.Builder
		for _, i := range labelColumns {
			key.WriteString(t.row[i] + "\x00")
		}
		columns := byLabels[key.String()]
		if columns == nil {
			if columns, err = m.series(); err != nil {
				return err
			}
			if len(byLabels)*len(m.values) > maxSeries {
				clear(byLabels)
			}
			byLabels[key.String()] = columns
		}
		return t.addPoints(columns, allAt(at))
	})
	if err == nil {
		m.dropIdleLabels(file.Path)
	}
	return err
}

func (m *metricTable) classify() {
	value := m.column("value", "_value")
	known := slices.Concat(m.c.nodeKeys(), m.c.instanceKeys(), []string{"node", "metric", "name", "__name__", "unit"})
	for i, title := range m.header {
		lower := strings.ToLower(title)
		k := slices.IndexFunc(known, func(key string) bool { return strings.EqualFold(key, title) })
		switch {
		case title == "" || slices.Contains(timeColumns, lower) || lower == "unnamed: 0":
		case slices.ContainsFunc(m.ignored, func(name string) bool { return strings.EqualFold(name, title) }):
		case k >= 0:
			m.labels[i] = known[k]
		case value >= 0 && i != value:
			m.labels[i] = lower
			m.unknown = append(m.unknown, lower)
		default:
			m.values = append(m.values, i)
		}
	}
}

// series returns the series of each column, for the labels of the current row.
func (m *metricTable) series() ([]*series, error) {
	columns := make([]*series, len(m.header))
	for _, column := range m.values {
		labels := map[string]string{}
		for i, key := range m.labels {
			labels[key] = strings.Clone(m.row[i])
		}
		title := m.header[column]
		if parts := selector.FindStringSubmatch(title); parts != nil {
			title = cmp.Or(strings.TrimSpace(parts[1]), m.metric, m.stem)
			maps.Copy(labels, labelsIn(parts[2]))
		} else if column == m.column("value", "_value") {
			title = cmp.Or(m.metric, m.stem)
		}
		head := schema.Series{Name: title, Unit: labels["unit"], Labels: labels}
		for _, key := range []string{"__name__", "metric", "name"} {
			if name := labels[key]; name != "" {
				if head.Name = name; len(m.values) > 1 && key != "__name__" {
					head.Name += "." + title
				}
				delete(labels, key)
				break
			}
		}
		delete(labels, "unit")
		context := m.c.place(&head, nil)
		if labels["node"] != "" && (head.Node == "" || head.Node == m.c.alias(m.c.fileNode)) {
			head.Node = m.c.nodeCalled(labels["node"])
			delete(labels, "node")
		}
		if head.Node == "" && len(m.labels) == 0 && title == m.header[column] {
			if err := m.split(&head); err != nil {
				return nil, err
			}
		}
		columns[column] = m.c.seriesLike(series{Series: head, context: context, counting: asNamed, table: m.table})
	}
	return columns, nil
}

// split finds the node in the title of a wide table's column. A name that the
// case already knows comes first, since it may hold a separator itself.
func (m *metricTable) split(head *schema.Series) error {
	title := head.Name
	if m.metric != "" {
		head.Node, head.Instance = m.c.identify(map[string]string{"service.name": title}, nil)
		head.Name = m.metric
		return nil
	}
	at := -1
	for i, c := range title {
		if strings.ContainsRune("/:_. ", c) && (m.c.nodes[title[:i]] != nil || m.c.isTyped(title[:i])) {
			at = i
		}
	}
	for _, separator := range "/:_. " {
		if at < 0 {
			at = strings.IndexRune(title, separator)
		}
	}
	if at <= 0 || strings.TrimSpace(title[at+1:]) == "" {
		return fmt.Errorf("column %q does not name a node and a metric (want NODE/METRIC or NODE_METRIC, "+
			"or give the file a node, a metric or columns to ignore under files)", title)
	}
	head.Node, head.Instance = m.c.identify(map[string]string{"service.name": title[:at]}, nil)
	head.Name = strings.TrimSpace(title[at+1:])
	return nil
}
