package importer

import (
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A series gathers points in any order. Its head is as agents see it.
type series struct {
	schema.Series
	// context holds what else its source said of it: the labels that named its node and
	// instance, or the attributes of its resource.
	context map[string]string
	origin  origin
	// exportedName is its name in a Prometheus, where its source has another.
	exportedName string
	// table is the user's file that it began in, while that is being read.
	table    *table
	counting counting
	audience audience
}

// An origin says how a source names and labels its series.
type origin int

const (
	fromTable origin = iota
	fromPrometheus
	fromOTLP
)

// counting says how the values of a series relate to each other.
type counting int

const (
	// Levels stand each for themselves.
	asLevels counting = iota
	// A running total becomes a rate for agents.
	asTotal
	// Increments add up to a running total.
	asIncrements
	// asNamed is either levels or a total, as the name suggests.
	asNamed
)

// An audience says which of a bundle's two tables of series one belongs to.
type audience int

const (
	forAll audience = iota
	forAgents
	forReplay
)

func seriesID(s schema.Series) string {
	return strings.Join([]string{s.Node, s.Instance, s.Name, labelsID(s.Labels)}, "\x00")
}

func labelsID(labels map[string]string) string {
	var id strings.Builder
	for _, key := range sortedKeys(labels) {
		id.WriteString(key)
		id.WriteByte(1)
		id.WriteString(labels[key])
		id.WriteByte(2)
	}
	return id.String()
}

func (s *series) key() string {
	return seriesID(s.Series) + "\x00" + labelsID(s.context) + string(rune(s.audience))
}

// targetLabels say where Prometheus scraped a series. Agents would take them for a slice of
// the node's requests, and see them only where they tell two series apart.
var targetLabels = []string{
	"job", "instance", "namespace", "metrics_path", "prometheus", "prometheus_replica", "uid",
}

// place gives head its node and instance, and returns the context of its series.
func (c *collector) place(head *schema.Series, shared map[string]string) map[string]string {
	context := map[string]string{}
	maps.Copy(context, shared)
	maps.Copy(context, head.Labels)
	head.Node, head.Instance = c.identify(head.Labels, shared)
	if shared == nil {
		maps.DeleteFunc(head.Labels, func(key, value string) bool {
			namesNode := slices.Contains(usualNodeLabels, key) && (value == head.Node || isPlatformExporter(value))
			// The operator names a port by endpoint, and many programs a route.
			namesPort := key == "endpoint" && !strings.Contains(value, "/") && context["namespace"] != ""
			return namesNode || namesPort || slices.Contains(targetLabels, key)
		})
	}
	for key := range head.Labels {
		delete(context, key)
	}
	return context
}

// seriesFor returns the series that head describes.
func (c *collector) seriesFor(head schema.Series) *series { return c.seriesLike(series{Series: head}) }

// seriesLike returns the series that s describes. It joins the case with its first
// point, so what lies outside the windows costs no memory.
func (c *collector) seriesLike(s series) *series {
	s.Labels, s.context = c.keepable(s.Labels), c.keepable(s.context)
	if known := c.series[s.key()]; known != nil {
		return known
	}
	return &s
}

func (c *collector) addPoint(s *series, at schema.Time, value float64) {
	if !c.admitPoint(s, at) {
		return
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		c.report.drop(schema.Metrics, 1, "not a finite number")
		return
	}
	if len(s.Times) == 0 {
		s = c.enlist(s)
	}
	c.points++
	if c.limit(c.points, c.maxPoints(), "metric points: select fewer series, or raise --memory") {
		s.Times, s.Values = append(s.Times, at), append(s.Values, value)
	}
}

// admitPoint lets in a point of no node if the replay can serve it.
func (c *collector) admitPoint(s *series, at schema.Time) bool {
	if s.counting == asIncrements {
		// Its twin for agents is counted.
		return !c.tracesOnly && c.inWindows(at)
	}
	if s.Node == "" && s.origin != fromTable && !c.tracesOnly {
		return c.admitTime(schema.Metrics, at)
	}
	return c.admit(schema.Metrics, s.Node, at)
}

// enlist adds a series to the case, or returns the one that has its place.
func (c *collector) enlist(s *series) *series {
	key := s.key()
	if known := c.series[key]; known != nil {
		return known // Two columns of a table have one name.
	}
	const what = "series: select fewer or, if a table has a column of ids, list it under ignore"
	if !c.limit(len(c.series)+1, maxSeries, what) {
		return s
	}
	if s.Node != "" {
		s.Node, s.Instance = c.author(s.Node, s.Instance)
	}
	s.Name, s.Unit = c.share(s.Name), c.share(s.Unit)
	s.Labels, s.context = c.shareLabels(s.Labels), c.shareLabels(s.context)
	c.series[key] = s
	return s
}

func (c *collector) shareLabels(labels map[string]string) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	shared := make(map[string]string, len(labels))
	for key, value := range labels {
		shared[c.share(key)] = c.share(value)
	}
	return shared
}

// finishSeries returns the series for agents and, unless they would be the same, those
// for the replay.
func (c *collector) finishSeries() (metrics, exported []schema.Series) {
	all := make([]*series, 0, len(c.series))
	for _, key := range sortedKeys(c.series) {
		all = append(all, c.series[key])
	}
	c.series = nil
	tellApart(all)
	all = merged(all)
	clocks := sharedTimes{}
	for _, s := range all {
		c.settle(s)
		s.Times, s.Values = clocks.share(s.Times), slices.Clone(s.Values)
	}
	c.findTotals(all)
	c.addAlertsOf(all)
	return c.derive(all, clocks), exportedSeries(all)
}

// identity is what makes two series one.
func (s *series) identity() string { return seriesID(s.Series) + string(rune(s.audience)) }

// tellApart labels the series that would be one with what differs in their contexts, as
// the id of a process does among the workers of one pod.
func tellApart(all []*series) {
	alike := map[string][]*series{}
	for _, s := range all {
		alike[s.identity()] = append(alike[s.identity()], s)
	}
	for _, group := range alike {
		differing := map[string]bool{}
		for _, s := range group[1:] {
			for key := range union(s.context, group[0].context) {
				if s.context[key] != group[0].context[key] {
					differing[key] = true
				}
			}
		}
		for _, s := range group {
			for key := range differing {
				if value := s.context[key]; value != "" {
					s.Labels = union(s.Labels, map[string]string{key: value})
				}
			}
		}
	}
}

// union returns a new map, in which a later one's value wins.
func union(sets ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func merged(all []*series) []*series {
	first := map[string]*series{}
	return slices.DeleteFunc(all, func(s *series) bool {
		into := first[s.identity()]
		if into == nil {
			first[s.identity()] = s
			return false
		}
		into.Times, into.Values = append(into.Times, s.Times...), append(into.Values, s.Values...)
		return true
	})
}

// byTime sorts the points of a series.
type byTime struct{ *series }

func (s byTime) Len() int           { return len(s.Times) }
func (s byTime) Less(i, j int) bool { return s.Times[i] < s.Times[j] }
func (s byTime) Swap(i, j int) {
	s.Times[i], s.Times[j] = s.Times[j], s.Times[i]
	s.Values[i], s.Values[j] = s.Values[j], s.Values[i]
}

// settle leaves one point for each time, in order.
func (c *collector) settle(s *series) {
	if !slices.IsSorted(s.Times) {
		sort.Stable(byTime{s})
	}
	kept := 0
	for i, at := range s.Times {
		switch {
		case kept == 0 || s.Times[kept-1] != at:
			s.Times[kept], s.Values[kept] = at, s.Values[i]
			kept++
		case s.counting == asIncrements:
		case s.Values[kept-1] == s.Values[i]:
			c.report.drop(schema.Metrics, 1, "repeated")
		default:
			c.report.drop(schema.Metrics, 1,
				"another value for the same series and time (does a label or the seconds go missing?)")
		}
	}
	s.Times, s.Values = s.Times[:kept], s.Values[:kept]
}

// sharedTimes lets the series of one scrape hold their times once.
type sharedTimes map[[3]schema.Time][]schema.Time

func (known sharedTimes) share(times []schema.Time) []schema.Time {
	if len(times) == 0 {
		return nil
	}
	outline := [3]schema.Time{times[0], times[len(times)-1], schema.Time(len(times))}
	if !slices.Equal(known[outline], times) {
		known[outline] = slices.Clip(slices.Clone(times))
	}
	return known[outline]
}
