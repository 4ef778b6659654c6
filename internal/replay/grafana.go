package replay

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

const (
	grafanaPrefix      = "/grafana"
	grafanaVersion     = "11.6.0"
	defaultAnnotations = 100
)

func grafana() api {
	return api{
		name: "Grafana", prefix: grafanaPrefix, methods: []string{http.MethodGet},
		routes: []route{
			{"/api/annotations", dataQuery, (*call).annotations},
			{"/api/annotations/tags", dataQuery, (*call).annotationTags},
			{"/api/datasources", probe, (*call).dataSources},
			{"/api/datasources/{source}", probe, (*call).dataSource},
			{"/api/datasources/uid/{source}", probe, (*call).dataSource},
			{"/api/datasources/name/{source}", probe, (*call).dataSource},
			{"/api/datasources/uid/{source}/health", probe, (*call).dataSourceHealth},
			{"/api/frontend/settings", probe, (*call).grafanaSettings},
			{"/api/health", probe, always(object{"database": "ok", "version": grafanaVersion})},
			{"/api/org", probe, always(object{"id": 1, "name": "Main Org."})},
			// A case has no dashboards.
			{"/api/search", probe, always([]object{})},
			{"/api/dashboards/tags", probe, always([]object{})},
		},
		failure: func(_ int, message string) any { return object{"message": message} },
	}
}

// A dataSource is one of the other APIs. Its uid is its type, and its id its place
// in the list, from 1.
type dataSource struct {
	name string
	// proxy and resources start the paths that Grafana's routes of those names lead to.
	proxy, resources string
}

var dataSources = []dataSource{
	{"Prometheus", "", ""},
	{"Loki", "", "/loki/api/v1"},
	{"Tempo", tempoPrefix, tempoPrefix},
	{"Jaeger", "", "/api"},
	{"Alertmanager", "", ""},
}

// findDataSource takes a name, uid or id. It returns a place in the list, or -1.
func findDataSource(key string) int {
	for i, source := range dataSources {
		if strings.EqualFold(key, source.name) || key == strconv.Itoa(i+1) {
			return i
		}
	}
	return -1
}

var (
	proxyRoute    = regexp.MustCompile(`^` + grafanaPrefix + `/api/(?:datasources/proxy(?:/uid)?|alertmanager|prometheus)/(\w+)(/.*)$`)
	resourceRoute = regexp.MustCompile(`^` + grafanaPrefix + `/api/datasources(?:/uid)?/(\w+)/resources(/.*)$`)
)

// behindGrafana returns the path that Grafana would pass a request on to, or else the same.
func behindGrafana(path string) string {
	if parts := proxyRoute.FindStringSubmatch(path); parts != nil && findDataSource(parts[1]) >= 0 {
		return dataSources[findDataSource(parts[1])].proxy + parts[2]
	}
	if parts := resourceRoute.FindStringSubmatch(path); parts != nil && findDataSource(parts[1]) >= 0 {
		start := dataSources[findDataSource(parts[1])].resources
		return start + strings.TrimPrefix(parts[2], start)
	}
	return path
}

func (c *call) describeSource(i int) object {
	source := dataSources[i]
	uid, settings := strings.ToLower(source.name), object{}
	if source.name == "Alertmanager" {
		settings["implementation"] = "prometheus"
	}
	return object{
		"id": i + 1, "uid": uid, "orgId": 1, "name": source.name, "type": uid, "typeName": source.name, "access": "proxy",
		"url": "http://" + c.request.Host + source.proxy, "isDefault": i == 0, "jsonData": settings, "readOnly": true,
	}
}

func (c *call) dataSources() (any, error) {
	var all []object
	for i := range dataSources {
		all = append(all, c.describeSource(i))
	}
	return all, nil
}

func (c *call) dataSource() (any, error) {
	key := c.request.PathValue("source")
	i := findDataSource(key)
	if i < 0 {
		var uids []string
		for _, source := range dataSources {
			uids = append(uids, strings.ToLower(source.name))
		}
		c.missValue("datasource", key, uids)
		return nil, statusError{http.StatusNotFound, errors.New("data source not found: the uids are " + strings.Join(uids, ", "))}
	}
	return c.describeSource(i), nil
}

func (c *call) dataSourceHealth() (any, error) {
	_, err := c.dataSource()
	return object{"status": "OK", "message": "The data source answers."}, err
}

func (c *call) grafanaSettings() (any, error) {
	sources := object{}
	for i, source := range dataSources {
		sources[source.name] = c.describeSource(i)
	}
	return object{
		"appUrl": "http://" + c.request.Host + grafanaPrefix + "/", "namespace": "default", "buildInfo": object{"version": grafanaVersion},
		"datasources": sources, "defaultDatasource": dataSources[0].name,
	}, nil
}

// isChange tells what people did from what the platform reports.
func isChange(e schema.Event) bool {
	return e.ID != "" || e.Kind != schema.EventPlatform && e.Kind != schema.EventRestart
}

func annotationTags(e schema.Event) []string {
	tags := []string{e.Kind}
	for _, pair := range [][2]string{{"service", e.Node}, {"change", e.ID}, {"team", e.Details.Get(schema.DetailTeam)}} {
		if pair[1] != "" {
			tags = append(tags, pair[0]+":"+pair[1])
		}
	}
	return tags
}

// annotations returns the changes that overlap a range, the latest first.
func (c *call) annotations() (any, error) {
	to := c.epoch("to", time.Millisecond, "milliseconds", c.now.Add(skew))
	from := c.within(c.epoch("from", time.Millisecond, "milliseconds", time.Unix(0, 0)), to, time.Second)
	limit, matchAny := cmp.Or(c.count("limit", 0), defaultAnnotations), c.flag("matchAny", false)
	wanted, found := c.request.Form["tags"], []object{}
	for i, e := range slices.Backward(c.Events) {
		began, ended := e.Time.UTC().UnixMilli(), max(e.Time, e.End).UTC().UnixMilli()
		if !isChange(e) || began > to.UnixMilli() || ended < from.UnixMilli() || len(found) == limit || c.get("type") == "alert" {
			continue
		}
		tags := annotationTags(e)
		absent := slices.DeleteFunc(slices.Clone(wanted), func(tag string) bool { return slices.Contains(tags, tag) })
		if len(absent) > 0 && (!matchAny || len(absent) == len(wanted)) {
			continue
		}
		found = append(found, object{
			"id": i + 1, "alertId": 0, "dashboardId": 0, "panelId": 0, "userId": 0, "created": began, "updated": began,
			"time": began, "timeEnd": ended, "tags": tags, "data": e.Details,
			"text": strings.TrimSpace(e.Message + "\n" + e.Details.Get(schema.DetailDiff)),
		})
		c.shown.Events = append(c.shown.Events, e)
	}
	c.rows = len(found)
	return found, c.err
}

func (c *call) annotationTags() (any, error) {
	counts := map[string]int{}
	for _, e := range c.Events {
		for _, tag := range annotationTags(e) {
			if isChange(e) && strings.Contains(tag, c.get("tag")) {
				counts[tag]++
			}
		}
	}
	c.limit = c.count("limit", defaultAnnotations)
	tags := []object{}
	for _, tag := range first(c, sortedKeys(counts)) {
		tags = append(tags, object{"tag": tag, "count": counts[tag]})
	}
	c.rows = len(tags)
	return object{"result": object{"tags": tags}}, c.err
}
