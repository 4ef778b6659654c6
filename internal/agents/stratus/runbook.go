package stratus

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rcabench/rcabench/schema"
)

const (
	// A change is suspect if it came this shortly before the page.
	suspectSpan = 8 * time.Minute
	// A limit that binds is raised by this factor.
	raiseBy = 4
)

var changed = regexp.MustCompile(`^(\S+) changed from (.*) to .*$`)

// limits pairs what can be full with a part of the name of the setting that bounds it.
var limits = []struct {
	measure schema.Measure
	setting string
}{
	{schema.MeasureConnections, "POOL"}, {schema.MeasureConnections, "CONNECTIONS"}, {schema.MeasureWorkers, "WORKERS"},
	{schema.MeasureConsumers, "CONCURRENCY"}, {schema.MeasureDiskSpace, "QUOTA"},
}

// complaints pairs words in a node's log with a part of the name of the setting
// that they point to.
var complaints = [][2]string{
	{"too many requests", "RATE_LIMIT"}, {"timeout", "TIMEOUT"}, {"deadline exceeded", "TIMEOUT"}, {"not acknowledged in time", "TIMEOUT"},
	{"maxmemory", "MAX_MEMORY"}, {"unacknowledged", "IN_FLIGHT"}, {"dead-letter", "RETRY"},
}

// runbook lists what an operator would try on a node, given what has been seen of
// it, the likeliest first. It knows symptoms and the words in settings' names, and
// no scenario or right value.
func (d *dossier) runbook(paged schema.Time) []action {
	var actions []action
	do := func(when bool, kind string) {
		if when {
			actions = append(actions, move(kind, d.Name))
		}
	}
	set := func(key string, to any) {
		actions = append(actions, action{"action_type": schema.UpdateConfig, "service": d.Name, "key": key, "value": to})
	}
	keys := slices.Sorted(maps.Keys(d.settings))
	raise := func(when bool, part string) {
		for _, key := range keys {
			if now, isNumber := d.settings[key].(float64); when && isNumber && strings.Contains(key, part) {
				set(key, max(now, 1)*raiseBy)
			}
		}
	}
	says := func(words string) bool {
		return slices.ContainsFunc(d.logs, func(l schema.Log) bool {
			return l.Level != "info" && strings.Contains(strings.ToLower(l.Message), words)
		})
	}

	// Take back what changed just before the page. Events come latest first.
	for _, e := range d.events {
		if e.Time > paged || paged.Sub(e.Time) > suspectSpan {
			continue
		}
		if e.ID != "" {
			if e.Kind != schema.EventRollback {
				actions = append(actions, action{"action_type": schema.UndoChange, "service": d.Name, "key": e.ID})
			}
			continue
		}
		do(e.Kind == "deployment", schema.RollbackDeployment)
		if was := changed.FindStringSubmatch(e.Message); was != nil {
			set(was[1], was[2])
		}
	}
	// Bring up what is down, and turn on what should be on.
	do(has(d.metrics, schema.MeasureRestarts, func(r schema.Reading) bool { return value(r.Now) > value(r.Usual)+2 }), schema.ScaleService)
	do(has(d.metrics, schema.MeasureUp, down), schema.RestartService)
	for _, key := range keys {
		wanted := strings.HasSuffix(key, "_VALID") || strings.HasSuffix(key, "_ENABLED") || strings.HasPrefix(key, "USE_") || strings.HasPrefix(key, "INDEX_")
		if on, isSwitch := d.settings[key].(bool); isSwitch && on != wanted {
			set(key, wanted)
		}
	}
	// Replace what is broken.
	do(says("checksum") || says("corrupt"), schema.RepairData)
	do(says("input/output error") || has(d.metrics, schema.MeasureDiskTime, rose) || has(d.metrics, schema.MeasureReplicationLag, rose), schema.FailOver)
	do(has(d.metrics, schema.MeasureRetransmits, rose) || has(d.metrics, schema.MeasureDNSTime, rose), schema.RerouteTraffic)
	// Free or widen what is full.
	do(has(d.metrics, schema.MeasureMemory, full) || has(d.metrics, schema.MeasureOpenFiles, rose), schema.RestartService)
	do(has(d.metrics, schema.MeasureCPU, full), schema.ScaleService)
	for _, limit := range limits {
		raise(has(d.metrics, limit.measure, full), limit.setting)
	}
	raise(has(d.metrics, schema.MeasureEvictions, rose), "MAX_MEMORY")
	for _, complaint := range complaints {
		raise(says(complaint[0]), complaint[1])
	}
	do(says("unhandled error"), schema.RollbackDeployment)
	return actions
}
