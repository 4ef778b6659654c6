package importer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rcabench/rcabench/schema"
)

// fuzzFile puts any bytes in the place of one file of a source. An importer may
// refuse them, but a case that it accepts must be valid and fit its truth.
func fuzzFile(f *testing.F, format string, around files, name string, seeds ...string) {
	for _, seed := range append(seeds, around[name]) {
		f.Add([]byte(seed))
	}
	dir := around.write(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
		sources, _ := formats[format](dir, newReport())
		for _, s := range sources {
			if b, truth, err := s.read(newCollector(t.Context(), 1)); err == nil {
				must(t, b.Validate())
				must(t, truth.Validate(b.Case))
			}
		}
	})
}

// FuzzJSON holds its readers to more: what they accept never fails validation,
// which would cost a user the case for one odd row.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{otlpCall, jaegerCall, zipkinCall, prometheusRange, otlpLines, lokiStreams, webhook} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "t.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o666))
		c := newCollector(t.Context(), 1)
		c.reference, c.fileNode = schema.Window{Start: 1, End: 2}, "web"
		c.addLog(schema.Log{Time: at(0), Node: "web"})
		if c.readJSON(path, "metric") == nil {
			_, err := c.bundle(blindPage(at(0)))
			must(t, err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzzFile(f, "incident", files{"incident.yaml": outage, "m.csv": someMetrics}, "m.csv",
		"Date;Time;service;metric;value\n13.01.2026;09:01;cart;x_total;1.250,5\n", "time\t\"x{pod=\"\"a\"\",job=\"\"b\"\"}\"\n1768294860\t1\n")
}

func FuzzIncidentFile(f *testing.F) {
	// The files are fixed, so that the fuzzer names none outside its folder.
	dir := files{"m.csv": someMetrics}.write(f)
	f.Add([]byte(outage + "timezone: '+00:00'\nchain: [cart, web]\nkind: x\naliases: {a: cart}\ncalls: {web: [a]}\nfiles: [{path: m.csv, node: a}]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(dir, "incident.yaml")
		must(t, os.WriteFile(path, data, 0o666))
		if file, err := loadIncident(path); err == nil {
			file.Files = nil
			c := newCollector(t.Context(), 1)
			file.prepare(c)
			if file.readExports(c) != nil {
				return
			}
			if b, truth, err := file.finish(c); err == nil {
				must(t, b.ValidateTruth(truth))
			}
		}
	})
}

func FuzzPetShop(f *testing.F) { fuzzFile(f, "petshop", petShopFiles, "calm/test/issue_0/metrics.csv") }
func FuzzRCAEval(f *testing.F) { fuzzFile(f, "rcaeval", rcaEvalFiles, "cart-db_giveaway/1/traces.csv") }
func FuzzNezha(f *testing.F) {
	fuzzFile(f, "nezha", nezhaFiles, "rca_data/2026-01-13/metric/cart-db-5f-x1_metric.csv")
}

func FuzzTopology(f *testing.F) {
	for _, seed := range []string{otlpCall, jaegerCall, zipkinCall} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "t.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o666))
		if fitted, _, err := Topology(t.Context(), path, "fuzz", 0, 1); err == nil {
			says(t, string(fitted.YAML), "traffic:\n  - {node: ")
		}
	})
}
