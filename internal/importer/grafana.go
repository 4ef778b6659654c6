package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// otherChange is the kind of a change whose source names none.
const otherChange = "change"

// eventKinds maps the words that people tag changes with to their kinds.
var eventKinds = map[string]string{
	"deploy": schema.EventDeployment, "deployment": schema.EventDeployment,
	"release": schema.EventDeployment, "rollout": schema.EventDeployment,
	"config": schema.EventSetting, schema.EventSetting: schema.EventSetting,
	"feature-flag": schema.EventFlag, "flag": schema.EventFlag,
	"restart": schema.EventRestart, "canary": schema.EventCanary, "rollback": schema.EventRollback,
	"migration": schema.EventMigration, "scaling": schema.EventScaling, "drain": schema.EventDrain,
	"job": schema.EventJob, "policy": schema.EventPolicy,
}

// annotation reads one of Grafana's annotations as a change.
func (w *walker) annotation(r record) error {
	var (
		id, alertState scalar
		start, end     integer
		text           string
		tags           []string
	)
	err := r.decode(map[string]any{
		"id": &id, "time": &start, "timeEnd": &end, "text": &text, "tags": &tags, "newState": &alertState,
	})
	if err != nil {
		return err
	}
	if alertState != "" {
		w.report.drop(schema.Events, 1, "an annotation of an alert's state, which is no change")
		return nil
	}
	title, body, _ := strings.Cut(strings.TrimSpace(text), "\n")
	e := event{lister: byGrafana, sourceID: string(id)}
	e.Time, e.End, e.Message = schema.Time(start*1000), schema.Time(end*1000), title
	details := map[string]string{schema.DetailDiff: strings.TrimSpace(body)}
	var plain []string
	for _, tag := range tags {
		if i := strings.IndexAny(tag, ":="); i > 0 {
			details[tag[:i]] = strings.TrimSpace(tag[i+1:])
		} else {
			plain = append(plain, tag)
			e.Kind = cmp.Or(e.Kind, eventKinds[strings.ToLower(tag)])
		}
	}
	labels := labelSets{own: details}
	e.sourceID = cmp.Or(labels.take("change"), e.sourceID)
	stated := labels.take("kind")
	e.Kind = clip(cmp.Or(eventKinds[stated], stated, e.Kind, otherChange))
	e.Node = cmp.Or(labels.take(slices.Concat(w.nodeKeys(), []string{"node"})...), w.fileNode)
	details["tags"] = strings.Join(plain, " ")
	e.tags, e.Details = plain, w.pairs(details)
	w.addEvent(e)
	return nil
}
