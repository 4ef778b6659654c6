package importer

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/prometheus/otlptranslator"

	"github.com/rcabench/rcabench/schema"
)

type otlpData struct {
	Points      []otlpPoint `json:"dataPoints"`
	Temporality scalar      `json:"aggregationTemporality"`
	Monotonic   bool        `json:"isMonotonic"`
}

type otlpPoint struct {
	Attributes otlpAttributes `json:"attributes"`
	Start      integer        `json:"startTimeUnixNano"`
	Time       integer        `json:"timeUnixNano"`
	Flags      integer        `json:"flags"`
	Double     scalar         `json:"asDouble"`
	Int        scalar         `json:"asInt"`
	Count      scalar         `json:"count"`
	Sum        scalar         `json:"sum"`
	Buckets    []integer      `json:"bucketCounts"`
	Bounds     []scalar       `json:"explicitBounds"`
	Quantiles  []struct {
		Quantile scalar `json:"quantile"`
		Value    scalar `json:"value"`
	} `json:"quantileValues"`
}

// otlpMetric spreads a metric over series as Prometheus does, so that totals and
// histograms of both formats become rates and quantiles in one place.
func (w *walker) otlpMetric(resource map[string]string) error {
	var in struct {
		Name        string   `json:"name"`
		Unit        string   `json:"unit"`
		Gauge       otlpData `json:"gauge"`
		Sum         otlpData `json:"sum"`
		Histogram   otlpData `json:"histogram"`
		Exponential otlpData `json:"exponentialHistogram"`
		Summary     otlpData `json:"summary"`
	}
	if err := w.decode(&in); err != nil {
		return err
	}
	resource = union(resource, map[string]string{"otel.scope.name": w.scope})
	head := schema.Series{Name: cmp.Or(in.Name, w.metric), Unit: in.Unit}
	types := map[*otlpData]otlptranslator.MetricType{&in.Gauge: otlptranslator.MetricTypeGauge}
	if in.Sum.Monotonic {
		types[&in.Sum] = otlptranslator.MetricTypeMonotonicCounter
	}
	for _, data := range []*otlpData{&in.Gauge, &in.Sum, &in.Histogram, &in.Exponential, &in.Summary} {
		if len(data.Points) == 0 {
			continue
		}
		temporality := otlpEnum(data.Temporality, "AGGREGATION_TEMPORALITY_", []string{"delta", "cumulative"})
		o := otlpSample{collector: w.collector, delta: temporality == "delta"}
		o.like = series{origin: fromOTLP, exportedName: prometheusName(head, types[data])}
		for _, o.otlpPoint = range data.Points {
			head.Labels = o.Attributes.labels()
			o.like.context = w.place(&head, resource)
			o.like.Series = head
			switch {
			case o.Flags&noRecordedValue != 0:
				w.report.drop(schema.Metrics, 1, "no value")
			case data == &in.Gauge || data == &in.Sum:
				o.add(o.like, cmp.Or(o.Double, o.Int), data.Monotonic)
			default:
				o.addDistribution()
			}
		}
	}
	return nil
}

// noRecordedValue flags a point that marks a gap, whatever zeros it holds.
const noRecordedValue = 1

// prometheusName is the name that Prometheus gives to a metric that it receives as OTLP.
func prometheusName(head schema.Series, kind otlptranslator.MetricType) string {
	metric := otlptranslator.Metric{Name: head.Name, Unit: head.Unit, Type: kind}
	namer := otlptranslator.MetricNamer{WithMetricSuffixes: true}
	name, err := namer.Build(metric)
	if err != nil {
		return plainName(head.Name)
	}
	return name
}

// An otlpSample is a point with what its metric says of it.
type otlpSample struct {
	*collector
	otlpPoint
	like  series
	delta bool
}

func (o otlpSample) add(s series, text scalar, total bool) {
	value, err := text.float()
	if err != nil {
		o.report.drop(schema.Metrics, 1, "no value")
		return
	}
	at := schema.Time(o.Time / 1000)
	switch {
	case total && !o.delta:
		s.counting = asTotal
	case total && o.Start > 0 && o.Time > o.Start:
		increments := s
		increments.counting, increments.audience = asIncrements, forReplay
		o.addPoint(o.seriesLike(increments), at, value)
		s.Series, s.audience = rateOf(s.Series), forAgents
		value /= float64(o.Time-o.Start) / 1e9
	}
	o.addPoint(o.seriesLike(s), at, value)
}

func (o otlpSample) addDistribution() {
	unit := o.like.Unit
	part := func(suffix, unit, key string, value scalar) series {
		s := o.like
		s.Name, s.exportedName, s.Unit = s.Name+suffix, s.exportedName+suffix, unit
		s.Labels = maps.Clone(s.Labels)
		s.Labels[key] = string(value) // An empty label is none.
		return s
	}
	o.add(part("_count", "", "", ""), cmp.Or(o.Count, "0"), true)
	if o.Sum != "" {
		o.add(part("_sum", unit, "", ""), o.Sum, true)
	}
	var below integer
	for i, count := range o.Buckets {
		bound := scalar("+Inf")
		if below += count; i < len(o.Bounds) {
			bound = o.Bounds[i]
		}
		o.add(part("_bucket", unit, "le", bound), scalar(strconv.FormatInt(int64(below), 10)), true)
	}
	for _, q := range o.Quantiles {
		o.add(part("", unit, "quantile", cmp.Or(q.Quantile, "0")), cmp.Or(q.Value, "0"), false)
	}
}
