package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/importer/fit"
)

// Topology fits a topology file to the traces in a file, a folder or the files
// that match a pattern. A rate of 0 leaves the traffic to the traces.
func Topology(ctx context.Context, path, name string, rate float64, memoryMB int) (fit.Result, *Report, error) {
	c := newCollector(ctx, cmp.Or(memoryMB, DefaultMemoryMB))
	c.tracesOnly = true
	if err := c.readTraces(path); err != nil {
		return fit.Result{}, c.report, err
	}
	spans := c.finishSpans()
	if len(spans) == 0 {
		return fit.Result{}, c.report, fmt.Errorf("%s holds no usable spans (want OTLP, Jaeger or Zipkin JSON, or the trace files of Nezha or RCAEval)", path)
	}
	traces := fit.Traces{Spans: spans, Parent: parents(spans), Nodes: c.topology().Nodes, Share: float64(c.spans.cut) / math.MaxUint64}
	result, err := fit.Topology(name, traces, rate)
	c.report.Warnings = append(c.report.Warnings, result.Warnings...)
	return result, c.report, cmp.Or(c.err, err)
}

// readTraces passes over the other files of a folder.
func (c *collector) readTraces(source string) error {
	paths, err := expand("", source, c.report)
	if err != nil {
		return err
	}
	info, err := os.Stat(source)
	named := err == nil && !info.IsDir()
	for _, path := range paths {
		switch stem := strings.ToLower(stemOf(path)); {
		case !named && isText(path):
			c.report.passOver(path, "no traces")
		case !isTable(path):
			if err = c.readJSON(path, stem); errors.Is(err, errUnknownJSON) && !named {
				c.report.warn("left out %v", err)
				continue
			}
		case named || strings.HasSuffix(stem, "trace") || strings.HasSuffix(stem, "traces"):
			err = c.withTable(path, []string{"traceID"}, c.readTraceTable)
		default:
			c.report.passOver(path, "no traces")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) readTraceTable(t *table) error {
	if slices.Contains(t.header, "PodName") {
		return c.readNezhaTraces(t)
	}
	return c.readRCAEvalTraces(t)
}
