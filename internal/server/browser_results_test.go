package server

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rcabench/rcabench/internal/run"
	"github.com/rcabench/rcabench/internal/run/results"
)

// dropTrials removes the trials of an agent from a results folder.
func dropTrials(t *testing.T, dir, agent string) {
	path := filepath.Join(dir, "trials.jsonl")
	data, err := os.ReadFile(path)
	must(t, err)
	var kept strings.Builder
	for line := range strings.Lines(string(data)) {
		if !strings.Contains(line, fmt.Sprintf(`"agent":%q`, agent)) {
			kept.WriteString(line)
		}
	}
	must(t, os.WriteFile(path, []byte(kept.String()), 0o666))
}

func readingResults(t *testing.T, b *browser) {
	data, ids := samples(t, 4, nil)
	folder := func(args ...string) string {
		dir := t.TempDir()
		play(t, data, dir, args...)
		return dir
	}
	serve := func(dir string) string { return start(t, withConsole(t, dir, "--dataset", data)).url }
	const rows = `document.querySelectorAll("tbody tr").length`
	both := serve(folder("--adapter", "alert,tracewalk"))

	b.step("from the summary to an agent's misses", both, func(b *browser) {
		b.visit("/results", "tracewalk")
		b.click(".summary td a", "alert")
		b.holds("#show", "missed:alert")
		b.until(rows + " === 4")
		b.click("#tab-comparison", "")
		b.click("#tab-trials:not([aria-current])", "")
		b.holds("#show", "missed:alert")
		b.choose("#show", "missed:tracewalk")
		b.see("There is no such case")
	})

	b.step("from the summary to a trial", serve(folder("--adapter", "alert")), func(b *browser) {
		b.visit("/results", "alert")
		b.click(".summary summary", "Cases missed")
		b.click(".summary td a", ids[0])
		b.click(".story .facts a", "payment-db")
		b.holds("#node", "payment-db")
	})

	b.step("a trial's telemetry has its times and ids", both, func(b *browser) {
		b.visit("/results/"+ids[0]+"?agent=tracewalk", "Requests")
		b.until(`(sessionStorage.time = /on gateway at \S+ (\S+) UTC/.exec(document.body.innerText)[1]) !== "09:07:30"`)
		b.until(`sessionStorage.trace = /[0-9a-f]{32}/.exec(document.body.textContent)[0]`)
		b.click("#telemetry", "")
		b.see("Times and trace ids are those that the agent saw")
		b.until(`document.querySelector(".paged").innerText.includes(sessionStorage.time)`)
		b.until(`(location.search += "&truth=1&signal=traces&trace=" + sessionStorage.trace)`)
		b.see("2 of 2 pieces of evidence")
		b.see("its logs")
		b.click("#as-seen a", "")
		b.until(says(".paged", "09:07:30"))
	})

	unfinished := folder("--adapter", "alert,tracewalk")
	dropTrials(t, unfinished, "tracewalk")
	b.step("a run that is still going", serve(unfinished), func(b *browser) {
		writer, err := results.Lock(unfinished)
		must(b, err)
		b.visit("/results", "The run is still going")
		b.until("!" + says("main", "resume"))
		b.visit("/results/"+ids[0], "It has not played this case yet")
		must(b, writer.Close())
		b.visit("/results", "resume")
	})

	shards := t.TempDir()
	must(t, os.Mkdir(filepath.Join(shards, "2"), 0o777))
	b.step("a shard that has not started", serve(shards), func(b *browser) {
		b.visit("/results", "No run is here yet")
		cfg := configure(b, "--adapter", "alert", "--dataset", data, "--output", filepath.Join(shards, "1"))
		must(b, run.Run(b.Context(), run.Options{Config: cfg, Shard: results.Shard{Index: 1, Count: 2}, Stderr: io.Discard}))
		b.visit("/results?view=trials", "1 shard that has not started: 2/2")
		b.until(rows + " === 2")
		b.click("tbody a", "")
		b.see("(wrong")
	})

	o := withConsole(t, folder("--adapter", "alert", "--name", "mine"), "--dataset", data)
	o.Console.Baseline = []string{folder("--adapter", "tracewalk", "--name", "mine")}
	b.step("a broken case beside the baseline", start(t, o).url, func(b *browser) {
		b.visit("/results", "Cases broken (4)")
		b.picture("results-baseline")
		b.click(".summary td a", ids[0])
		b.until(says("#pair", "part at request 1"))
		b.picture("results-pair")
		b.visit("/results?view=trials&show=broken", "broken")
		b.until(rows + " === 4")
		b.click("a.chip", "broken")
		b.holds("#before", "mine")
		b.visit("/results?view=trials&show=fixed", "There is no such case")
	})
}
