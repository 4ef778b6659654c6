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

// limits pairs a part of the name of a metric that is full with a part of the name
// of the setting that bounds it.
var limits = [][2]string{
	{"connections.utilization", "POOL"}, {"connections.utilization", "CONNECTIONS"}, {"workers.utilization", "WORKERS"},
	{"consumer.utilization", "CONCURRENCY"}, {"disk.utilization", "QUOTA"},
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
	do(has(d.metrics, "restarts", func(r schema.Reading) bool { return value(r.Now) > value(r.Usual)+2 }), schema.ScaleService)
	do(has(d.metrics, "up", down), schema.RestartService)
	for _, key := range keys {
		wanted := strings.HasSuffix(key, "_VALID") || strings.HasSuffix(key, "_ENABLED") || strings.HasPrefix(key, "USE_") || strings.HasPrefix(key, "INDEX_")
		if on, isSwitch := d.settings[key].(bool); isSwitch && on != wanted {
			set(key, wanted)
		}
	}
	// Replace what is broken.
	do(says("checksum") || says("corrupt"), schema.RepairData)
	do(says("input/output error") || has(d.metrics, "disk.operation.time", rose) || has(d.metrics, "replication.lag", rose), schema.FailOver)
	do(has(d.metrics, "retransmits", rose) || has(d.metrics, "dns.", rose), schema.RerouteTraffic)
	// Free or widen what is full.
	do(has(d.metrics, "memory.utilization", full) || has(d.metrics, "file_descriptors", rose), schema.RestartService)
	do(has(d.metrics, "cpu.utilization", full), schema.ScaleService)
	for _, limit := range limits {
		raise(has(d.metrics, limit[0], full), limit[1])
	}
	raise(has(d.metrics, "evictions", rose), "MAX_MEMORY")
	for _, complaint := range complaints {
		raise(says(complaint[0]), complaint[1])
	}
	do(says("unhandled error"), schema.RollbackDeployment)
	return actions
}
