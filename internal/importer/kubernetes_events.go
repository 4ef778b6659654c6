package importer

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/rcabench/rcabench/schema"
)

type kubeReference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type kubeMetadata struct {
	Name      string    `json:"name"`
	Namespace string    `json:"namespace"`
	Created   time.Time `json:"creationTimestamp"`
}

// nodeOfObject returns the node, for now, and the instance that an object belongs to.
func (n *naming) nodeOfObject(kind, name string) (node, instance string) {
	switch kind {
	case "Pod":
		return n.workload(workloadOf(name), name), name
	case "ReplicaSet":
		return n.workload(ownerOf(name), ""), ""
	case "Job":
		return n.workload(workloadOf(name), ""), ""
	}
	return n.workload(name, ""), ""
}

var scaledUp = regexp.MustCompile(`^Scaled up replica set (\S+)(?:.* from (\d+))?`)

// kubeEvent reads an event of the API v1, or of events.k8s.io.
func (w *walker) kubeEvent(r record) error {
	var (
		object                    kubeReference
		metadata                  kubeMetadata
		reason, message, severity string
		count                     integer
		first, last, noted        time.Time
		repeats                   struct {
			Count integer   `json:"count"`
			Last  time.Time `json:"lastObservedTime"`
		}
	)
	err := r.decode(map[string]any{
		"involvedObject": &object, "regarding": &object, "metadata": &metadata,
		"reason": &reason, "message": &message, "note": &message, "type": &severity,
		"count": &count, "series": &repeats, "eventTime": &noted,
		"firstTimestamp": &first, "lastTimestamp": &last,
	})
	if err == nil && r.has("regarding") {
		err = r.decode(map[string]any{
			"deprecatedFirstTimestamp": &first, "deprecatedLastTimestamp": &last, "deprecatedCount": &count,
		})
	}
	if err != nil {
		return err
	}
	var e event
	e.Kind, e.Message = schema.EventPlatform, message
	e.Time = schema.TimeOf(cmp.Or(first, noted, last, metadata.Created))
	e.End = schema.TimeOf(cmp.Or(repeats.Last, last))
	e.Node, e.Instance = w.nodeOfObject(object.Kind, object.Name)
	details := map[string]string{
		schema.DetailReason: reason, schema.DetailType: severity,
		schema.DetailObject: object.Kind + "/" + object.Name, "namespace": object.Namespace,
	}
	// A count that went on after the window would tell how the incident ended.
	if count = max(count, repeats.Count); count > 1 && e.End <= w.incident.End {
		details["count"] = strconv.FormatInt(int64(count), 10)
	}
	if scaled := scaledUp.FindStringSubmatch(message); scaled != nil {
		e.lister, e.sourceID, e.Kind = byScalingNote, scaled[1], schema.EventScaling
		if scaled[2] == "" || scaled[2] == "0" {
			e.Kind = schema.EventDeployment
		}
	}
	e.Details = w.pairs(details)
	w.addEvent(e)
	return nil
}

// listEachRolloutOnce leaves one change for a replica set, which a rollout scales up
// in several steps. The replica set itself says more than its events.
func (c *collector) listEachRolloutOnce() {
	listed := map[string]bool{}
	for _, e := range c.events {
		if e.lister == byReplicaSet {
			listed[e.sourceID] = true
		}
	}
	for i := range c.events {
		e := &c.events[i]
		if e.lister != byScalingNote {
			continue
		}
		if listed[e.sourceID] {
			e.lister, e.Kind = "", schema.EventPlatform
		}
		listed[e.sourceID] = true
	}
}
