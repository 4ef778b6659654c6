package replay

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/schema"
)

const shopPods = "/kubernetes/api/v1/namespaces/shop/pods"

func (c client) withHeader(path, name, value string) (int, string) {
	c.Helper()
	r, _ := http.NewRequest(http.MethodGet, c.URL()+path, nil)
	r.Header.Set(name, value)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		c.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

// table gives the first cells of each row, as kubectl would print them.
func (c client) table(path string, cells int) string {
	c.Helper()
	_, body := c.withHeader("/kubernetes"+path, "Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
	var rows []string
	for _, row := range decode[struct{ Rows []struct{ Cells []any } }](c, body).Rows {
		rows = append(rows, strings.TrimSpace(fmt.Sprintln(row.Cells[:min(cells, len(row.Cells))]...)))
	}
	return strings.Join(rows, "; ")
}

func TestKubernetesTables(t *testing.T) {
	c := serve(t, rollout())
	for path, want := range map[string]string{
		"/api/v1/pods": "cart-aa-2 1/1 Running 0 9d; cart-bb-1 1/1 Running 1 (105s ago) 4m45s",
		"/api/v1/pods?labelSelector=team,pod-template-hash+notin+(bb,cc)": "cart-aa-2 1/1 Running 0 9d",
		"/api/v1/pods?fieldSelector=status.phase!%3DRunning":              "",
		"/api/v1/namespaces/default/pods":                                 "",
		"/api/v1/nodes":                                                   "host-1 Ready <none> 9d v1.33.0",
		"/apis/apps/v1/namespaces/shop/deployments/cart":                  "cart 2/2 1 2 9d",
		"/apis/apps/v1/replicasets":                                       "cart-aa 1 1 1 9d; cart-bb 1 1 1 4m45s",
		"/apis/autoscaling/v2/horizontalpodautoscalers":                   "cart Deployment/cart cpu: 40%/70% 2 4",
		"/api/v1/events?fieldSelector=involvedObject.kind%3DPod":          "105s Warning Restarted pod/cart-bb-1 kubelet",
	} {
		equal(t, path, c.table(path, 5), want)
	}
}

func TestADeploymentThatWasRolledBackRunsItsOldRevision(t *testing.T) {
	b := rollout()
	cart, undone := &b.Topology.Nodes[0], b.Incident.End.Add(-time.Minute)
	cart.Instances[2].End = undone
	cart.Instances = append(cart.Instances, schema.Instance{Name: "cart-aa-3", Host: "host-1", Version: "1.0", Start: undone})
	b.Objects = append(b.Objects, schema.Object{
		Time: undone, Node: "cart", Kind: "Deployment", Namespace: "shop", Name: "cart",
		Fields: schema.PairsOf(map[string]string{"revision": "7", "replicas": "2"}),
	})
	c := serve(t, b)
	const path = "/apis/apps/v1/namespaces/shop/deployments/cart"
	equal(t, "table", c.table(path, 4), "cart 2/2 2 2")
	equal(t, "image", strings.Contains(c.get("/kubernetes"+path), "cart:1.0"), true)
	equal(t, "a generation never falls", c.values("sum(kube_deployment_metadata_generation)"), "8")
}

func TestAPolicyShowsOnlyTheRulesThatTheCaseHas(t *testing.T) {
	b := rollout()
	for name, denies := range map[string]string{"known": "web", "unknown": ""} {
		b.Objects = append(b.Objects, schema.Object{
			Time: b.Incident.Start, Node: "cart", Kind: "NetworkPolicy", Namespace: "shop", Name: name,
			Fields: schema.PairsOf(map[string]string{"denies": denies}),
		})
	}
	c := serve(t, b)
	const path = "/kubernetes/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies/"
	equal(t, "known", strings.Contains(c.get(path+"known"), `"operator":"NotIn","values":["web"]`), true)
	unknown := c.get(path + "unknown")
	equal(t, "a note", strings.Contains(unknown, "not recorded"), true)
	equal(t, "rules", strings.Contains(unknown, "ingress"), false)
}

func TestKubernetesObjects(t *testing.T) {
	c := serve(t, rollout())
	for path, want := range map[string]string{
		"/api/v1/namespaces/shop/pods/cart-bb-1":                      `"lastState":{"terminated":{"exitCode":137,"finishedAt":"2026-01-05T09:08:00Z","reason":"OOMKilled"`,
		"/api/v1/namespaces/shop/pods/cart-aa-2":                      `"limits":{"cpu":"500m","memory":"256Mi"}`,
		"/apis/apps/v1/namespaces/shop/replicasets/cart-bb":           `"deployment.kubernetes.io/revision":"8","kubernetes.io/change-cause":"Cache the basket (change chg-1)"`,
		"/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods/cart-aa-2": `"usage":{"cpu":"200m","memory":"102400Ki"}`,
		"/api/v1/namespaces/shop/configmaps/cart-config":              `"MEMORY_LIMIT_MB":"256"`,
	} {
		if body := c.get("/kubernetes" + path); !strings.Contains(body, want) {
			t.Errorf("%s: got %s, want %s", path, body, want)
		}
	}
	const logs = shopPods + "/cart-bb-1/log"
	equal(t, "logs", c.get(logs), "started\n")
	equal(t, "since", c.get(logs, "sinceSeconds", "60"), "")
	equal(t, "previous", c.get(logs, "previous", "true", "timestamps", "true"),
		"2026-01-05T09:07:59.000000000Z allocating\n2026-01-05T09:07:59.000000000Z at cart.Add\n")
}

func TestKubernetesRefusals(t *testing.T) {
	c := serve(t, rollout())
	for _, r := range []struct {
		method, path string
		parameters   []string
		want         string
	}{
		{"DELETE", shopPods + "/cart-aa-2", nil, `403 Forbidden pods "cart-aa-2" is forbidden: User "investigator" cannot delete resource "pods" in API group "" in the namespace "shop"`},
		{"GET", shopPods + "/cart-aa-2/exec", nil, `403 Forbidden pods "cart-aa-2" is forbidden`},
		{"GET", "/kubernetes/api/v1/secrets", nil, "403 Forbidden secrets is forbidden"},
		{"GET", shopPods + "/cart-aa-1", nil, `404 NotFound pods "cart-aa-1" not found`},
		{"GET", "/kubernetes/apis/argoproj.io/v1/rollouts", nil, "404 NotFound the server could not find"},
		{"GET", shopPods + "/cart-aa-2/log", []string{"previous", "true"}, "400 BadRequest previous terminated container"},
		{"GET", shopPods, []string{"watch", "true"}, "405 MethodNotAllowed watch is not supported"},
		{"GET", shopPods, []string{"labelSelector", "a in b"}, "400 BadRequest unable to parse"},
		{"GET", shopPods, []string{"fieldSelector", "spec.colour=red"}, "400 BadRequest field label not supported"},
	} {
		status, body := c.do(r.method, r.path, r.parameters...)
		e := decode[struct{ Reason, Message string }](t, body)
		if got := fmt.Sprint(status, " ", e.Reason, " ", e.Message); !strings.HasPrefix(got, r.want) {
			t.Errorf("%s %s: got %s, want %s", r.method, r.path, got, r.want)
		}
	}
}

func TestAnImportHasOnlyTheObjectsThatWereCaptured(t *testing.T) {
	b := sample()
	const manifest = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"cart-0","namespace":"shop"},"spec":{"priority":3}}`
	b.Objects = []schema.Object{{Time: b.Incident.Start, Node: "cart", Kind: "Pod", Namespace: "shop", Name: "cart-0", Manifest: manifest}}
	c := serve(t, b)
	sameJSON(t, c.get(shopPods+"/cart-0"), manifest)
	status, body := c.do("GET", "/kubernetes/apis/apps/v1/deployments")
	equal(t, body, []any{status, strings.Contains(body, "this case has no deployments")}, []any{422, true})
}

func TestOneKubectlCommandIsOneQuery(t *testing.T) {
	c, b := listen(t), rollout()
	defer c.Open(b, transport.NewMeter(transport.NewBudget(b, 1)))()
	answered := 0
	for range 100 {
		if status, _ := c.withHeader(shopPods, "Kubectl-Session", "same"); status == http.StatusOK {
			answered++
		}
	}
	equal(t, "requests in one round", answered, schema.MaxQueries*requestsPerCommand)
}

func TestTheKubeconfigLivesAsLongAsTheEndpoint(t *testing.T) {
	c := listen(t)
	data, _ := os.ReadFile(c.kubeconfig)
	equal(t, string(data), strings.Contains(string(data), c.URL()+"/kubernetes"), true)
	c.Close()
	_, err := os.Stat(c.kubeconfig)
	equal(t, "removed", os.IsNotExist(err), true)
}
