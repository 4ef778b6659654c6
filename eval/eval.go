// Package eval generates incidents, runs agents on them, and loads the results. It is
// what the rcabench command does, for a Go program or test.
//
// Stages meet in files here too: a run always writes a results folder, and running it
// again resumes. Pass the results to package metrics for figures, or to package report
// for a document or a verdict.
package eval

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/internal/run"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/transport"
	"github.com/rcabench/rcabench/report"
	"github.com/rcabench/rcabench/schema"
)

// A Config is eval_config.yaml, with a field for each key that docs/configuration.md
// lists, such as Benchmark.Count and Run.Output. Get one from NewConfig or ReadConfig.
type Config = config.Config

// NewConfig returns the defaults.
func NewConfig() *Config { return config.Default() }

// ReadConfig reads a file. An empty path means ./eval_config.yaml, if there is one.
func ReadConfig(path string) (*Config, error) { return config.Load(path) }

// Options describe a run. The zero value scores the built-in agents on the default suite.
type Options struct {
	Config *Config
	// Agents run in this process, by name, beside those of Config. One that plays
	// episodes must be an adapter.Player too. Each must be safe for concurrent trials.
	// Nothing shows whether one has changed, so its earlier trials are kept only with Resume.
	Agents map[string]adapter.Agent

	// These are the flags of rcabench run: Filter is --scenario-filter, and Shard is "I/N".
	Filter            []string
	OnlyFailed        string
	Shard             string
	Label             string
	Retry             []schema.Status
	Overwrite, Resume bool
	// Gate, if set, ends the run once its verdict against Gate.Baseline is settled.
	Gate *report.Gate
	// Command is the command line that reports give for running it again.
	Command []string

	// Log takes progress and notes, and Summary what was achieved. Either may be nil.
	Log, Summary io.Writer
}

func (o Options) log() io.Writer     { return cmp.Or(o.Log, io.Discard) }
func (o Options) summary() io.Writer { return cmp.Or(o.Summary, io.Discard) }

// Run plays the trials that the results folder does not hold yet, and writes its
// report.md. It returns the results as Load would: even with an error if the run got
// that far, but never for a shard, which is read with the others.
func Run(ctx context.Context, o Options) (*schema.Results, error) {
	return o.record(func(r run.Options) error { return run.Run(ctx, r) })
}

// Score is Run for a CSV or JSON lines file of answers that were made elsewhere.
func Score(ctx context.Context, o Options, answers string) (*schema.Results, error) {
	return o.record(func(r run.Options) error { return run.Score(ctx, r, answers) })
}

// ServeMCP is Run for the MCP client on in and out, which takes the cases in turn.
func ServeMCP(ctx context.Context, o Options, in io.Reader, out io.Writer) (*schema.Results, error) {
	return o.record(func(r run.Options) error {
		r.Client = transport.ServeMCP(ctx, r.Config.Mode(), in, out)
		if err := run.Run(ctx, r); err != nil {
			return err
		}
		return r.Client.Close()
	})
}

// DryRun writes to Summary what Run would do, and fails where it would.
func DryRun(ctx context.Context, o Options) error {
	r, err := o.resolve()
	if err != nil {
		return err
	}
	return run.DryRun(ctx, r, o.summary())
}

// Debug plays one case with no time limit, and records nothing. What each agent sees,
// asks and prints goes to Log, and the verdict to Summary.
func Debug(ctx context.Context, o Options) error {
	r, err := o.resolve()
	if err != nil {
		return err
	}
	return run.Debug(ctx, r, o.summary())
}

// Load reads results folders as one. It joins shards, and sets runs side by side. The
// trials lack their steps, output and transcript, which LoadSteps has.
func Load(dirs ...string) (*schema.Results, error) { return results.Load(dirs, false) }

// LoadSteps returns the trials with these keys, whole and in that order.
func LoadSteps(dirs []string, keys []schema.TrialKey) ([]schema.Trial, error) {
	return results.LoadSteps(dirs, keys)
}

func (o Options) record(play func(run.Options) error) (*schema.Results, error) {
	r, err := o.resolve()
	if err != nil {
		return nil, err
	}
	var played *schema.Results
	r.Finish = func(dir string) (err error) {
		played, err = o.conclude(dir)
		return err
	}
	err = play(r)
	return played, err
}

// resolve leaves the caller's Config as it is.
func (o Options) resolve() (run.Options, error) {
	c := cmp.Or(o.Config, NewConfig()).Clone()
	r := run.Options{
		Config: c, Locals: map[string]transport.Local{}, Filter: o.Filter, OnlyFailed: o.OnlyFailed, Label: o.Label,
		Retry: o.Retry, Overwrite: o.Overwrite, Resume: o.Resume, Command: o.Command, Stderr: o.log(),
	}
	for _, name := range slices.Sorted(maps.Keys(o.Agents)) {
		local := transport.Local{Agent: o.Agents[name]}
		local.Player, _ = local.Agent.(adapter.Player)
		if local.Agent == nil || local.Player == nil && c.Mode() != schema.Diagnose {
			return r, fmt.Errorf("the agent %s has no method for the mode %s", name, c.Mode())
		}
		r.Locals["go:"+name] = local
		c.Agents = append(c.Agents, config.Entry{Name: name, Adapter: "go:" + name})
	}
	if o.Gate != nil {
		r.Settled = func(soFar *schema.Results) bool {
			_, err := report.Check(io.Discard, soFar, *o.Gate)
			return err == nil
		}
	}
	var err error
	if r.Shard, err = results.ParseShard(o.Shard); err != nil {
		return r, fmt.Errorf("--shard: %w", err)
	}
	return r, c.Validate()
}
