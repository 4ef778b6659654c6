package importer

import (
	"fmt"
	"strings"
	"testing"
)

func TestLogsAsPeopleHaveThem(t *testing.T) {
	const line = "ERROR full"
	for name, content := range map[string]string{
		"logcli.jsonl": `{"labels":{"app":"cart"},"line":"ERROR full","timestamp":"2026-01-13T10:01:00.5+01:00"}`,
		"cart.jsonl":   `{"labels":{},"line":"ERROR full","timestamp":"2026-01-13T10:01:00.5+01:00"}`,
		"cart.csv":     "Time,Line\n2026-01-13 09:01:00.500,ERROR full",
		"logcli.txt":   `2026-01-13T10:01:00.5+01:00 {app="cart", note="a \"}\" b"}   ERROR full`,
		"explore.json": `[{"line":"ERROR full","timestamp":"1768294860500000000","date":"x","fields":{"app":"cart"}}]`,
		"explore.csv": "\ufeff\"Date\",\"Time\",\"Line\",\"tsNs\",\"id\",\"app\"\r\n" +
			"2026-01-13T09:01:00.500Z,2026-01-13 17:01:00.500,ERROR full,1768294860500000000,x,cart",
		"explore.txt":     "Common labels: {\"app\":\"cart\"}\nLine limit: 1000\n\n\n1768294860500\t2026-01-13T09:01:00.500Z\tERROR full\n",
		"explore-old.txt": "Common labels: {\"app\":\"cart\"}\n\n\n2026-01-13 09:01:00.500\tERROR full\n",
		"Cart.log":        "2026-01-13T09:01:00.500000000Z ERROR full\r\n",
		"cart-0.log":      "2026-01-13T09:01:00.5Z ERROR full\n",
		"coloured.log":    "\x1b[34m2026-01-13T09:01:00.5Z\x1b[0m {app=\"cart\"} ERROR full  \n \n",
		"all.log":         "[pod/cart-7d9f8b6c5-x2k4q/server] 2026-01-13T09:01:00.5Z ERROR full\n",
	} {
		c, _ := incident(t, "", files{name: content, "m.csv": someMetrics})
		if len(c.Logs) != 1 {
			t.Errorf("%s: got %v", name, c.Logs)
			continue
		}
		l := c.Logs[0]
		same(t, name, []any{l.Time, l.Node, l.Level, l.Message}, []any{at(60.5), "cart", "error", line})
	}
}

func TestAStackTraceStaysWithItsLine(t *testing.T) {
	const stamp = "2026-01-13T09:01:00Z "
	c, _ := incident(t, "files: [{path: out.log, node: cart}]", files{
		"out.log": stamp + "ERROR boom\n" + stamp + "\tat a.B(C.java:1)\nno time\n" + stamp + "INFO next\n",
	})
	same(t, "lines", []string{c.Logs[0].Message, c.Logs[1].Message}, []string{"ERROR boom\n\tat a.B(C.java:1)\nno time", "INFO next"})

	python := []string{"Traceback (most recent call last):", `  File "a.py", line 1`, "ValueError: bad"}
	c, _ = incident(t, "files: [{path: out.log, node: cart}]", files{
		"out.log": stamp + strings.Join(python, "\n"+stamp) + "\n" + stamp + "INFO next\n",
	})
	same(t, "a traceback", []string{c.Logs[0].Message, c.Logs[1].Message}, []string{strings.Join(python, "\n"), "INFO next"})
}

func TestLogLinesEndInAnyWay(t *testing.T) {
	const log = "2026-01-13T09:01:00Z ERROR boom\n\tat a.B(C.java:1)\n2026-01-13T09:01:01Z INFO next\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		c, _ := incident(t, "", files{"cart.log": strings.ReplaceAll(log, "\n", end)})
		var messages []string
		for _, l := range c.Logs {
			messages = append(messages, l.Message)
		}
		same(t, fmt.Sprintf("%q", end), messages, []string{"ERROR boom\n\tat a.B(C.java:1)", "INFO next"})
	}
}

func TestLogsThatSayTooLittleAreWarnedOf(t *testing.T) {
	_, report := incident(t, "", files{
		"cart.log":    "the end of a line\n2026-01-13T09:01:00Z one\n2026-01-13T09:01:01Z two\n2026-01-13T09:01:02Z WARN three\n",
		"explore.txt": "Line limit: \"1000 reached, received logs cover 3% of your range\"\n\n1768294860500\tERROR full\n",
	})
	says(t, report.Warnings, "2 of 3 log lines have no level", "explore.txt was cut at Grafana's line limit", "explore.txt has no row with a node")
	says(t, report, "dropped 1: above the first line")
}

func TestALineKeepsItsAttributesAndStream(t *testing.T) {
	c, _ := incident(t, "", files{
		"otlp.json": `{"resourceLogs": [{"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "cart"}}]},
			"scopeLogs": [{"logRecords": [{"timeUnixNano": "1768294860000000000", "body": {"stringValue": "query failed"},
			"attributes": [{"key": "err", "value": {"stringValue": "refused"}}, {"key": "password", "value": {"stringValue": "x"}}]}]}]}]}`,
		"loki.json": `{"stream": {"service_name": "cart", "namespace": "shop"}, "values": [["1768294861000000000", "slow",
			{"structuredMetadata": {"trace_id": "ab", "detected_level": "warn", "pod": "cart-1"}}]]}`,
	})
	got := fmt.Sprint(c.Logs[0].Attributes, c.Logs[0].Stream, c.Logs[1].Attributes, c.Logs[1].Stream)
	same(t, "labels", got, `{"err":"refused"} {"service_name":"cart"} {"detected_level":"warn","pod":"cart-1"} {"namespace":"shop","service_name":"cart"}`)
	same(t, "from the metadata", []string{c.Logs[1].Level, c.Logs[1].Instance, c.Logs[1].TraceID[30:]}, []string{"warn", "cart-1", "ab"})
}
