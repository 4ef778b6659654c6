package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// keptCases bounds the memory of opened bundles, clean and degraded.
const keptCases = 6

// A library finds a case by its id: in the dataset, among the named scenarios or,
// to simulate it again, in the results. An id is only ever looked up, never made
// into a path.
type library struct {
	dir       string
	data      *dataset.Dataset // nil without one
	catalogue *scenario.Catalogue
	results   *runs
	opened    *lru.Cache[caseKey, func() (*openCase, error)]
	// listed reads the page and the truth of every case of the dataset.
	listed func() []caseRow
}

// A caseKey names a case as it is shown. The seed applies to a named scenario.
type caseKey struct {
	ID   string
	Seed int64
	schema.Condition
	// Trial, if set, is the trial that saw the case with these times and ids.
	Trial string
}

// An openCase is shared between requests, and read-only.
type openCase struct {
	caseKey
	*schema.Bundle
	digest string
	// truth is nil if it was withheld.
	truth      *schema.Truth
	faultKinds []string
	// Shelf is the key of its shelf, if a seed varies the case.
	Shelf string
	// Frozen is set if the condition is part of the case, and cannot be changed.
	Frozen bool
}

// A caseRow is what may be said of a case without giving its answer away.
type caseRow struct {
	ID, Type, Difficulty string
	Page                 schema.Alert
	Nodes                int
	Broken               error
}

func newLibrary(dir string, results *runs) (l *library, err error) {
	l = &library{dir: dir, results: results}
	if dir != "" {
		if l.data, err = dataset.Open(dir); err != nil {
			return nil, err
		}
	}
	if l.catalogue, err = scenario.ReadCatalogue(""); err != nil {
		return nil, err
	}
	l.listed = sync.OnceValue(l.readRows)
	l.opened, err = lru.New[caseKey, func() (*openCase, error)](keptCases)
	return l, err
}

func (l *library) readRows() (rows []caseRow) {
	if l.data == nil {
		return nil
	}
	for _, e := range l.data.Cases {
		c, err := l.data.Case(e.ID)
		var truth *schema.Truth
		if err == nil {
			truth, err = l.data.Truth(e.ID)
		}
		row := rowOf(schema.CaseRecord{ID: e.ID, Page: c.Page, Topology: c.Topology, Truth: truth})
		row.Broken = err
		rows = append(rows, row)
	}
	return rows
}

func rowOf(c schema.CaseRecord) caseRow {
	row := caseRow{ID: c.ID, Page: c.Page, Nodes: len(c.Topology.Nodes)}
	if c.Truth != nil {
		row.Type, row.Difficulty = c.Truth.Type, c.Truth.Difficulty
	}
	return row
}

func (l *library) scenarios() (rows []caseRow) {
	for _, n := range l.catalogue.Scenarios {
		rows = append(rows, caseRow{ID: n.Name, Type: n.Type(), Difficulty: n.Level, Page: schema.Alert{Node: n.Page}})
	}
	return rows
}

// productionPrefix, with a level, is the id of the production case that a seed gives.
const productionPrefix = suite.Production + "-"

func productionRows() (rows []caseRow) {
	for _, level := range scenario.Levels {
		rows = append(rows, caseRow{ID: productionPrefix + level, Difficulty: level})
	}
	return rows
}

// played lists the cases of the results that can be simulated again.
func (l *library) played() (rows []caseRow) {
	if run, err := l.results.load(); err == nil {
		for _, c := range run.Cases {
			if hasRecipe(c.Truth) {
				rows = append(rows, rowOf(c))
			}
		}
	}
	return rows
}

func (l *library) entry(id string) (dataset.Entry, bool) {
	if l.data != nil {
		if i := slices.IndexFunc(l.data.Cases, func(e dataset.Entry) bool { return e.ID == id }); i >= 0 {
			return l.data.Cases[i], true
		}
	}
	return dataset.Entry{}, false
}

// canOpen reports whether a case of the results is in the dataset, or can be made again.
func (l *library) canOpen(c schema.CaseRecord) bool {
	_, held := l.entry(c.ID)
	return held || hasRecipe(c.Truth)
}

func plainKey(id string, c schema.Condition) caseKey {
	return caseKey{ID: id, Seed: suite.DefaultSeed, Condition: c}
}

// keyOf reads the parameters seed, noise and missing.
func keyOf(id string, form url.Values) (k caseKey, err error) {
	k = plainKey(id, schema.Condition{})
	if spelled := form.Get("seed"); spelled != "" {
		if k.Seed, err = strconv.ParseInt(spelled, 10, 64); err != nil {
			return k, refuse(http.StatusBadRequest, "the seed is %q (want a whole number)", text.Clip(spelled, 40))
		}
	}
	k.Condition, err = conditionOf(form)
	return k, err
}

// open reads or simulates a case once, however many ask for it at the same time.
func (l *library) open(k caseKey) (*openCase, error) {
	get, kept := l.opened.Get(k)
	if !kept {
		get = sync.OnceValues(func() (*openCase, error) { return l.derive(k) })
		if earlier, raced, _ := l.opened.PeekOrAdd(k, get); raced {
			get = earlier
		}
	}
	c, err := get()
	if err != nil {
		l.opened.Remove(k)
	}
	return c, err
}

// derive makes a case from the one that lacks its disguise, or else its noise.
func (l *library) derive(k caseKey) (*openCase, error) {
	if k.Trial != "" {
		stored, err := l.open(caseKey{ID: k.ID, Seed: k.Seed, Condition: k.Condition})
		if err != nil {
			return nil, err
		}
		return stored.disguised(k.Trial)
	}
	if k.Condition == (schema.Condition{}) {
		return l.read(k)
	}
	clean, err := l.open(caseKey{ID: k.ID, Seed: k.Seed})
	if err != nil || clean.Frozen {
		return clean, err
	}
	c := *clean
	c.caseKey, c.Bundle = k, noise.Apply(clean.Bundle, clean.digest, k.Condition)
	return &c, nil
}

func (l *library) read(k caseKey) (c *openCase, err error) {
	c = &openCase{caseKey: k}
	if e, ok := l.entry(k.ID); ok {
		info := l.data.Info
		c.digest, c.faultKinds, c.Condition, c.Frozen = e.Digest, info.FaultKinds, info.Frozen, info.Frozen != schema.Condition{}
		if c.Bundle, err = l.data.Bundle(e.ID); err == nil {
			c.truth, err = l.data.Truth(e.ID)
		}
		return c, err
	}
	_, c.Shelf = l.recipe(k)
	in, digest, err := l.simulate(k)
	if err != nil {
		return nil, err
	}
	c.Bundle = &schema.Bundle{Case: in.Bundle.Case, Telemetry: in.Bundle.Sorted()}
	c.truth, c.digest = in.Truth, dataset.Digest(in.Bundle)
	if digest != "" && digest != c.digest {
		return nil, fmt.Errorf("case %s cannot be made again as the run saw it: start rcabench serve with --dataset and the run's dataset", k.ID)
	}
	for _, kind := range l.catalogue.Kinds {
		c.faultKinds = append(c.faultKinds, kind.Name)
	}
	slices.Sort(c.faultKinds)
	return c, nil
}

// recipe says how a seed makes the case, and on which shelf it is, if it is on one.
func (l *library) recipe(k caseKey) (r suite.Recipe, shelf string) {
	if level, found := strings.CutPrefix(k.ID, productionPrefix); found && slices.Contains(scenario.Levels, level) {
		return suite.Recipe{Suite: suite.Production, Difficulties: []string{level}, Seed: k.Seed}, productionShelf
	}
	if l.catalogue.Scenario(k.ID) != nil {
		return suite.Recipe{Scenarios: []string{k.ID}, Seed: k.Seed}, namedShelf
	}
	return r, ""
}

// simulate also returns the digest that the case must have, if one is known.
func (l *library) simulate(k caseKey) (in *scenario.Incident, digest string, err error) {
	if recipe, shelf := l.recipe(k); shelf != "" {
		s, err := suite.New(recipe)
		if err == nil {
			// Others may be waiting for it, so it outlives the request.
			in, err = s.Case(context.Background(), 0)
		}
		return in, "", err
	}
	if run, err := l.results.load(); err == nil {
		if c, ok := run.record(k.ID); ok && hasRecipe(c.Truth) {
			in, err = production.Replay(c.Truth.Recipe)
			return in, c.Digest, err
		}
	}
	return nil, "", refuse(http.StatusNotFound, "no case or named scenario is called %q: choose one under Cases, or start rcabench serve with its --dataset", text.Clip(k.ID, 80))
}

func (c *openCase) record() schema.CaseRecord {
	return schema.CaseRecord{ID: c.ID, Digest: c.digest, Page: c.Page, Topology: c.Topology, Truth: c.truth}
}

// address leads to the view of a case, with further keys and values.
func (k caseKey) address(keysAndValues ...any) string {
	all := []any{"trial", k.Trial}
	if k.Seed != suite.DefaultSeed {
		all = append(all, "seed", k.Seed)
	}
	if k.Condition != (schema.Condition{}) {
		all = append(all, "noise", k.NoiseLevel, "missing", k.MissingRatio)
	}
	view := address{&url.URL{Path: "/cases/" + k.ID, RawPath: "/cases/" + url.PathEscape(k.ID)}}
	return view.With(append(all, keysAndValues...)...)
}

// linker leads from the names of a case's nodes to their metrics.
func (k caseKey) linker(t schema.Topology) *linker {
	return newLinker(nodeTargets(t, func(node string) string { return k.address("node", node) + "#panel" }))
}

// Nodes lists the names of the case's nodes.
func (c *openCase) Nodes() []string { return nodeNames(c.Topology) }

func nodeNames(t schema.Topology) (names []string) {
	for _, n := range t.Nodes {
		names = append(names, n.Name)
	}
	slices.Sort(names)
	return names
}

// Simulated reports whether the case can be played live.
func (c *openCase) Simulated() bool { return hasRecipe(c.truth) }

func hasRecipe(t *schema.Truth) bool { return t != nil && len(t.Recipe) > 0 }
