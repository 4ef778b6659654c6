package importer

import (
	"cmp"
	"fmt"
	"math"

	"github.com/rcabench/rcabench/schema"
)

// prometheusSeries reads one series of a range or an instant query, of Prometheus
// or of Loki.
func (w *walker) prometheusSeries(r record) error {
	var (
		labels     map[string]scalar
		samples    [][2]scalar
		sample     *[2]scalar
		histograms []scalar
	)
	if err := r.decode(map[string]any{"metric": &labels, "values": &samples, "value": &sample, "histograms": &histograms}); err != nil {
		return err
	}
	if sample != nil {
		samples = append(samples, *sample)
	}
	w.report.drop(schema.Metrics, len(histograms), "a native histogram (query its histogram_quantile)")
	head := schema.Series{Name: cmp.Or(string(labels["__name__"]), w.metric), Labels: labelsOf(labels)}
	delete(head.Labels, "__name__")
	like := series{context: w.place(&head, nil)}
	like.Series = head
	// A series keeps its name only if no function, such as rate, was applied to it.
	if labels["__name__"] != "" {
		like.origin, like.counting = fromPrometheus, asNamed
	}
	if head.Name == alertsSeries || head.Name == alertsSeries+"_FOR_STATE" {
		like.audience, like.counting = forReplay, asLevels
	}
	s := w.seriesLike(like)
	for _, sample := range samples {
		seconds, err1 := sample[0].float()
		value, err2 := sample[1].float()
		if err := cmp.Or(err1, err2); err != nil {
			return fmt.Errorf("series %s: %w", head.Name, err)
		}
		w.addPoint(s, schema.Time(math.Round(min(max(seconds, 0), 1e12)*1e6)), value)
	}
	return nil
}
