package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/rcabench/rcabench/schema"
)

// promotedAttributes are those of an OTLP resource that become labels, as Prometheus's
// guide to OpenTelemetry recommends.
var promotedAttributes = []string{
	"service.name", "service.namespace", "service.instance.id", "service.version",
	"cloud.availability_zone", "cloud.region", "container.name",
	"deployment.environment", "deployment.environment.name",
	"k8s.cluster.name", "k8s.container.name", "k8s.cronjob.name", "k8s.daemonset.name",
	"k8s.deployment.name", "k8s.job.name", "k8s.namespace.name", "k8s.pod.name",
	"k8s.replicaset.name", "k8s.statefulset.name",
}

// exportedSeries returns the series as a Prometheus holds them, or nil if they all came from
// plain tables, which the replay can serve as agents get them.
func exportedSeries(all []*series) []schema.Series {
	isPlain := func(s *series) bool { return s.origin == fromTable && s.counting == asLevels }
	if !slices.ContainsFunc(all, func(s *series) bool { return !isPlain(s) }) {
		return nil
	}
	var exported []schema.Series
	seen := map[string]int{}
	for _, s := range all {
		if s.audience == forAgents {
			continue
		}
		e := s.Series
		e.Name, e.Labels = s.exportedHead()
		if s.counting == asIncrements {
			for i := 1; i < len(e.Values); i++ {
				e.Values[i] += e.Values[i-1]
			}
		}
		if s.counting != asLevels {
			e.Meaning.Statistic = schema.Total
		}
		// Names that differ only in punctuation would be one series twice.
		id := e.Name + "\x00" + labelsID(e.Labels)
		seen[id]++
		if seen[id] > 1 {
			e.Labels["duplicate"] = strconv.Itoa(seen[id])
		}
		exported = append(exported, e)
	}
	return exported
}

func (s *series) exportedHead() (name string, labels map[string]string) {
	switch s.origin {
	case fromPrometheus:
		return s.Name, union(s.context, s.Labels)
	case fromOTLP:
		job := strings.TrimPrefix(s.context["service.namespace"]+"/"+s.context["service.name"], "/")
		target := map[string]string{"job": job, "instance": s.context["service.instance.id"]}
		return s.exportedName, plainKeys(union(promoted(s.context), target, s.Labels))
	}
	target := map[string]string{"service": s.Node, "job": s.Node, "instance": s.Instance}
	return plainName(s.Name), plainKeys(union(target, s.context, s.Labels))
}

func promoted(resource map[string]string) map[string]string {
	labels := map[string]string{}
	for _, key := range promotedAttributes {
		if resource[key] != "" {
			labels[key] = resource[key]
		}
	}
	return labels
}

// plainName spells a name so that PromQL and LogQL need no quotes around it.
func plainName(name string) string {
	return cmp.Or(model.EscapeName(name, model.UnderscoreEscaping), "_")
}

// plainKeys gives labels plain names, and leaves out those that are empty.
func plainKeys(labels map[string]string) map[string]string {
	plain := make(map[string]string, len(labels))
	for _, key := range sortedKeys(labels) {
		if labels[key] != "" {
			plain[strings.ReplaceAll(plainName(key), ":", "_")] = labels[key]
		}
	}
	return plain
}
