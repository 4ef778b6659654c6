package capture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const (
	annotationPage = 100
	// eventLife is how long a cluster keeps its events by default.
	eventLife = time.Hour
)

func (p *puller) alertmanager() error {
	var alerts []struct{}
	reply, err := p.get("api/v2/alerts", url.Values{"filter": p.Match}, &alerts)
	if err != nil {
		return err
	}
	if time.Since(p.Changes.End.UTC()) > time.Minute {
		p.Sink.Warn("it lists only alerts that still fire: those that have ended are in Prometheus's series ALERTS")
	}
	return p.feed(reply)
}

func (p *puller) grafana() error {
	page := func(w schema.Window) error {
		// Annotations of one moment cannot be split by time.
		limit := annotationPage
		if w.End.Sub(w.Start) < time.Second {
			limit *= annotationPage
		}
		var annotations []struct{}
		reply, err := p.get("api/annotations", url.Values{
			"type": {"annotation"}, "tags": p.Match, "matchAny": {"true"}, "limit": {strconv.Itoa(limit)},
			"from": {strconv.FormatInt(int64(w.Start/1000), 10)}, "to": {strconv.FormatInt(int64(w.End/1000), 10)},
		}, &annotations)
		switch {
		case err != nil:
			return err
		case len(annotations) >= limit:
			return errFull(limit, "annotations")
		}
		return p.feed(reply)
	}
	return p.inSlices([]schema.Window{p.Changes}, time.Second, 48*time.Hour, whole, page)
}

// kubernetes goes through kubectl, which knows every way of logging in to a cluster, and
// pages and retries by itself.
func (p *puller) kubernetes() error {
	resources := []string{"events", "replicasets"}
	if p.Objects {
		resources = append(resources,
			"deployments", "statefulsets", "daemonsets", "pods", "services", "jobs", "horizontalpodautoscalers")
		p.Sink.Warn("the objects are as they are now: if the fix is in them, it gives the answer away")
	}
	if time.Since(p.Changes.End.UTC()) > eventLife {
		p.Sink.Warn("a cluster usually keeps its events for an hour, so only the rollouts may be left")
	}
	namespaces := p.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	for i, namespace := range namespaces {
		for j, resource := range resources {
			if err := p.kubectlGet(resource, namespace); err != nil {
				return fmt.Errorf("kubectl get %s: %w", resource, err)
			}
			p.advance(whole.split(i, len(namespaces)).split(j, len(resources)).to)
		}
	}
	return nil
}

func (p *puller) kubectlGet(resource, namespace string) error {
	args := []string{
		"get", resource, "--output=json", "--context=" + p.Context, "--request-timeout=" + requestTimeout.String(),
	}
	if namespace != "" {
		args = append(args, "--namespace="+namespace)
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(p.ctx, "kubectl", args...)
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	unreadable := p.Sink.Read(out)
	_, _ = io.Copy(io.Discard, out) // Its exit status says more than a reply that it broke off.
	p.count(0)
	if err := cmd.Wait(); err != nil {
		lines := strings.Split(strings.TrimSpace(complaint.String()), "\n")
		return errors.New(text.Clip(cmp.Or(lines[len(lines)-1], err.Error()), 500))
	}
	return unreadable
}
