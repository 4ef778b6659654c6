package capture

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// nine is 2026-01-13 09:00:00 UTC, where the minute that the tests pull starts.
const nine = 1768294800

var minute = schema.Window{Start: nine * 1e6, End: (nine+60)*1e6 - 1}

// A recorder is a sink and a display.
type recorder struct {
	replies  strings.Builder
	said     []string
	progress int
}

func (r *recorder) Read(reply io.Reader) error {
	_, err := io.Copy(&r.replies, reply)
	return err
}
func (r *recorder) Describe(metric, kind, _ string) { r.said = append(r.said, metric+" is a "+kind) }
func (r *recorder) Warn(message string)             { r.said = append(r.said, message) }
func (r *recorder) Say(line string)                 { r.said = append(r.said, line) }
func (r *recorder) Add(_, n int)                    { r.progress += n }
func (r *recorder) Close()                          {}

func pull(t *testing.T, name string, handler http.HandlerFunc) (*recorder, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s is no read", r.Method, r.URL)
		}
		handler(w, r)
	}))
	defer server.Close()
	r := &recorder{}
	_, err := Pull(t.Context(), name, Source{URL: server.URL, Tenant: "shop"}, Job{
		Windows: []schema.Window{minute}, Changes: minute, MaxReply: 1 << 20,
		Sink: r, Show: func(string, int) Display { return r },
	})
	return r, err
}

func number(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
	return n
}

// wantEachOnce checks that the replies hold "row-0" to "row-(n-1)".
func wantEachOnce(t *testing.T, r *recorder, err error, n int) {
	t.Helper()
	rows := regexp.MustCompile(`row-\d+`).FindAllString(r.replies.String(), -1)
	slices.Sort(rows)
	if all, distinct := len(rows), len(slices.Compact(rows)); err != nil || all != n || distinct != n || r.progress != progressSteps {
		t.Errorf("got %d rows, %d distinct, progress %d and %v; want %d", all, distinct, r.progress, err, n)
	}
}

// rowsIn lists up to limit of n rows, which are spread over the minute in groups of one time.
func rowsIn(n, group int, from, to, limit int64, row func(i int, nanos int64) string) string {
	var rows []string
	for i := range n {
		nanos := nine*1e9 + int64(i/group*group)*60e9/int64(n)
		if from <= nanos && nanos < to && int64(len(rows)) < limit {
			rows = append(rows, row(i, nanos))
		}
	}
	return strings.Join(rows, ",")
}

func loki(n, group int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if number(r, "limit") > 100 {
			http.Error(w, "max entries limit per query exceeded", http.StatusBadRequest)
			return
		}
		lines := rowsIn(n, group, number(r, "start"), number(r, "end"), number(r, "limit"), func(i int, nanos int64) string {
			return fmt.Sprintf(`["%d", "row-%d"]`, nanos, i)
		})
		fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "streams", "result": [{"stream": {}, "values": [%s]}]}}`, lines)
	}
}

func TestLokiIsPagedWithinItsLimit(t *testing.T) {
	r, err := pull(t, "loki", loki(1000, 7))
	wantEachOnce(t, r, err, 1000)
	_, err = pull(t, "loki", loki(1000, 200))
	wantError(t, err, "lines or more have the time 2026-01-13T09:00:00Z")
}

func TestPrometheusIsAskedForLessWhenItRefuses(t *testing.T) {
	r, err := pull(t, "prometheus", func(w http.ResponseWriter, r *http.Request) {
		var milliseconds int64
		_, _ = fmt.Sscanf(r.FormValue("query"), `{__name__="hits"}[%dms]`, &milliseconds)
		end, _ := strconv.ParseInt(strings.Replace(r.FormValue("time"), ".", "", 1), 10, 64)
		switch {
		case r.URL.Path == "/api/v1/metadata":
			fmt.Fprint(w, `{"status": "success", "data": {"hits": [{"type": "counter"}]}}`)
		case r.URL.Path != "/api/v1/query":
			fmt.Fprint(w, `{"status": "success", "data": ["hits"]}`)
		case milliseconds > 9000:
			http.Error(w, "query processing would load too many samples", http.StatusUnprocessableEntity)
		default:
			samples := rowsIn(120, 1, (end-milliseconds+1)*1e6, (end+1)*1e6, 120, func(i int, _ int64) string {
				return fmt.Sprintf(`"row-%d"`, i)
			})
			fmt.Fprintf(w, `{"status": "success", "data": {"result": [%s]}}`, samples)
		}
	})
	wantEachOnce(t, r, err, 120)
	if !slices.Equal(r.said, []string{"hits is a counter"}) {
		t.Errorf("said %q", r.said)
	}
}

func TestFullSearchesAreSplit(t *testing.T) {
	r, err := pull(t, "jaeger", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/services" {
			fmt.Fprint(w, `{"data": ["cart", "web"]}`) // Each trace passes both.
			return
		}
		traces := rowsIn(900, 3, number(r, "start")*1e3, (number(r, "end")+1)*1e3, number(r, "limit"), func(i int, _ int64) string {
			return fmt.Sprintf(`{"traceID": "row-%d"}`, i)
		})
		fmt.Fprintf(w, `{"data": [%s]}`, traces)
	})
	wantEachOnce(t, r, err, 900)

	r, err = pull(t, "tempo", func(w http.ResponseWriter, r *http.Request) {
		if id, ok := strings.CutPrefix(r.URL.Path, "/api/traces/"); ok {
			fmt.Fprintf(w, `"row-%s"`, id)
			return
		}
		// All are in one second, which cannot be split.
		traces := rowsIn(1100, 1100, number(r, "start")*1e9, number(r, "end")*1e9, number(r, "limit"), func(i int, _ int64) string {
			return fmt.Sprintf(`{"traceID": "%d"}`, i)
		})
		fmt.Fprintf(w, `{"traces": [%s]}`, traces)
	})
	wantEachOnce(t, r, err, 1100)

	r, err = pull(t, "grafana", func(w http.ResponseWriter, r *http.Request) {
		notes := rowsIn(250, 1, number(r, "from")*1e6, (number(r, "to")+1)*1e6, number(r, "limit"), func(i int, _ int64) string {
			return fmt.Sprintf(`{"text": "row-%d"}`, i)
		})
		fmt.Fprintf(w, `[%s]`, notes)
	})
	wantEachOnce(t, r, err, 250)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestAPartIsNeverTakenForTheWhole(t *testing.T) {
	for _, c := range []struct {
		source string
		status int
		body   string
		want   string
	}{
		{"prometheus", 200, `{"status": "success", "data": [], "warnings": ["store down"]}`, `may be incomplete: "store down"`},
		{"prometheus", 200, `{"status": "success", "data": [], "isPartial": true}`, "is incomplete"},
		{"prometheus", 200, `{"status": "success", "data": ["a"`, "cut short"},
		{"prometheus", 200, `<html>Log in`, "is not JSON"},
		{"loki", 200, `{"status": "success", "data": {"resultType": "matrix"}}`, "gives no lines"},
		{"loki", 400, "the query hit the limit", "even for 1ms"},
		{"jaeger", 200, `{"data": [], "errors": [{"msg": "shard failed"}]}`, "shard failed"},
		{"tempo", 206, `{}`, "only a part"},
		{"alertmanager", 200, strings.Repeat(" ", 2<<20), "larger than the 1 MiB"},
		{"grafana", 302, "", "which is not followed"},
	} {
		r, err := pull(t, c.source, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/login")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		wantError(t, err, c.want)
		if r.replies.Len() > 0 {
			t.Errorf("%s: the sink got %.80q", c.want, &r.replies)
		}
	}
}

func TestItBacksOffAndLogsIn(t *testing.T) {
	t.Setenv("ALERTMANAGER_TOKEN", "hunter2")
	var headers []string
	r, err := pull(t, "alertmanager", func(w http.ResponseWriter, r *http.Request) {
		headers = append(headers, r.Header.Get("Authorization")+" for "+r.Header.Get("X-Scope-OrgID"))
		if len(headers) < 3 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, `[{"name": "row-0"}]`)
	})
	wantEachOnce(t, r, err, 1)
	if len(headers) != 3 || headers[2] != "Bearer hunter2 for shop" || r.said[0] != "alertmanager: Too Many Requests; trying again in 0s" {
		t.Errorf("sent %q, and said %q", headers, r.said)
	}

	_, err = pull(t, "alertmanager", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	})
	wantError(t, err, "bad Bearer [secret] (set ALERTMANAGER_TOKEN")
}

func TestMistakesInASource(t *testing.T) {
	t.Setenv("LOKI_URL", "")
	wantError(t, Check("lokki", Source{}), `unknown source "lokki"`)
	wantError(t, Check("loki", Source{}), "LOKI_URL is not set")
	wantError(t, Check("loki", Source{URL: "localhost:3100"}), "does not start with http://")
	wantError(t, Check("loki", Source{URL: "http://me:pw@localhost"}), "set LOKI_USERNAME and LOKI_PASSWORD")
	wantError(t, Check("loki", Source{Context: "prod"}), "takes only the keys url")
	wantError(t, Check(Kubernetes, Source{Namespaces: []string{"shop"}}), "has no context")
}
