package run

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rcabench/rcabench/internal/run/footprint"
	"github.com/rcabench/rcabench/internal/run/results"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/version"
	"github.com/rcabench/rcabench/schema"
)

const (
	timeLimitKey = "time limit"
	maxWatched   = 10_000
)

// describeRun fills in the header. Its fingerprint leaves out what cannot change
// a trial (workers, rates, prices, the hop range, the gate) and every secret, so
// that a run can resume with a new key.
func (p *plan) describeRun() error {
	f := results.Fingerprint{"rcabench": version.Tool, "repeats": strconv.Itoa(p.repeats)}
	p.header = results.Header{
		Version: version.Tool, Started: time.Now().UTC(), Command: p.commandLine(),
		Commit: p.players.commit(), Label: p.secrets.Hide(p.Label),
		HopRange: p.Config.Evaluation.HopRange, Metrics: p.Config.Evaluation.Metrics,
		Conditions: p.conditions, Repeats: p.repeats, Prices: map[string]results.Price{}, Graders: map[string]string{},
		Cases: len(p.cases.entries), CasesHash: hashOf(p.cases.marks), Shard: p.cases.shard, Fingerprint: f,
	}
	for name, value := range p.cases.fingerprint {
		f[name] = value
	}
	if p.referee.timeout > 0 {
		f[timeLimitKey] = p.referee.timeout.String()
	}
	if mode := p.Config.Mode(); mode != schema.Diagnose {
		f["mode"] = string(mode)
	}
	for _, g := range p.graders {
		p.header.Graders[g.name] = g.mark
	}
	var conditions []string
	for _, c := range p.conditions {
		conditions = append(conditions, describe(c))
	}
	f["conditions"] = strings.Join(conditions, "; ")
	for _, pl := range p.players {
		p.header.Agents = append(p.header.Agents, pl.record)
		if price, set := p.Config.PriceOf(pl.Agent); set {
			p.header.Prices[pl.Name] = results.Price{Input: *price.Input, Output: *price.Output, Cached: price.Cached}
		}
		if err := p.fingerprintAgent(pl, f); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) fingerprintAgent(pl *player, f results.Fingerprint) error {
	set := func(what, value string) {
		if value != "" {
			f[fmt.Sprintf("%s of %s", what, pl.Name)] = p.secrets.Hide(value)
		}
	}
	f["agent "+pl.Name] = pl.setup
	set("guard", pl.record.Guard)
	if pl.record.Replay {
		set("replay", "true")
	}
	set("model", pl.Model)
	set("endpoint", pl.Endpoint)
	set("interpreter", pl.Python)
	files := slices.Clone(pl.files)
	if pl.record.Replay && pl.Stack != "" {
		files = append(files, pl.Stack)
	}
	for name, value := range pl.Options {
		var spelled strings.Builder
		enc := json.NewEncoder(&spelled)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(value); err != nil {
			return p.Config.Errorf(pl.Key, "option %s of %s cannot be sent as JSON (want text, numbers, lists, or keys that are text)", name, pl.Name)
		}
		if s, isText := value.(string); isText {
			set("option "+name, strings.TrimPrefix(p.secrets.Hide(name+"="+s), name+"="))
			if isFile(s) {
				files = append(files, s)
			}
		} else {
			set("option "+name, strings.TrimSpace(spelled.String()))
		}
	}
	for _, pattern := range pl.Watch {
		matches, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		matches = slices.DeleteFunc(matches, func(path string) bool { return p.isByproduct(path) || !isFile(path) })
		if err != nil || len(matches) == 0 || len(matches) > maxWatched {
			return p.Config.Errorf("agent.watch", "the pattern %q matches %s (want a glob such as src/**/*.py that matches 1 to %d)", pattern, text.Count(len(matches), "file"), maxWatched)
		}
		files = append(files, matches...)
	}
	for _, path := range files {
		sum, err := footprint.Hash(path)
		if err != nil {
			return err
		}
		set("file "+footprint.Relative(path), sum)
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func hashOf(parts []string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return fmt.Sprintf("sha256:%x", sum[:8])
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine quotes the command for a POSIX shell.
func (p *plan) commandLine() string {
	words := make([]string, len(p.Command))
	for i, word := range p.Command {
		// A flag may hold a secret that no agent of this run was given.
		p.secrets.AddCommand(word)
		if words[i] = p.secrets.Hide(word); !plainWord.MatchString(words[i]) {
			words[i] = "'" + strings.ReplaceAll(words[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
