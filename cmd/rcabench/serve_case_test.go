package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/replay"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/schema"
)

func TestServeCaseServesItDegradedUntilStopped(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	if err := writeSamples(dir, 1, schema.Condition{}); err != nil {
		t.Fatal(err)
	}
	data, err := dataset.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	// Each of a sample's six nodes has 40 scrapes.
	for c, whole := range map[schema.Condition]bool{{}: true, {MissingRatio: 0.5}: false} {
		ctx, stop := context.WithCancel(t.Context())
		printed, stdout := io.Pipe()
		done := make(chan error)
		go func() {
			err := serveCase(ctx, dir, data.Cases[0].ID, replay.Loopback, c, stack.Default(), stdout, io.Discard)
			stdout.Close()
			done <- err
		}()
		var address string
		for lines := bufio.NewScanner(printed); address == "" && lines.Scan(); {
			if url, last := strings.CutPrefix(lines.Text(), "ALERTMANAGER_URL="); last {
				address = url
			}
		}
		response, err := http.PostForm(address+"/api/v1/query", map[string][]string{"query": {"sum(count_over_time(http_server_request_rate[1h]))"}})
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), `"value":[`) || strings.Contains(string(body), `"240"`) != whole {
			t.Errorf("%+v: got %s", c, body)
		}
		if stop(); <-done != nil {
			t.Error("stopping is no error")
		}
	}
}
