package replay

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rcabench/rcabench/internal/replay/kube"
	"github.com/rcabench/rcabench/schema"
)

const (
	kubernetesPrefix = "/kubernetes"
	kubernetesUser   = "investigator"
	// requestsPerCommand is how many requests of one kubectl command are one data query.
	requestsPerCommand = 12
)

func kubernetes() api {
	return api{
		name: "Kubernetes", prefix: kubernetesPrefix,
		routes: []route{
			{"/api/{version}/{rest...}", dataQuery, (*call).kubeObjects},
			{"/apis/{group}/{version}/{rest...}", dataQuery, (*call).kubeObjects},
			{"/api", probe, always(object{"kind": "APIVersions", "versions": []string{"v1"}})},
			{"/apis", probe, always(object{"kind": "APIGroupList", "apiVersion": "v1", "groups": kube.Groups()})},
			{"/api/{version}", probe, (*call).kubeDiscovery},
			{"/apis/{group}/{version}", probe, (*call).kubeDiscovery},
			{"/version", probe, always(object{"major": "1", "minor": "33", "gitVersion": kube.Version})},
			// With no schemas to check a manifest against, kubectl sends it and is refused.
			{"/openapi/v2", probe, always([]byte{})},
			{"/openapi/v3", probe, always(object{"paths": object{}})},
			{"/healthz", probe, always([]byte("ok"))},
			{"/readyz", probe, always([]byte("ok"))},
		},
		price: (*call).kubePrice,
		failure: func(status int, message string) any {
			reason := strings.ReplaceAll(http.StatusText(status), " ", "")
			return object{"kind": "Status", "apiVersion": "v1", "metadata": object{}, "status": "Failure", "message": message, "reason": reason, "code": status}
		},
	}
}

// writeKubeconfig makes a folder with a kubeconfig for the API at a URL.
func writeKubeconfig(url string) (path string, _ error) {
	dir, err := os.MkdirTemp("", "rcabench-kube-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "config")
	const config = `apiVersion: v1
kind: Config
current-context: replay
clusters: [{name: replay, cluster: {server: %q}}]
users: [{name: %[2]s, user: {token: none}}]
contexts: [{name: replay, context: {cluster: replay, user: %[2]s}}]
`
	if err := os.WriteFile(path, fmt.Appendf(nil, config, url, kubernetesUser), 0o600); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return path, nil
}

// commands holds how many more requests each kubectl command has paid for.
type commands struct {
	mu   sync.Mutex
	paid map[string]int
}

func (c *call) command() string { return c.request.Header.Get("Kubectl-Session") }

// kubePrice charges a command such as "kubectl describe" once, and not for each of
// its requests. Each read of logs costs, and a refused write does not.
func (c *call) kubePrice(usual cost) cost {
	rest := c.request.PathValue("rest")
	if usual != dataQuery || strings.HasSuffix(rest, "/log") {
		return usual
	}
	c.commands.mu.Lock()
	defer c.commands.mu.Unlock()
	if c.request.Method != http.MethodGet || rest == "namespaces" {
		return listing
	}
	if c.commands.paid[c.command()] > 0 {
		c.commands.paid[c.command()]--
		return listing
	}
	return dataQuery
}

// payForCommand is called once a request has been admitted.
func (c *call) payForCommand() {
	if c.meter != nil && !c.free && c.command() != "" {
		c.commands.mu.Lock()
		defer c.commands.mu.Unlock()
		c.commands.paid[c.command()] = requestsPerCommand - 1
	}
}

func (c *call) apiVersion() string {
	return strings.TrimPrefix(c.request.PathValue("group")+"/"+c.request.PathValue("version"), "/")
}

func (c *call) noSuchResource(name string) error {
	var known []string
	for _, r := range kube.Resources() {
		known = append(known, r.APIVersion+"/"+r.Plural)
	}
	c.miss("Kubernetes "+name, name, known)
	return statusError{http.StatusNotFound, fmt.Errorf("the server could not find the requested resource: %.200s is not supported", name)}
}

func (c *call) kubeDiscovery() (any, error) {
	resources := kube.Discover(c.apiVersion())
	if resources == nil {
		return nil, c.noSuchResource(c.apiVersion())
	}
	return object{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": c.apiVersion(), "resources": resources}, nil
}

// A kubePath is what follows the version in a path.
type kubePath struct{ namespace, plural, name, part string }

func readKubePath(rest string) kubePath {
	var p kubePath
	words := strings.Split(rest, "/")
	if len(words) > 2 && words[0] == "namespaces" {
		p.namespace, words = words[1], words[2:]
	}
	words = append(words, "", "")
	p.plural, p.name, p.part = words[0], words[1], words[2]
	return p
}

// authorize refuses what a role that can only view would be refused.
func (c *call) authorize(p kubePath) error {
	verb := cmp.Or(map[string]string{
		http.MethodGet: "get", http.MethodPost: "create", http.MethodPut: "update",
	}[c.request.Method], strings.ToLower(c.request.Method))
	if verb == "get" && p.plural != "secrets" && slices.Contains([]string{"", "log", "status"}, p.part) {
		return nil
	}
	what, where := fmt.Sprintf("%s %q", p.plural, p.name), fmt.Sprintf("in the namespace %q", p.namespace)
	if p.name == "" {
		what, verb = p.plural, strings.Replace(verb, "get", "list", 1)
	}
	if p.namespace == "" {
		where = "at the cluster scope"
	}
	return statusError{http.StatusForbidden, fmt.Errorf("%s is forbidden: User %q cannot %s resource %q in API group %q %s",
		what, kubernetesUser, verb, strings.TrimSuffix(p.plural+"/"+p.part, "/"), c.request.PathValue("group"), where)}
}

func (c *call) kubeObjects() (any, error) {
	c.payForCommand()
	p := readKubePath(c.request.PathValue("rest"))
	if err := c.authorize(p); err != nil {
		return nil, err
	}
	r := kube.Find(c.apiVersion(), p.plural)
	switch {
	case r == nil:
		return nil, c.noSuchResource(c.apiVersion() + "/" + p.plural)
	case c.flag("watch", false):
		return nil, statusError{http.StatusMethodNotAllowed, errors.New("watch is not supported: nothing changes in a replay")}
	case !c.objects().Has(r):
		return nil, lacks(r.Plural)
	}
	items, err := c.objects().List(r, p.namespace, c.get("labelSelector"), c.get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	if len(items) == 0 && p.namespace != "" && c.cluster.Namespaces()[p.namespace] == 0 && len(c.cluster.Workloads) > 0 {
		c.missValue("namespace", p.namespace, sortedKeys(c.cluster.Namespaces()))
	}
	if p.name != "" {
		i := slices.IndexFunc(items, func(item kube.Item) bool { return item.Name() == p.name })
		if i < 0 {
			return nil, statusError{http.StatusNotFound, fmt.Errorf("%s %.200q not found", p.plural, p.name)}
		}
		items = items[i : i+1]
	}
	if p.part == "log" {
		return c.podLogs(r, items)
	}
	return c.present(r, items, p.name != ""), c.err
}

func (c *call) present(r *kube.Resource, items []kube.Item, single bool) any {
	objects := []object{}
	for _, item := range items {
		objects = append(objects, item.Object)
		if item.Event != nil {
			c.shown.Events = append(c.shown.Events, *item.Event)
		} else if item.Node != "" {
			c.shown.Objects = append(c.shown.Objects, schema.Object{
				Time: c.Incident.End, Node: item.Node, Kind: r.Kind, Namespace: item.Namespace(), Name: item.Name(),
			})
		}
	}
	c.rows = len(items)
	switch {
	case strings.Contains(c.request.Header.Get("Accept"), "as=Table"):
		return c.objects().Table(r, items, c.get("includeObject") == "Object")
	case single:
		return objects[0]
	}
	return object{"kind": r.Kind + "List", "apiVersion": r.APIVersion, "metadata": object{"resourceVersion": "1"}, "items": objects}
}

func (c *call) podLogs(r *kube.Resource, items []kube.Item) (any, error) {
	if r.Kind != "Pod" || len(items) != 1 {
		return nil, errors.New("only a pod has logs")
	}
	lines, err := c.objects().Logs(items[0], c.get("container"), c.flag("previous", false))
	if err != nil {
		return nil, err
	}
	since := c.now.Add(-time.Duration(min(c.count("sinceSeconds", math.MaxInt32), math.MaxInt32)) * time.Second)
	if c.get("sinceTime") != "" {
		since = c.within(parameter(c, "sinceTime", since, "RFC 3339", readTime), time.Now(), time.Second)
	}
	lines = slices.DeleteFunc(lines, func(line schema.Log) bool { return line.Time < schema.TimeOf(since) })
	lines = lines[len(lines)-min(c.count("tailLines", len(lines)), len(lines)):]
	stamped, limit := c.flag("timestamps", false), c.count("limitBytes", math.MaxInt32)
	text := []byte{}
	for _, line := range lines {
		if len(text) >= limit {
			break
		}
		for part := range strings.SplitSeq(line.Message, "\n") {
			if stamped {
				text = line.Time.UTC().AppendFormat(text, "2006-01-02T15:04:05.000000000Z ")
			}
			text = append(append(text, part...), '\n')
		}
		c.shown.Logs = append(c.shown.Logs, line)
	}
	c.rows = len(c.shown.Logs)
	return text[:min(len(text), limit)], c.err
}
