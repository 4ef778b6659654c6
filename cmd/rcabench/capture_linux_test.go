package main

import (
	"bufio"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// A madeUpStack answers as Prometheus, Loki and Jaeger would for one hour of a system. At
// size 1, which is a usual capture, it has 2,000 series scraped every 15 seconds, 100,000
// log lines and 50,000 spans.
type madeUpStack struct{ size int }

const stackStart, stackSeconds = 1768294800, 3600

func (s madeUpStack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := bufio.NewWriter(w)
	defer out.Flush()
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
		return n
	}
	switch r.URL.Path {
	case "/api/v1/label/__name__/values":
		fmt.Fprint(out, `{"status":"success","data":["memory_bytes","requests_total","wait_seconds_bucket","sent_bytes_total"]}`)
	case "/api/v1/metadata":
		fmt.Fprint(out, `{"status":"success","data":{}}`)
	case "/api/v1/query":
		s.samples(out, r)
	case "/loki/api/v1/query_range":
		fmt.Fprint(out, `{"status":"success","data":{"resultType":"streams","result":[`)
		each(out, 100_000*s.size, number("start"), number("end"), number("limit"), func(i int, nanos int64) {
			fmt.Fprintf(out, `{"stream":{"service_name":"s%d","namespace":"shop","pod":"s%[1]d-0"},"values":[["%d",`+
				`"level=info msg=\"request served\" path=/items/%d user=u%[3]d@example.com from=10.0.%[1]d.7 took=12ms"]]}`, i%50, nanos, i)
		})
		fmt.Fprint(out, "]}}")
	case "/api/services":
		fmt.Fprint(out, `{"data":["s0"]}`)
	case "/api/dependencies":
		fmt.Fprint(out, `{"data":[]}`)
	case "/api/traces":
		fmt.Fprint(out, `{"data":[`)
		each(out, 5000*s.size, number("start")*1000, (number("end")+1)*1000, number("limit"), func(i int, nanos int64) {
			var spans, processes []string
			for j := range 10 {
				spans = append(spans, fmt.Sprintf(`{"traceID":"%x","spanID":"%x","parentSpanID":"%x","operationName":"GET /items","startTime":%d,`+
					`"duration":900,"processID":"p%[3]d","tags":[{"key":"url.path","value":"/items/%[1]d"},{"key":"http.status_code","value":200}]}`,
					i+1, j+1, j, nanos/1000))
				processes = append(processes, fmt.Sprintf(`"p%d":{"serviceName":"s%[1]d"}`, j))
			}
			fmt.Fprintf(out, `{"traceID":"%x","spans":[%s],"processes":{%s}}`, i+1, strings.Join(spans, ","), strings.Join(processes, ","))
		})
		fmt.Fprint(out, "]}")
	}
}

// each writes, between commas, up to limit of n rows that are spread evenly over the hour.
func each(out *bufio.Writer, n int, from, to, limit int64, row func(i int, nanos int64)) {
	step := int64(stackSeconds * 1e9 / n)
	first := max(0, (from-stackStart*1e9+step-1)/step)
	for i := first; i < int64(n) && i < first+limit && stackStart*1e9+i*step < to; i++ {
		if i > first {
			out.WriteString(",")
		}
		row(int(i), stackStart*1e9+i*step)
	}
}

func (s madeUpStack) samples(out *bufio.Writer, r *http.Request) {
	var name string
	var milliseconds int64
	_, _ = fmt.Sscanf(r.FormValue("query"), "{__name__=%q}[%dms]", &name, &milliseconds)
	seconds, _ := strconv.ParseFloat(r.FormValue("time"), 64)
	end := int64(math.Round(seconds*1000)) + 1
	fmt.Fprint(out, `{"status":"success","data":{"resultType":"matrix","result":[`)
	each(out, 500*s.size, 0, math.MaxInt64, math.MaxInt32, func(i int, _ int64) {
		fmt.Fprintf(out, `{"metric":{"__name__":%q,"service":"s%d","pod":"s%[2]d-%d","namespace":"shop","job":"pods","le":"%d"},"values":[`,
			name, i%50, i/500, i/50%10)
		each(out, stackSeconds/15, (end-milliseconds)*1e6, end*1e6, stackSeconds, func(j int, nanos int64) {
			fmt.Fprintf(out, `[%d,"%g"]`, nanos/1e9, float64((j+1)*(i+7))+math.Sin(float64(i*j)))
		})
		out.WriteString("]}")
	})
	fmt.Fprint(out, "]}}")
}

// BenchmarkCapture reports the peak memory of the command, whose limit is 500 MB.
func BenchmarkCapture(b *testing.B) {
	for _, run := range []struct {
		name  string
		size  int
		flags []string
	}{{"usual", 1, nil}, {"tenfold", 10, nil}, {"tenfold-redacted", 10, []string{"--redact"}}} {
		b.Run(run.name, func(b *testing.B) {
			server := httptest.NewServer(madeUpStack{run.size})
			defer server.Close()
			const start, middle, end = stackStart * 1e6, (stackStart + stackSeconds/2) * 1e6, (stackStart + stackSeconds) * 1e6
			c := schema.Case{
				Reference: schema.Window{Start: start, End: middle}, Incident: schema.Window{Start: middle, End: end},
				Page: schema.Alert{Time: end, Node: "s0"},
			}
			file := writeIncident(b, c, fmt.Sprintf("root_cause: s1\nsources: {prometheus: %q, loki: %[1]q, jaeger: %[1]q}\n", server.URL))
			for b.Loop() {
				cmd := exec.Command("rcabench", append([]string{"capture", file, "--output", b.TempDir()}, run.flags...)...)
				out, err := cmd.Output()
				if err != nil {
					b.Fatal(err)
				}
				b.Log(string(out))
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}
