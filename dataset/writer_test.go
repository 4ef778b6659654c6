package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rcabench/rcabench/internal/testenv"
	"github.com/rcabench/rcabench/schema"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(data)
		return err
	}))
	return all
}

func TestFilesDependOnNoOrder(t *testing.T) {
	want, _ := writeSamples(t, 4)
	dir := t.TempDir()
	w, err := Create(dir, Info{Source: "test"})
	must(t, err)
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			b, truth := testenv.Sample(3 - i)
			slices.Reverse(b.Metrics)
			slices.Reverse(b.Traces)
			slices.Reverse(b.Topology.Nodes)
			slices.Reverse(b.Topology.Edges)
			if _, err := w.Add(b, truth); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	must(t, w.Commit())
	if !reflect.DeepEqual(contents(t, dir), contents(t, want)) {
		t.Error("the datasets differ")
	}
}

func TestDigestCoversEveryTable(t *testing.T) {
	seen := map[string]int{}
	for i, change := range []func(*schema.Bundle){
		func(*schema.Bundle) {},
		func(b *schema.Bundle) { b.Page.Time++ },
		func(b *schema.Bundle) { b.Metrics[0].Values[0]++ },
		func(b *schema.Bundle) { b.Metrics[0].Labels = map[string]string{"a": "b"} },
		func(b *schema.Bundle) { b.Traces[0].DurationUS++ },
		func(b *schema.Bundle) { b.Logs[0].Message += "." },
		func(b *schema.Bundle) { b.Alerts[0].End++ },
		func(b *schema.Bundle) { b.Events = nil },
	} {
		b, _ := testenv.Sample(0)
		change(b)
		if other, ok := seen[Digest(b)]; ok {
			t.Errorf("changes %d and %d have one digest", other, i)
		}
		seen[Digest(b)] = i
	}
}

func TestNothingShowsUntilCommit(t *testing.T) {
	parent := t.TempDir()
	w, err := Create(filepath.Join(parent, "data"), Info{})
	must(t, err)
	_, err = w.Add(testenv.Sample(0))
	must(t, err)
	if _, err := Open(filepath.Join(parent, "data")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("before Commit: %v", err)
	}
	w.Abort()
	if left := contents(t, parent); len(left) != 1 {
		t.Errorf("Abort left %d files", len(left)-1)
	}
}

func TestAppend(t *testing.T) {
	dir, _ := writeSamples(t, 1)
	before := contents(t, dir)
	if _, err := Create(dir, Info{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create over a dataset: %v", err)
	}
	_, err := Append(dir, Info{Source: "other"})
	says(t, err, "another source")

	w, err := Append(dir, Info{Source: "test"})
	must(t, err)
	_, err = Append(dir, Info{Source: "test"})
	says(t, err, "another command is writing")
	_, err = w.Add(testenv.Sample(0))
	says(t, err, "already has this case")
	_, err = w.Add(testenv.Sample(2))
	must(t, err)
	w.Abort()
	if !reflect.DeepEqual(contents(t, dir), before) {
		t.Error("an aborted append changed the dataset")
	}

	w, err = Append(dir, Info{Source: "test"})
	must(t, err)
	_, err = w.Add(testenv.Sample(1))
	must(t, errors.Join(err, w.Commit()))
	if want, _ := writeSamples(t, 2); !reflect.DeepEqual(contents(t, dir), contents(t, want)) {
		t.Error("appending differs from writing at once")
	}
}

// large has several row groups of points and of lines.
func large() *schema.Bundle {
	b, _ := testenv.Sample(0)
	b.Metrics, b.Logs = nil, nil
	for i := range 140_000 {
		if i%700 == 0 {
			b.Metrics = append(b.Metrics, schema.Series{Node: "cart", Name: fmt.Sprintf("m%06d", i), Labels: map[string]string{"i": fmt.Sprint(i % 3)}})
		}
		s := &b.Metrics[len(b.Metrics)-1]
		s.Times, s.Values = append(s.Times, b.Reference.Start+schema.Time(i%700)*1e6), append(s.Values, float64(i)/7)
		if i%2 == 0 {
			b.Logs = append(b.Logs, schema.Log{Time: b.Reference.Start + schema.Time(i), Node: "cart", Message: fmt.Sprint("行 ", i, strings.Repeat(".", i%50))})
		}
	}
	guessMeanings(b.Metrics)
	return b
}

func writeOne(t testing.TB, b *schema.Bundle) (*Dataset, string) {
	t.Helper()
	dir := t.TempDir()
	w, err := Create(dir, Info{})
	must(t, err)
	e, err := w.Add(b, nil)
	must(t, errors.Join(err, w.Commit()))
	d, err := Open(dir)
	must(t, err)
	return d, e.ID
}

func TestLargeTablesComeBackAsWritten(t *testing.T) {
	d, id := writeOne(t, large())
	got, err := d.Bundle(id)
	must(t, err)
	if !reflect.DeepEqual(got, large()) {
		t.Error("the bundle changed")
	}
}

// pandas runs a Python script in the folder of a stored bundle, and returns what it prints. The
// script opens a table with read. That has Arrow open the file: given one that Python opened, its
// threads can abort the interpreter as it exits (apache/arrow#34314).
func pandas(t *testing.T, b *schema.Bundle, script string) string {
	t.Helper()
	testenv.Need(t, "py:pandas", "py:pyarrow")
	d, id := writeOne(t, b)
	cmd := exec.Command("python3", "-c", `import pandas, pyarrow.fs
def read(table):
    return pandas.read_parquet(f"{table}.parquet", filesystem=pyarrow.fs.LocalFileSystem())
`+script)
	cmd.Dir = filepath.Join(d.dir, casesDir, id)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestPandasOpensTheTables(t *testing.T) {
	out := pandas(t, large(), `m, logs, alerts = map(read, ("metrics", "logs", "alerts"))
print(len(m), m.time[1], m.node[0], m.value[139999] * 7, len(logs), ascii(logs.message[1]), alerts.end.isna().all())`)
	says(t, out, `140000 2026-01-05 09:00:01+00:00 cart 139999.0 70000 '\u884c 2..' True`)
}

func TestMetricsThatPyArrowWroteAreRead(t *testing.T) {
	for name, write := range map[string]string{
		"a dictionary given up": `write(table, dictionary_pagesize_limit=1 << 16)`,
		"times as deltas":       `write(table, use_dictionary=texts, column_encoding={"time": "DELTA_BINARY_PACKED"})`,
		"unused categories": `field = table.field("name").with_type(pyarrow.dictionary(pyarrow.int32(), pyarrow.string()))
names = table["name"].combine_chunks().dictionary_encode()
write(table.set_column(table.schema.get_field_index("name"), field, names), rows=69_999)`,
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "again.parquet")
			pandas(t, large(), `import pyarrow.parquet
table = pyarrow.parquet.read_table("metrics.parquet", filesystem=pyarrow.fs.LocalFileSystem())
texts = [field.name for field in table.schema if field.type == pyarrow.string()]
def write(table, rows=70_000, **options):
    pyarrow.parquet.write_table(table, `+strconv.Quote(path)+`, row_group_size=rows, **options)
`+write)
			data, err := os.ReadFile(path)
			must(t, err)
			want := large()
			var got schema.Telemetry
			must(t, readTable(schema.Tables(want.Format)[0], data, &got))
			guessMeanings(got.Metrics)
			if !reflect.DeepEqual(got.Metrics, want.Metrics) {
				t.Error("the metrics changed")
			}
		})
	}
}
