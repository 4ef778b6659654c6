package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"

	"github.com/rcabench/rcabench/internal/replay/scrape"
	"github.com/rcabench/rcabench/schema"
)

func prometheus() api {
	return api{
		name: "Prometheus", methods: []string{http.MethodGet, http.MethodPost},
		routes: []route{
			{"/api/v1/query", dataQuery, (*call).promInstant},
			{"/api/v1/query_range", dataQuery, (*call).promRange},
			{"/api/v1/alerts", dataQuery, (*call).promAlerts},
			{"/api/v1/rules", dataQuery, (*call).promRules},
			{"/api/v1/targets", dataQuery, (*call).promTargets},
			{"/api/v1/labels", listing, (*call).promLabels},
			{"/api/v1/label/{name}/values", listing, (*call).promLabels},
			{"/api/v1/series", listing, (*call).promSeries},
			{"/api/v1/metadata", listing, (*call).promMetadata},
			{"/api/v1/status/buildinfo", probe, (*call).promBuild},
			{"/-/ready", probe, ready},
			{"/-/healthy", probe, ready},
		},
		failure: func(status int, message string) any {
			kind := map[int]string{
				http.StatusNotFound: "not_found", http.StatusUnprocessableEntity: "execution", http.StatusServiceUnavailable: "unavailable",
			}[status]
			if message == errTooSlow.Error() {
				kind = "timeout"
			}
			return object{"status": "error", "errorType": cmp.Or(kind, "bad_data"), "error": message}
		},
	}
}

type object = map[string]any

func ready(*call) (any, error) { return plain("ready"), nil }

// success wraps data as Prometheus and Loki do.
func (c *call) success(data any) (any, error) {
	return struct {
		Status   string   `json:"status"`
		Data     any      `json:"data"`
		Warnings []string `json:"warnings,omitempty"`
	}{"success", data, c.warnings}, c.err
}

const promTimeForm = "Unix seconds or RFC 3339"

func (c *call) promTime(name string) time.Time {
	return parameter(c, name, c.now, promTimeForm, readTime)
}

func (c *call) promInstant() (any, error) { return c.promQuery(c.instant(c.promTime("time"))) }

func (c *call) promRange() (any, error) {
	c.require(promTimeForm, "start", "end")
	c.require("a duration such as 15s", "step")
	return c.promQuery(c.steps(c.promTime("start"), c.promTime("end"), c.duration("step", time.Second)))
}

func (c *call) promQuery(s schedule) (any, error) {
	store := c.metrics()
	c.require("PromQL, in the URL or a form-encoded body", "query")
	c.limit = c.count("limit", 0)
	lookback := c.duration("lookback_delta", max(5*time.Minute, 2*store.Interval))
	var cancel func()
	c.ctx, cancel = context.WithTimeout(c.ctx, c.duration("timeout", timeLimit))
	defer cancel()
	if c.err != nil {
		return nil, c.err
	}
	var read []scrape.Series
	r, err := c.promQL(func(matchers ...*labels.Matcher) []scrape.Series {
		found := store.Select(matchers...)
		if len(found) == 0 {
			c.missSeries(matchers)
		}
		read = append(read, found...)
		return found
	}, c.get("query"), s, lookback)
	if err != nil {
		return nil, err
	}
	c.showSeries(read, r, schema.Window{Start: schema.TimeOf(s.start.Add(-lookback)), End: schema.TimeOf(s.end)})
	return c.success(r)
}

// matched returns the label sets that any match[] accepts, or all if there is none.
//
// A listing is free, so it covers the whole case whatever its start and end, as
// Prometheus's may. Otherwise it would tell when a series stopped.
func (c *call) matched() []labels.Labels {
	c.limit = c.count("limit", 0)
	selectors, err := promParser().ParseMetricSelectors(c.request.Form["match[]"])
	if err != nil {
		c.err = fmt.Errorf(`invalid parameter "match[]": %w`, err)
		return nil
	}
	if len(selectors) == 0 {
		selectors = append(selectors, nil)
	}
	sets := map[uint64]labels.Labels{}
	for _, matchers := range selectors {
		if err := c.ctx.Err(); err != nil {
			c.err = err
			return nil
		}
		for _, s := range c.metrics().Select(matchers...) {
			sets[s.Metric.Hash()] = s.Metric
		}
	}
	return slices.AppendSeq([]labels.Labels{}, maps.Values(sets))
}

func (c *call) promLabels() (any, error) {
	name := c.request.PathValue("name")
	if name == model.MetricNameLabel && !c.request.Form.Has("match[]") {
		c.limit = c.count("limit", 0)
		return c.success(first(c, c.metrics().Names()))
	}
	return c.success(first(c, labelList(c.matched(), name)))
}

// labelList returns the values of a label, or with no name the names of all labels.
func labelList(sets []labels.Labels, name string) []string {
	seen := map[string]bool{}
	for _, set := range sets {
		if name == "" {
			set.Range(func(l labels.Label) { seen[l.Name] = true })
		} else if set.Has(name) {
			seen[set.Get(name)] = true
		}
	}
	return sortedKeys(seen)
}

// sortedKeys is never nil, which JSON would write as null.
func sortedKeys[V any](m map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(m))...)
}

func (c *call) promSeries() (any, error) {
	if !c.request.Form.Has("match[]") {
		return nil, errors.New("no match[] parameter provided")
	}
	sets := c.matched()
	slices.SortFunc(sets, labels.Compare)
	if sets = first(c, sets); len(sets) > maxRows {
		return nil, errTooLarge
	}
	return c.success(sets)
}

func (c *call) promMetadata() (any, error) {
	limit := parameter(c, "limit", -1, "a whole number", func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil
	})
	all, found := c.metrics().Metadata, map[string][]scrape.Metadata{}
	for _, name := range sortedKeys(all) {
		if cmp.Or(c.get("metric"), name) == name && len(found) != limit {
			found[name] = []scrape.Metadata{all[name]}
		}
	}
	return c.success(found)
}

func (c *call) promTargets() (any, error) {
	state := strings.ToLower(cmp.Or(c.get("state"), "any"))
	if !slices.Contains([]string{"active", "dropped", "any"}, state) {
		c.fail("state", "active, dropped or any")
	}
	store, targets := c.metrics(), []object{}
	for _, s := range store.Select(labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, scrape.Up)) {
		job := s.Metric.Get("job")
		if state == "dropped" || cmp.Or(c.get("scrapePool"), job) != job {
			continue
		}
		var scraped time.Time
		health := "unknown"
		for _, p := range s.Points() {
			switch {
			case p.T > c.now.UnixMilli():
			case value.IsStaleNaN(p.F):
				health = "unknown"
			case p.F == 0:
				health, scraped = "down", time.UnixMilli(p.T).UTC()
			default:
				health, scraped = "up", time.UnixMilli(p.T).UTC()
			}
		}
		address := cmp.Or(s.Metric.Get("instance"), job)
		// The name is reserved, so that an agent that follows it reaches nothing.
		scrapeURL := "http://" + strings.ReplaceAll(scrape.Name(address), "_", "-") + ".invalid/metrics"
		interval := model.Duration(store.Interval)
		targets = append(targets, object{
			"labels": labels.NewBuilder(s.Metric).Del(model.MetricNameLabel).Labels(), "discoveredLabels": object{model.AddressLabel: address, "job": job},
			"scrapePool": job, "scrapeUrl": scrapeURL, "globalUrl": scrapeURL, "scrapeInterval": interval, "scrapeTimeout": interval,
			"health": health, "lastError": "", "lastScrape": scraped, "lastScrapeDuration": 0,
		})
	}
	c.rows = len(targets)
	return c.success(object{"activeTargets": targets, "droppedTargets": []object{}})
}

// promBuild tells Grafana which features to expect.
func (c *call) promBuild() (any, error) {
	return c.success(object{"version": "3.0.0", "revision": "", "branch": "", "buildUser": "rcabench", "buildDate": "", "goVersion": runtime.Version()})
}
