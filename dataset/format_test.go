package dataset

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func pairs(key, value string) schema.Pairs { return schema.PairsOf(map[string]string{key: value}) }

// sampleOfFormat2 has something in all that format 2 added.
func sampleOfFormat2(i int) (*schema.Bundle, *schema.Truth) {
	b, truth := testenv.Sample(i)
	start := b.Reference.Start
	b.Format = 2
	b.History = schema.Window{Start: start - 3600e6, End: start - 1}
	b.Topology.Nodes[0].Team = "basket"
	for i := range b.Metrics {
		b.Metrics[i].Meaning = schema.Meaning{
			Measure: schema.MeasureOutcomes, Statistic: schema.Rate, Worse: schema.Lower,
		}
	}
	b.Logs[0].Attributes = pairs("tenant", "<acme>")
	b.Logs[0].Stream = pairs("namespace", "shop")
	b.Exported = []schema.Series{{Name: "hits_total", Times: []schema.Time{start}, Values: []float64{7}}}
	b.Alerts[0].Labels = pairs("route", "/pay")
	b.Events[0].ID, b.Events[0].End = "chg-1", b.Events[0].Time+60e6
	b.Events[0].Details = pairs("diff", "-a\n+b")
	b.Events = append(b.Events, schema.Event{Time: b.Page.Time, Kind: "flag", ID: "chg-2"})
	b.Objects = []schema.Object{
		{Time: start, End: start + 9, Node: "cart", Kind: "Pod", Name: "cart-0", Fields: pairs("ready", "no")},
		{Time: start + 9, Kind: "Pod", Name: "cart-0", Manifest: `{"kind": "Pod"}`},
	}
	truth.RootCauses[0].Change = "chg-1"
	truth.Rivals = []schema.Rival{{Node: "cart", Change: "chg-2", Sort: "later", RuledOutBy: "onset"}}
	truth.Hops = []schema.HopEvidence{
		{From: truth.Chain[0].From, To: truth.Chain[0].To, Evidence: truth.Evidence[0]},
	}
	return b, truth
}

func TestFormat2JoinsADatasetOfFormat1(t *testing.T) {
	dir, old := writeSamples(t, 1)
	version := func() int {
		m, err := readManifest(dir)
		must(t, err)
		return m.FormatVersion
	}
	before := version()
	w, err := Append(dir, Info{Source: "test"})
	must(t, err)
	e, err := w.Add(sampleOfFormat2(1))
	must(t, errors.Join(err, w.Commit()))
	if before != 1 || version() != 2 {
		t.Errorf("the format went from %d to %d", before, version())
	}

	d, err := Open(dir)
	must(t, err)
	_, _, err = d.CheckCase(old[0])
	must(t, errors.Join(append(d.CheckFiles(), err)...))
	b, truth, err := d.CheckCase(e)
	must(t, err)
	wantBundle, wantTruth := sampleOfFormat2(1)
	if !reflect.DeepEqual(b, wantBundle) || !reflect.DeepEqual(truth, wantTruth) {
		t.Error("the case changed")
	}
}

// The released version wrote these files.
func TestFormat1IsWrittenAsItWas(t *testing.T) {
	const released = "../cmd/rcabench/testdata/formats/1/dataset"
	d, err := Open(released)
	must(t, err)
	for _, e := range d.Cases {
		b, _, err := d.CheckCase(e)
		must(t, err)
		for i, s := range b.Metrics {
			if s.Meaning.Measure == "" {
				t.Fatalf("%s has no meaning", s.Name)
			}
			b.Metrics[i].Meaning.Measure = "anything"
		}
		again, id := writeOne(t, b)
		if id != e.ID {
			t.Fatalf("%s became %s", e.ID, id)
		}
		got := contents(t, filepath.Join(again.dir, casesDir, id))
		if !reflect.DeepEqual(got, contents(t, filepath.Join(released, casesDir, id))) {
			t.Errorf("the files of %s differ", id)
		}
	}
}

func TestDigestCoversEveryColumn(t *testing.T) {
	b, _ := sampleOfFormat2(0)
	seen := map[string]bool{Digest(b): true}
	for _, table := range schema.Tables(2) {
		for _, c := range table.Columns {
			b, _ := sampleOfFormat2(0)
			field := c.Field(&b.Telemetry, 0)
			if kindOf(field) == textKind {
				must(t, newTextSetter().set(field, `{"changed":"yes"}`))
			} else {
				*integerOf(field)++
			}
			if seen[Digest(b)] {
				t.Errorf("the digest ignores %s of %s", c.Name, table.Signal)
			}
			seen[Digest(b)] = true
		}
	}
}

func TestBadCasesAreRefused(t *testing.T) {
	type both struct {
		*schema.Bundle
		*schema.Truth
	}
	refuses := func(sample func(int) (*schema.Bundle, *schema.Truth), want string, spoil func(both)) {
		w, err := Create(t.TempDir(), Info{})
		must(t, err)
		b, truth := sample(0)
		spoil(both{b, truth})
		_, err = w.Add(b, truth)
		says(t, err, want)
	}
	for want, spoil := range map[string]func(both){
		"the attributes column of logs": func(c both) { c.Logs[3].Attributes = pairs("a", "b") },
		"the labels column of alerts":   func(c both) { c.Alerts[0].Labels = pairs("a", "b") },
		"the id column of events":       func(c both) { c.Events[0].ID = "chg-1" },
		"the table objects":             func(c both) { c.Objects = []schema.Object{{Time: 1}} },
		"an event of no node":           func(c both) { c.Events[0].Node = "" },
		"a history":                     func(c both) { c.History = schema.Window{Start: 1, End: 2} },
		"the team":                      func(c both) { c.Topology.Nodes[0].Team = "a" },
		"the zone, version or lifetime": func(c both) { c.Topology.Nodes[0].Instances[0].End = 1 },
		"a truth's family":              func(c both) { c.Family = "outside" },
	} {
		refuses(testenv.Sample, "format 1 cannot hold "+want, spoil)
	}
	for want, spoil := range map[string]func(both){
		"has format 3":                     func(c both) { c.Format = 3 },
		"after a window starts":            func(c both) { c.History.End = c.Page.Time },
		`is worse when "up"`:               func(c both) { c.Metrics[0].Meaning.Worse = "up" },
		`two changes have the id "chg-1"`:  func(c both) { c.Events[1].ID = "chg-1" },
		"ends before it starts":            func(c both) { c.Events[0].End = 1 },
		"Pod/cart-0 has two states":        func(c both) { c.Objects[0].End = 0 },
		"is not JSON":                      func(c both) { c.Objects[1].Manifest = "kind: Pod" },
		`an object names "ghost"`:          func(c both) { c.Objects[0].Node = "ghost" },
		`a root cause names the change "x`: func(c both) { c.RootCauses[0].Change = "x" },
		`a rival names the change "x"`:     func(c both) { c.Rivals[0].Change = "x" },
		"both a rival and an accepted":     func(c both) { c.Rivals[0].Change = "chg-1" },
		"the test that rules it out":       func(c both) { c.Rivals[0].RuledOutBy = "" },
		"no edge of the chain":             func(c both) { c.Hops[0].To = "cart" },
		`a root cause names "ghost"`: func(c both) {
			c.AlsoAccepted = [][]schema.RootCause{{{Node: "ghost"}}}
		},
	} {
		refuses(sampleOfFormat2, want, spoil)
	}
}

func TestPointsKeepEveryBit(t *testing.T) {
	b, _ := sampleOfFormat2(0)
	copy(b.Metrics[0].Values, []float64{0, math.Copysign(0, -1), 5e-324, math.MaxFloat64})
	d, _ := writeOne(t, b)
	_, _, err := d.CheckCase(d.Cases[0])
	must(t, err)
}

// manySeries has the series of a production case, with values of three or four digits.
func manySeries(format, n int) *schema.Bundle {
	b, _ := testenv.Sample(0)
	b.Format, b.Metrics = format, make([]schema.Series, n)
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range b.Metrics {
		s := &b.Metrics[i]
		s.Node, s.Name, s.Instance = "cart", fmt.Sprintf("m%02d", i/100), fmt.Sprintf("cart-%02d", i%100)
		level := 3000 * rng.Float64()
		for point := range 135 {
			s.Times = append(s.Times, b.Reference.Start+schema.Time(point)*15e6)
			s.Values = append(s.Values, math.Round(level*(1+rng.NormFloat64()/20))/1e4)
		}
	}
	return b
}

func TestAPointTakesUnderTwoBytes(t *testing.T) {
	// There are more points than one row group holds.
	b := manySeries(2, 4000)
	d, id := writeOne(t, b)
	_, _, err := d.CheckCase(d.Cases[0])
	must(t, err)
	info, err := os.Stat(filepath.Join(d.dir, casePath(id, "metrics.parquet")))
	must(t, err)
	if info.Size() > 2*4000*135 {
		t.Errorf("the file has %d bytes", info.Size())
	}
}

func TestPandasOpensFormat2(t *testing.T) {
	b, _ := sampleOfFormat2(0)
	b.Metrics[0].Values[1] = 0.25
	out := pandas(t, b, `m, l, e, o = map(read, ("metrics", "logs", "events", "objects"))
print(m.time[1], m.measure[1], m.value[1], l.attributes[1], e.id[0], e.end[0], o.end[1], o.fields[0])`)
	says(t, out, `2026-01-05 09:00:15+00:00 outcomes 0.25 {} chg-1 2026-01-05 09:06:30+00:00 NaT {"ready":"no"}`)
}

// The lengths of ids are stored in blocks of 128, and those in parts of 32.
func TestIDsComeBackAtEveryEdgeOfABlock(t *testing.T) {
	table := schema.Tables(2)[1]
	for _, n := range []int{1, 2, 32, 33, 34, 128, 129, 130, 257, groupRows + 1} {
		var want, got schema.Telemetry
		for i := range n {
			span := schema.Span{Start: 1, SpanID: fmt.Sprintf("%x", i*i)}
			if i%3 == 2 {
				span.ParentID = strings.Repeat("ab", i%17)
			}
			want.Traces = append(want.Traces, span)
		}
		data, err := writeTable(table, 2, &want)
		must(t, err)
		must(t, readTable(table, data, &got))
		if !reflect.DeepEqual(got.Traces, want.Traces) {
			t.Errorf("%d spans do not come back", n)
		}
	}
}

func BenchmarkMetrics(b *testing.B) {
	for _, format := range []int{0, 2} {
		table, t := schema.Tables(format)[0], &manySeries(format, 3000).Telemetry
		data, err := writeTable(table, format, t)
		must(b, err)
		b.Run(fmt.Sprint("write format ", max(format, 1)), func(b *testing.B) {
			for b.Loop() {
				_, err := writeTable(table, format, t)
				must(b, err)
			}
			b.ReportMetric(float64(len(data)), "bytes")
		})
		b.Run(fmt.Sprint("read format ", max(format, 1)), func(b *testing.B) {
			for b.Loop() {
				must(b, readTable(table, data, new(schema.Telemetry)))
			}
		})
	}
}
