package kube

import (
	"fmt"
	"math"

	"github.com/rcabench/rcabench/schema"
)

// Logs returns the lines of a pod's container since it last started or, if
// previous, those of the one that ended last.
func (o *Objects) Logs(pod Item, container string, previous bool) ([]schema.Log, error) {
	var own string
	for _, c := range pod.list("spec.containers") {
		if own == "" || c.text("name") == container {
			own = c.text("name")
		}
	}
	if container != "" && container != own {
		return nil, fmt.Errorf("container %.100s is not valid for pod %s", container, pod.Name())
	}
	run, found := schema.Window{End: math.MaxInt64}, !previous
	if p := o.cluster.Pod(pod.Node, pod.Name()); p != nil {
		run, found = p.Run(previous)
	}
	if !found {
		return nil, fmt.Errorf("previous terminated container %q in pod %q not found", own, pod.Name())
	}
	var lines []schema.Log
	for _, line := range o.bundle.Logs {
		if line.Instance == pod.Name() && run.Contains(line.Time) {
			lines = append(lines, line)
		}
	}
	return lines, nil
}
