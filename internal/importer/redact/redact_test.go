package redact

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func emptyCase(node string) *schema.Bundle {
	w := schema.Window{Start: 1, End: 9}
	topology := schema.Topology{Nodes: []schema.Node{{Name: node}}}
	return &schema.Bundle{Case: schema.Case{Format: 2, Reference: w, Incident: w, Page: schema.Alert{Time: 2}, Topology: topology}}
}

func TestWhatIsReplaced(t *testing.T) {
	for line, want := range map[string]string{
		"to Ann.B+x@mail.example.org, jö@example.de.":   "to user-1@redacted.invalid, user-2@redacted.invalid.",
		"GET /u?m=ann%40example.com":                    "GET /u?m=user-1@redacted.invalid",
		"10.0.0.7:5432 then 10.0.0.8 then 10.0.0.7.":    "ip-1:5432 then ip-2 then ip-1.",
		"[2001:db8::1]:80 on ip-10-1-2-3.ec2.internal":  "[ip-1]:80 on ip-2.ec2.internal",
		"Authorization: Basic dXNlcjpwYXNz":             "Authorization: Basic token-1",
		"Bearer eyJhbGciOiJI.eyJzdWIiOiIx.c2ln sent":    "Bearer token-1 sent",
		`{"password":"two words","user":"ann"}`:         `{"password":"token-1","user":"ann"}`,
		`"{\"api_key\": \"abc\"}"`:                      `"{\"api_key\": \"token-1\"}"`,
		"/cb?access_token=abc&x=1 password: Hunter2!":   "/cb?access_token=token-1&x=1 password: token-2",
		"dial postgres://app:hunter2@db.example.com/x":  "dial postgres://app:token-1@db.example.com/x",
		"key AKIA" + strings.Repeat("A", 16) + " fails": "key token-1 fails",
		"Cookie: sid=abc; theme=dark":                   "Cookie: token-1",
		// These only look like it.
		"127.0.0.1 0.0.0.0 v1.2.3 1.3.6.1.4.1 999.1.1.1 12:30:45":     "",
		"std::bad_alloc invalid token: expired":                       "",
		"Bearer authentication failed for disk-usage-monitor-service": "",
	} {
		b := emptyCase("cart")
		b.Logs = []schema.Log{{Time: 2, Node: "cart", Message: line}}
		if _, err := new(Rules).Apply(b, &schema.Truth{}); err != nil {
			t.Fatal(err)
		}
		if want == "" {
			want = line
		}
		if got := b.Logs[0].Message; got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestEveryTextOfEveryTableHasTheSameStandIn(t *testing.T) {
	const address = "10.1.2.3"
	b := emptyCase(address)
	fixed := map[string]string{
		"trace_id": "a", "span_id": "b", "parent_id": "", "status": "ok", "level": "", "kind": "x",
		"measure": "", "statistic": "", "worse": "", "manifest": `{"ips":["` + address + `"]}`,
	}
	for _, table := range schema.Tables(2) {
		table.Make(&b.Telemetry, 1)
		for _, column := range table.Columns {
			switch field := column.Field(&b.Telemetry, 0).(type) {
			case *string:
				*field = address
				if text, ok := fixed[column.Name]; ok {
					*field = text
				}
			case *schema.Pairs:
				*field = schema.PairsOf(map[string]string{address: address})
			case *map[string]string:
				*field = map[string]string{address: address}
			case *schema.Time:
				*field = 2
			}
		}
	}
	b.Page = b.Alerts[0]
	b.Topology.Nodes[0].Instances = []schema.Instance{{Name: address}}
	truth := &schema.Truth{Scenario: address, RootCauses: []schema.RootCause{{Node: address, Change: address}}}
	everything := func() string {
		data, _ := json.Marshal(truth)
		return fmt.Sprintf("%+v %s", *b, data)
	}
	places := strings.Count(everything(), address)
	counts, err := new(Rules).Apply(b, truth)
	if err != nil || b.ValidateTruth(truth) != nil {
		t.Fatal(err, b.ValidateTruth(truth))
	}
	if after := everything(); strings.Contains(after, address) || strings.Count(after, "ip-1") != places {
		t.Errorf("want %d stand-ins in %s", places, after)
	}
	if got := counts[addresses.name]; got != (Count{Values: 1, Places: places}) {
		t.Errorf("counted %+v of %d places", got, places)
	}
}

func TestAResourceIsRedacted(t *testing.T) {
	b, resource := emptyCase("cart"), schema.PairsOf(map[string]string{"host.ip": "10.1.2.3"})
	b.Topology.Nodes[0].Resource, b.Topology.Nodes[0].Instances = resource, []schema.Instance{{Name: "cart-0", Resource: resource}}
	if _, err := new(Rules).Apply(b, &schema.Truth{}); err != nil {
		t.Fatal(err)
	}
	if n := b.Topology.Nodes[0]; n.Resource == resource || n.Resource.IsZero() || n.Instances[0].Resource != n.Resource {
		t.Errorf("got %+v", n)
	}
}

func TestBadPatterns(t *testing.T) {
	for _, pattern := range []string{"(", `\d*`} {
		if _, err := Compile([]string{pattern}); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}
