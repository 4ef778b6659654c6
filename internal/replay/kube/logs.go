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
	run, ended := schema.Window{End: math.MaxInt64}, false
	if p := o.cluster.Pod(pod.Node, pod.Name()); p != nil {
		last, ok := p.LastExit(o.cluster.Now)
		run.Start, ended = p.Started(o.cluster.Now), ok
		if previous && last.Restarted != 0 {
			run = schema.Window{Start: p.Started(last.Restarted - 1), End: last.Restarted - 1}
		}
	}
	if previous && !ended {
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
