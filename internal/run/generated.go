package run

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/progress"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/suite"
	"github.com/rcabench/rcabench/internal/text"
)

// DatasetDir returns the dataset that the configuration names or, if it names
// none, its suite, which is generated unless it is cached.
func DatasetDir(ctx context.Context, c *config.Config, stderr io.Writer) (string, error) {
	if c.Benchmark.Dataset != "" {
		return c.Benchmark.Dataset, nil
	}
	return cached(ctx, RecipeOf(c.Benchmark), stderr)
}

// RecipeOf returns the suite that the configuration describes.
func RecipeOf(b config.Benchmark) suite.Recipe {
	return suite.Recipe{Suite: b.Suite, Count: b.Count, Seed: b.Seed, Types: b.Types, Difficulties: b.Difficulties,
		Kinds: b.Kinds, Scenarios: b.Scenarios, Topologies: b.Topologies, Catalogue: b.Catalogue}
}

func cached(ctx context.Context, r suite.Recipe, stderr io.Writer) (string, error) {
	var display *progress.Display
	defer func() {
		if display != nil {
			display.Close()
		}
	}()
	return suite.Cached(ctx, r, 0, func(_, total int) {
		if display == nil {
			fmt.Fprintf(stderr, "Generating %s, which later runs will reuse.\n", text.Count(total, "case"))
			display = progress.Start(stderr, progress.Task{Name: "cases", Total: total})
		}
		display.Add(0, 1)
	})
}

var idPattern = regexp.MustCompile(`(?i)^[0-9a-f*?]+$`)

// generate makes no more of the suite than the run needs.
func (c *chooser) generate(ctx context.Context) (src source, err error) {
	configured := RecipeOf(c.Config.Benchmark)
	r, ids, err := suite.Select(configured, c.Filter)
	if err != nil {
		return src, err
	}
	for _, id := range ids {
		if !idPattern.MatchString(id) {
			return src, fmt.Errorf("--scenario-filter: %q matches nothing (want a type, a difficulty, a fault kind, a scenario pattern or a case id: see rcabench list)", id)
		}
	}
	if len(ids) == len(c.Filter) { // An id is that of a case of the configured suite.
		r = configured
	}
	if r, err = c.mode.narrow(r); err != nil {
		return src, err
	}
	s, err := suite.New(r)
	if err != nil {
		return src, err
	}
	r.Count = s.Recipe.Count
	c.cases.origin = fmt.Sprintf("the generated suite of %s with seed %d", text.Count(r.Count, "case"), r.Seed)
	src = source{limit: c.Config.Benchmark.Limit, filter: filter{terms: ids}}

	// Ids and failures are known only of finished cases. Otherwise any prefix of a
	// suite is stratified, and a shard can be made alone.
	if len(ids) == 0 && c.OnlyFailed == "" {
		if src.limit > 0 {
			r.Count, src.limit = min(r.Count, src.limit), 0
		}
		if src.isShard = c.Shard.Count > 1; src.isShard {
			r.Shard, r.Shards = c.Shard.Index, c.Shard.Count
			c.cases.fingerprint["cases"] = fmt.Sprintf("%d (suite %s)", r.Count, s.Fingerprint())
		}
	}
	src.dir, err = cached(ctx, r, c.Stderr)
	return src, err
}

// adoptShard makes the run that of a shard if its dataset was generated as one, so
// that no gate takes it for the whole. A run of a few of its cases is no shard.
func (c *chooser) adoptShard(src *source) error {
	var r suite.Recipe
	if info := c.cases.info; info.Source != suite.Source || json.Unmarshal(info.Recipe, &r) != nil || r.Shards <= 1 {
		return nil
	}
	made, few := results.Shard{Index: r.Shard, Count: r.Shards}, src.limit > 0 || c.OnlyFailed != ""
	switch {
	case c.Shard.Count == 0 && few:
		return nil
	case c.Shard.Count > 0 && c.Shard != made:
		return fmt.Errorf("--shard: %s was generated as shard %s, and cannot run as %s", src.dir, made, c.Shard)
	case few:
		return fmt.Errorf("--shard: %s is already a shard, so --limit and --only-failed cannot choose among all the cases", src.dir)
	}
	r.Shard, r.Shards = 0, 0
	whole, err := json.Marshal(r)
	src.isShard, c.cases.shard = true, made
	c.cases.fingerprint["cases"] = fmt.Sprintf("%s of generator %d", whole, c.cases.info.GeneratorVersion)
	c.cases.fingerprint["selection"] = src.filter.String()
	return err
}
