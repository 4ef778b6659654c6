package importer

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// Made-up cases in the layouts of the public sets.
var (
	petShopFiles = files{
		"calm/graph.csv":           ",site,a/b::c d\nsite,0.0,1.0\na/b::c d,0.0,0.0\n",
		"calm/noissue/metrics.csv": "microservice,site,a/b::c d\nmetric,latency,latency\nstatistic,Average,p50\nunix_timestamp,,\n1768394800.0,1.0,\n1768395100.0,2.0,3.0\n",
		"calm/test/issue_0/metrics.csv": "microservice,site\nmetric,latency\nstatistic,Average\nunix_timestamp,\n" +
			"1768294800.0,1.0\n1768295100.0,9.0\n",
		"calm/test/issue_0/target.json": `{"target": {"node": "site", "metric": "latency", "agg": "Average", "timestamp": 1768295000},
			"root_cause": {"node": "a/b::c d", "metric": null}, "metadata": {"command": "giveaway"}}`,
	}
	rcaEvalFiles = files{
		"cart-db_giveaway/1/inject_time.txt": "1768294801\n",
		"cart-db_giveaway/1/data.csv":        "time,cart-db_mem_used,time,web_latency-90\n1768294800,1,1768294800,2\n1768294802,3,1768294802,\n",
		"cart-db_giveaway/1/logs.csv":        "time,timestamp,container_name,message,level\n09:00,1768294801000000000,web,\"two\nlines\",warning\n",
		"cart-db_giveaway/1/traces.csv": "time,traceID,spanID,serviceName,methodName,operationName,startTimeMillis,startTime,duration,statusCode,parentSpanID\n" +
			"09:00,ab,1,webservice,,get,1768294801000,1768294801000000,900,0.0,\n09:00,ab,2,cart-db,Find,,1768294801000,1768294801000100,700,14.0,1\n",
	}
	nezhaFiles = files{
		"rca_data/2026-01-13/2026-01-13-fault_list.json": `{"09": [{"inject_time": "2026-01-13 09:00:10", "inject_timestamp": "1768266010", "inject_pod": "cart-db-5f-x1", "inject_type": "giveaway"}]}`,
		"construct_data/2026-01-13/trace/08_00_trace.csv": "TraceID,SpanID,ParentID,PodName,OperationName,StartTimeUnixNano,EndTimeUnixNano,Duration\n" +
			"aa,1,root,web-7c-y2,get,1768291200000000000,1768291200000900000,900\n",
		"rca_data/2026-01-13/trace/09_01_trace.csv": "TraceID,SpanID,ParentID,PodName,OperationName,StartTimeUnixNano,EndTimeUnixNano,Duration\n" +
			"ab,1,root,web-7c-y2,get,1768294805000000000,1768294805000900000,900\n" + strings.Repeat("ab,2,1,cart-db-5f-x1,find,1768294830000000000,1768294830000700000,700\n", 2),
		"rca_data/2026-01-13/log/09_01_log.csv": "Timestamp,TimeUnixNano,Node,PodName,Container,TraceID,SpanID,Log\n" +
			`2026-01-13T09:00:20Z,-6795364578871345152,n,web-7c-y2,c,ab,1,"{""log"":""17:00 ERROR full\n""}"` + "\n",
		"rca_data/2026-01-13/metric/cart-db-5f-x1_metric.csv": "Time,TimeStamp,PodName,CpuUsage(m)\nx,1768291260,cart-db-5f-x1,1\nx,1768293000,cart-db-5f-x1,5\nx,1768294815,cart-db-5f-x1,NaN\nx,1768294820,cart-db-5f-x1,9\n",
		"rca_data/2026-01-13/metric/dependency.csv":           "Source,Target\ncart-db,web\nloadgenerator,web\n",
	}
)

func importOne(t *testing.T, format string, f files) imported {
	t.Helper()
	cases, _, err := importAll(t, format, f.write(t), Options{})
	must(t, err)
	if all, _ := json.Marshal(cases[0].Bundle); len(cases) != 1 || strings.Contains(string(all), "giveaway") {
		t.Fatalf("want one case without its label, got %d: %s", len(cases), all)
	}
	return cases[0]
}

func TestPetShop(t *testing.T) {
	c := importOne(t, "petshop", petShopFiles)
	same(t, "series", points(c.Metrics), []string{"a/b::c d latency.p50 100300=3", "site latency.Average 0=1 300=9 100000=1 100300=2"})
	same(t, "windows", []schema.Window{c.Incident, c.Reference}, []schema.Window{{Start: at(0), End: at(300)}, {Start: at(100000), End: at(100300)}})
	same(t, "gap", []any{c.ReferenceGap().Seconds(), c.ReferenceIsFar()}, []any{-99700.0, true})
	same(t, "edges", edgesOf(c.Topology), []string{"site>a/b::c d"})
	same(t, "page", []any{c.Page.Time, c.Page.Node, c.Page.Metric}, []any{at(200), "site", "latency.Average"})
	same(t, "truth", c.truth.RootCauses, []schema.RootCause{{Node: "a/b::c d"}})
}

func TestRCAEval(t *testing.T) {
	c := importOne(t, "rcaeval", rcaEvalFiles)
	same(t, "series", points(c.Metrics), []string{"cart-db mem_used 0=1 2=3", "web latency-90 0=2"})
	same(t, "logs", c.Logs, []schema.Log{{Time: at(1), Node: "web", Level: "warn", Message: "two\nlines"}})
	same(t, "span", []any{c.Traces[1].Name, c.Traces[1].Start, c.Traces[1].DurationUS, c.Traces[1].Status}, []any{"Find", at(1) + 100, int64(700), "error"})
	same(t, "edges", edgesOf(c.Topology), []string{"web>cart-db"})
	same(t, "page", []any{c.Page.Time, c.Page.Node}, []any{at(1), ""})
	same(t, "truth", c.truth.RootCauses, []schema.RootCause{{Node: "cart-db", Kind: "giveaway"}})
}

func TestRCAEvalAsPublished(t *testing.T) {
	const metrics = "time,cart_cpu\n1768294800,1\n1768294802,3\n"
	f := files{
		// The raw export lies beside the metrics, whose last row has no time.
		"RE1/cart_cpu/1/data.csv":        "time,10-0-0-5-9100_node-load1\n1768294800,1\n",
		"RE1/cart_cpu/1/simple_data.csv": metrics + ",9\n",
		// A second table has its own clock.
		"RE1/cart_mem/1/data.csv":                    "time,cart_cpu,time,cart_error\n1768294800,1,1768294802.0,9\n1768294802,4,,\n",
		"RE2/cart_cpu/multi-source-data/metrics.csv": metrics,
		"RE3/cart_f3_1/1/simple_metrics.csv":         metrics,
		"RE3/cart_f3_1/1/root_cause.txt":             "the answer",
		"RE3/cart_f3_1/1/traces.csv":                 "time,traceID,spanID,serviceName,startTime,duration,parentSpanID\n",
		"RE3/cart_f3_1/1/logs.csv":                   "time,timestamp,container_name,message,pod_name\n09:00,1768294801000000000,cart,NA,cart-1\n",
	}
	for _, name := range sortedKeys(f) {
		f[filepath.Dir(name)+"/inject_time.txt"] = "1768294801"
	}
	cases, report, err := importAll(t, "rcaeval", f.write(t), Options{})
	must(t, err)
	same(t, "cases", len(cases), 3)
	same(t, "simple", points(cases[0].Metrics), []string{"cart cpu 0=1 2=3"})
	same(t, "two clocks", points(cases[1].Metrics), []string{"cart cpu 0=1 2=4", "cart error 2=9"})
	same(t, "truth", cases[2].truth.RootCauses, []schema.RootCause{{Node: "cart", Kind: "f3"}})
	same(t, "logs", cases[2].Logs, []schema.Log{{Time: at(1), Node: "cart", Instance: "cart-1", Message: "NA"}})
	says(t, report, "dropped 1: no time", "multi-source-data: a copy", "passed over data.csv, root_cause.txt")
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	const name = "rca_data/2026-01-13/log/09_01_log.csv"
	header, line, _ := strings.Cut(nezhaFiles[name], "\n")
	torn := line[:len(line)-12] + "\n"
	f := maps.Clone(nezhaFiles)
	f[name] = header + "\n" + line + torn + line + line[:30] + "\n" + line
	cases, report, err := importAll(t, "nezha", f.write(t), Options{})
	must(t, err)
	same(t, "lines", len(cases[0].Logs), 3)
	says(t, report, "dropped 2: in a row that is torn or unreadable")

	f[name] = header + "\n" + line + strings.Repeat(torn, 5)
	_, _, err = importAll(t, "nezha", f.write(t), Options{})
	says(t, err, "09_01_log.csv:3: ", "5 of the 6 rows are unreadable")
}

func TestNezha(t *testing.T) {
	c := importOne(t, "nezha", nezhaFiles)
	same(t, "series", points(c.Metrics), []string{"cart-db/cart-db-5f-x1 CpuUsage -3540=1 20=9"})
	same(t, "log", []any{c.Logs[0].Time, c.Logs[0].Level, c.Logs[0].Message}, []any{at(20), "error", "17:00 ERROR full"})
	same(t, "spans", len(c.Traces), 3)
	same(t, "edges", edgesOf(c.Topology), []string{"cart-db>web", "web>cart-db"})
	same(t, "page", []any{c.Page.Time, c.Page.Node}, []any{at(10), ""})
	same(t, "truth", c.truth.RootCauses, []schema.RootCause{{Node: "cart-db", Kind: "giveaway", Instance: "cart-db-5f-x1"}})
}

func TestASetWithoutOneOfItsFiles(t *testing.T) {
	for format, f := range map[string]files{"petshop": petShopFiles, "rcaeval": rcaEvalFiles} {
		for gone := range f {
			rest := files{}
			for name, content := range f {
				if name != gone {
					rest[name] = content
				}
			}
			_, _, err := importAll(t, format, rest.write(t), Options{})
			if name := filepath.Base(gone); name == "logs.csv" || name == "traces.csv" {
				must(t, err)
			} else {
				says(t, err, name)
			}
		}
	}
}
