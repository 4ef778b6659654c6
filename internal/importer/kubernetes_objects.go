package importer

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rcabench/rcabench/schema"
)

// A revision is a replica set, of which a Deployment has one for each template of its pods.
type revision struct {
	kubeMetadata
	// template maps what a rollout can change to its value.
	template map[string]string
}

type kubeContainer struct {
	Name  string   `json:"name"`
	Image string   `json:"image"`
	Args  []string `json:"args"`
	Env   []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
	Resources struct {
		Limits   map[string]scalar `json:"limits"`
		Requests map[string]scalar `json:"requests"`
	} `json:"resources"`
}

func templateOf(containers []kubeContainer) map[string]string {
	template := map[string]string{}
	for _, c := range containers {
		template[c.Name+" image"] = c.Image
		template[c.Name+" args"] = strings.Join(withoutSecretArguments(c.Args), " ")
		for _, variable := range c.Env {
			template[c.Name+" env "+variable.Name] = variableValue(variable.Name, variable.Value)
		}
		for resource, amount := range c.Resources.Limits {
			template[c.Name+" limits."+resource] = string(amount)
		}
		for resource, amount := range c.Resources.Requests {
			template[c.Name+" requests."+resource] = string(amount)
		}
	}
	return template
}

// objectKinds are those that a case keeps. Secrets and ConfigMaps are not among them.
var objectKinds = []string{
	"Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob", "Service",
	"HorizontalPodAutoscaler", "NetworkPolicy", "Node",
}

func (w *walker) kubeObject(r record) error {
	var (
		kind     string
		metadata kubeMetadata
		spec     struct {
			Template struct {
				Spec struct {
					Containers []kubeContainer `json:"containers"`
				} `json:"spec"`
			} `json:"template"`
		}
	)
	if err := r.decode(map[string]any{"kind": &kind, "metadata": &metadata}); err != nil {
		return err
	}
	w.rows++
	if kind == "ReplicaSet" && w.limit(len(w.revisions)+1, maxEvents, "replica sets") {
		if err := r.decode(map[string]any{"spec": &spec}); err != nil {
			return err
		}
		w.revisions = append(w.revisions, revision{metadata, templateOf(spec.Template.Spec.Containers)})
		w.admitted++
	}
	created := schema.TimeOf(metadata.Created)
	switch {
	case w.rolloutsOnly:
	case !slices.Contains(objectKinds, kind):
		w.report.drop(schema.Objects, 1, "of a kind that a case does not keep")
	case created <= 0 || metadata.Name == "":
		w.report.drop(schema.Objects, 1, "no name or creationTimestamp")
	case created > w.incident.End:
		w.report.drop(schema.Objects, 1, "created after the incident window")
	default:
		o := schema.Object{Time: created, Kind: kind, Namespace: clip(metadata.Namespace), Name: clip(metadata.Name)}
		o.Node, _ = w.nodeOfObject(kind, o.Name)
		return w.addObject(o, r)
	}
	return nil
}

func (c *collector) addObject(o schema.Object, r record) error {
	var manifest map[string]any
	data, err := json.Marshal(r, jsonOptions)
	if err == nil {
		err = json.Unmarshal(data, &manifest, jsonOptions)
	}
	if err != nil {
		return err
	}
	dropSecrets(manifest)
	data, err = json.Marshal(manifest, jsonOptions, json.Deterministic(true))
	c.objectBytes += len(data)
	if c.limit(c.objectBytes>>20, c.memoryMB/10, "MiB of Kubernetes objects: select fewer, or raise --memory") {
		o.Manifest = string(data)
		c.objects = append(c.objects, o)
		c.admitted++
	}
	return err
}

func (c *collector) finishObjects() []schema.Object {
	seen := map[kubeReference]bool{}
	objects := slices.DeleteFunc(c.objects, func(o schema.Object) bool {
		id := kubeReference{o.Kind, o.Namespace, o.Name}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
	for i := range objects {
		if c.nodes[objects[i].Node] == nil {
			objects[i].Node = ""
		}
	}
	c.report.drop(schema.Objects, len(c.objects)-len(objects), "repeated")
	c.report.signals[schema.Objects].kept = len(objects)
	return objects
}

// addRollouts lists the making of each replica set as a change, with what it altered.
// Replica sets outlast a cluster's events, which are gone after an hour.
func (c *collector) addRollouts() {
	slices.SortStableFunc(c.revisions, func(a, b revision) int { return a.Created.Compare(b.Created) })
	previous := map[[2]string]revision{}
	for _, r := range c.revisions {
		deployment := [2]string{r.Namespace, ownerOf(r.Name)}
		before, hasBefore := previous[deployment]
		if before.Name == r.Name {
			continue
		}
		previous[deployment] = r
		e := event{lister: byReplicaSet, sourceID: r.Name}
		e.Time, e.Kind, e.Message = schema.TimeOf(r.Created), schema.EventDeployment, "Roll out "+r.Name
		e.Node, _ = c.nodeOfObject("ReplicaSet", r.Name)
		details := map[string]string{schema.DetailObject: "ReplicaSet/" + r.Name, "namespace": r.Namespace}
		if hasBefore {
			details[schema.DetailDiff] = diff(before.template, r.template)
		}
		e.Details = c.pairs(details)
		c.addEvent(e)
	}
	c.revisions = nil
}

func diff(before, after map[string]string) string {
	var lines []string
	for _, key := range sortedKeys(union(before, after)) {
		if before[key] == after[key] {
			continue
		}
		if before[key] != "" {
			lines = append(lines, "- "+key+": "+before[key])
		}
		if after[key] != "" {
			lines = append(lines, "+ "+key+": "+after[key])
		}
	}
	return strings.Join(lines, "\n")
}
