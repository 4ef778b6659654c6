package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/internal/run"
	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/server"
	"github.com/rcabench/rcabench/internal/server/console"
	"github.com/rcabench/rcabench/schema"
)

// caseAddress is where Prometheus usually is.
const caseAddress = "127.0.0.1:9090"

// caseFlags say where the cases come from.
var caseFlags = []string{"config", "dataset", "suite", "seed", "topology", "catalogue"}

type serveFlags struct {
	server.Options
	config             *config.Flags
	results            []string
	baseline           *gateFlags
	apiOnly, followsIn bool
	choosesCases       bool
	caseID, stack      string
	printStack         bool
	condition          schema.Condition
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Open the web console, and serve live episodes over HTTP",
		Long: `Serve opens a web console to browse cases, play them, read results and compare
models. The same address serves episodes and training environments to any client,
OpenEnv's too; /docs describes the routes. It prints its URL, and runs until it is
interrupted.

It listens on loopback. Any other address needs a token in ` + server.TokenVariable + `.

With --case it instead serves one case of a dataset through the APIs of
Prometheus, Loki, Tempo, Jaeger, Alertmanager, Grafana and Kubernetes, on loopback only.`,
		Example: `  rcabench serve
  rcabench serve --dataset incidents --input results
  rcabench serve --input results --baseline main-results
  rcabench serve --adapter llm --model small,large
  RCABENCH_TOKEN=$(openssl rand -hex 16) rcabench serve --api-only --listen 0.0.0.0:8000
  rcabench serve --dataset incidents --case 3fa9`,
		Args: cobra.NoArgs,
	}
	f, set := &serveFlags{}, cmd.Flags()
	set.SortFlags = false
	set.StringVar(&f.Address, "listen", "", "`HOST:PORT` to listen on; port 0 takes a free one (default "+server.DefaultAddress+", or "+caseAddress+" with --case)")
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.config = config.AddFlags(all)
	all.Lookup("dataset").Usage = "browse the cases of this dataset, and train on them"
	all.Lookup("model").Usage = "the models to compare"
	consoleFlags := []string{"adapter", "model", "strategy", "api-endpoint", "max-rounds"}
	for _, name := range slices.Concat(caseFlags, consoleFlags) {
		set.AddFlag(all.Lookup(name))
	}
	set.StringArrayVar(&f.results, "input", nil, "show the results in this `DIR`; repeat to set runs side by side (default: where run writes)")
	f.baseline = newGateFlags(set)
	set.StringArrayVar(&f.baseline.baseline, "baseline", nil, "compare the results with the earlier run in this `DIR`")
	set.BoolVar(&f.apiOnly, "api-only", false, "serve episodes without the console, in which a client could look up the truth")
	set.StringSliceVar(&f.Hosts, "allow-host", nil, "also answer to these host `NAMES`")
	set.IntVar(&f.MaxSessions, "max-sessions", server.DefaultMaxSessions, "keep at most `N` episodes and games in progress")
	set.IntVar(&f.Cases.Memory, "case-memory", env.DefaultMemory, "keep at most this many `MB` of training cases")
	set.DurationVar(&f.Idle, "idle", server.DefaultIdle, "drop a session that lies unused for this `DURATION`")
	set.BoolVar(&f.followsIn, "until-eof", false, "stop when standard input closes, as it does when the parent process ends")
	set.StringVar(&f.caseID, "case", "", "replay the case with this `ID`, or the start of it")
	set.StringVar(&f.stack, "stack", "", "with --case, serve the names and labels that this `FILE` gives")
	set.BoolVar(&f.printStack, "print-stack", false, "print the default file of --stack, and exit")
	set.Float64Var(&f.condition.NoiseLevel, "noise-level", 0, "with --case, add this `LEVEL` of noise")
	set.Float64Var(&f.condition.MissingRatio, "missing-data-ratio", 0, "with --case, drop this `SHARE` of the rows")
	for _, name := range append(consoleFlags, "input", "baseline", "case") {
		cmd.MarkFlagsMutuallyExclusive("api-only", name)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.printStack {
			_, err := io.WriteString(cmd.OutOrStdout(), stack.DefaultFile)
			return err
		}
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		if f.followsIn {
			go func() {
				_, _ = io.Copy(io.Discard, cmd.InOrStdin())
				stop()
			}()
		}
		if set.Changed("case") {
			return f.replay(ctx, cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		f.choosesCases = slices.ContainsFunc(caseFlags, set.Changed)
		return f.serve(ctx, cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}

func (f *serveFlags) replay(ctx context.Context, stdout, stderr io.Writer) error {
	if err := f.condition.Validate(); err != nil {
		return err
	}
	f.Address = cmp.Or(f.Address, caseAddress)
	if at, err := net.ResolveTCPAddr("tcp", f.Address); err == nil && !at.IP.IsLoopback() {
		return fmt.Errorf("the APIs of --case take no token, so it serves only loopback, not %s (from another machine, use a tunnel)", f.Address)
	}
	cfg, err := f.config.Load()
	if err != nil {
		return err
	}
	names, err := stack.Load(cmp.Or(f.stack, cfg.Agent.Stack))
	if err != nil {
		return err
	}
	dir, err := run.DatasetDir(ctx, cfg, stderr)
	if err != nil {
		return err
	}
	return serveCase(ctx, dir, f.caseID, f.Address, f.condition, names, stdout, stderr)
}

func (f *serveFlags) serve(ctx context.Context, stdout, stderr io.Writer) error {
	switch {
	case f.condition != schema.Condition{}:
		return errors.New("--noise-level and --missing-data-ratio need --case: the console has controls for them")
	case f.MaxSessions < 1:
		return fmt.Errorf("--max-sessions %d is out of range (want 1 or more)", f.MaxSessions)
	case f.Cases.Memory < 1:
		return fmt.Errorf("--case-memory %d is out of range (want 1 or more)", f.Cases.Memory)
	case f.Idle <= 0:
		return fmt.Errorf("--idle %v is out of range (want a duration such as 30m)", f.Idle)
	}
	what := "Serving episodes"
	if !f.apiOnly {
		if err := f.addConsole(stderr); err != nil {
			return err
		}
		what = "Serving the console and episodes"
	}
	if err := f.addCases(); err != nil {
		return err
	}
	f.Address, f.Token = cmp.Or(f.Address, server.DefaultAddress), strings.TrimSpace(os.Getenv(server.TokenVariable))
	s, err := server.Listen(f.Options)
	if err != nil {
		return err
	}
	fmt.Fprintf(stderr, "%s; /docs describes the routes. Stop with Ctrl-C.\n", what)
	fmt.Fprintln(stdout, s.URL)
	return s.Serve(ctx)
}

// addCases reads no configuration for a bare --api-only, which Python starts from
// whatever folder it is in.
func (f *serveFlags) addCases() (err error) {
	cfg := config.Default()
	if !f.apiOnly || f.choosesCases {
		cfg, err = f.config.Load()
	}
	if err != nil {
		return err
	}
	f.Cases.Recipe, f.Cases.Dataset = run.RecipeOf(cfg.Benchmark), cfg.Benchmark.Dataset
	f.Cases.HopRange = cfg.Evaluation.HopRange
	return nil
}

func (f *serveFlags) addConsole(stderr io.Writer) error {
	if err := config.LoadEnv(); err != nil {
		return err
	}
	cfg, err := f.config.Load()
	if err != nil {
		return err
	}
	for _, dir := range f.results {
		if _, err := os.Stat(dir); err != nil {
			return fmt.Errorf("--input: %w", err)
		}
	}
	if len(f.results) == 0 {
		f.results = []string{cfg.Output()}
	}
	f.Console = &console.Options{Config: cfg, Results: f.results, Baseline: f.baseline.baseline, Log: stderr}
	if len(f.Console.Baseline) > 0 {
		f.Console.Gate, err = f.baseline.load(cfg)
	}
	return err
}
