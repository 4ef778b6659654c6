package eval

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// conclude prints the comparison and writes the folder's report.
func (o Options) conclude(dir string) (*schema.Results, error) {
	h, err := results.ReadHeader(dir)
	if err != nil {
		return nil, err
	}
	if h.Shard.Count > 1 {
		fmt.Fprintf(o.log(), "Shard %s is in %s. Give all the shards to rcabench report --input.\n", h.Shard, text.Line(dir))
		return nil, nil
	}
	r, err := Load(dir)
	if err != nil {
		return nil, err
	}
	terms := o.reportTerms(r)
	err = report.Write(o.summary(), r, terms)
	if errors.Is(err, metrics.ErrNoTruth) {
		fmt.Fprintf(o.log(), "The answers are in %s. They are not scored, since the dataset has no truth.\n", text.Line(dir))
		return r, nil
	}
	if err != nil {
		return r, err
	}
	terms.Format = "markdown"
	path := filepath.Join(dir, results.ReportFile)
	if err := results.WriteFile(path, func(w io.Writer) error { return report.Write(w, r, terms) }); err != nil {
		return r, err
	}
	fmt.Fprintf(o.log(), "Wrote %s\n", text.Line(path))
	return r, nil
}

// reportTerms leaves out a baseline that is refused. The check says why, which must
// not cost the report.
func (o Options) reportTerms(r *schema.Results) report.Options {
	if o.Gate == nil {
		return report.Options{}
	}
	against := report.Options{Baseline: o.Gate.Baseline, Gate: *o.Gate, Metrics: o.Gate.Metrics}
	if _, err := report.ChangedCases(r, against); err != nil {
		return report.Options{}
	}
	return against
}
