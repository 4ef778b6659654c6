// Package results reads and writes the folder that a run leaves behind.
//
// The folder is the record: reports and gates need nothing else. A trial is one
// appended line, so a run that is killed loses at most the trials in flight.
package results

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rcabench/rcabench/internal/run/footprint"
	"github.com/rcabench/rcabench/schema"
)

// formatVersion rises when an older tool would misread the folder.
const formatVersion = 1

// maxLine bounds one case or trial.
const maxLine = 64 << 20

// The files of a results folder. ReportFile is derived from the others.
const (
	headerFile = "run.json"
	casesFile  = "cases.jsonl"
	trialsFile = "trials.jsonl"
	gradesFile = "grades.jsonl"
	lockFile   = ".lock"
	ReportFile = "report.md"
)

// A Header describes a run. It holds no secrets.
type Header struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// ID, Started, Commit and Label are those of schema.RunRecord. Resuming keeps them.
	ID         string               `json:"id,omitempty"`
	Started    time.Time            `json:"started"`
	Commit     string               `json:"commit,omitempty"`
	Label      string               `json:"label,omitempty"`
	Command    string               `json:"command,omitempty"`
	HopRange   int                  `json:"hop_range"`
	Metrics    []string             `json:"metrics,omitempty"`
	Agents     []schema.AgentRecord `json:"agents"`
	Conditions []schema.Condition   `json:"conditions"`
	Repeats    int                  `json:"repeats"`
	// Prices are by agent. They may be set or corrected after a trial, so its
	// cost is worked out again when it is read.
	Prices map[string]Price `json:"prices,omitempty"`
	// Graders maps the name of each to its mark. They may change between commands too.
	Graders map[string]string `json:"graders,omitempty"`
	// Cases is how many lines the file of cases has, and CasesHash covers their
	// digests and truth.
	Cases     int    `json:"cases"`
	CasesHash string `json:"cases_hash"`
	Shard     Shard  `json:"shard,omitzero"`
	// Sequential and StoppedEarly are those of schema.RunRecord.
	Sequential   bool `json:"sequential,omitempty"`
	StoppedEarly bool `json:"stopped_early,omitempty"`
	// Fingerprint holds everything that decides what a trial yields, and is the
	// same in all the shards of a run.
	Fingerprint Fingerprint `json:"fingerprint"`
	// Footprint holds the further files that the agents may have read. Shards may differ in it.
	Footprint footprint.Footprint `json:"footprint,omitzero"`
}

// id is the run's own or, for one that has none yet, follows from how it started.
func (h *Header) id() string {
	sum := sha256.Sum256(fmt.Append(nil, h.Started.UnixNano(), h.Fingerprint))
	return cmp.Or(h.ID, hex.EncodeToString(sum[:4]))
}

// A Price is in US dollars per million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// Cached is nil if cached input costs the same as any other.
	Cached *float64 `json:"cached,omitempty"`
}

// Cost returns what t cost in US dollars, or nil if that is unknown.
func (h *Header) Cost(t schema.Trial) *float64 {
	p, priced := h.Prices[t.Agent]
	if !priced || t.Usage == nil {
		return t.CostUSD
	}
	u := t.Usage
	input := float64(u.InputTokens) * p.Input
	if p.Cached != nil {
		input = float64(u.InputTokens-u.CachedTokens)*p.Input + float64(u.CachedTokens)**p.Cached
	}
	return new((input + float64(u.OutputTokens)*p.Output) / 1e6)
}

// A Shard is one of Count parts of a run. Index counts from 0, and the zero
// value is the whole run.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

const maxShards = 100_000

// ParseShard reads "I/N". Schedulers count from 0 or from 1, so both work: 0/N
// and N/N are the same shard.
func ParseShard(s string) (Shard, error) {
	if s == "" {
		return Shard{}, nil
	}
	left, right, _ := strings.Cut(s, "/")
	i, errI := strconv.Atoi(strings.TrimSpace(left))
	n, errN := strconv.Atoi(strings.TrimSpace(right))
	if errI != nil || errN != nil || n < 1 || n > maxShards || i < 0 || i > n {
		return Shard{}, fmt.Errorf("bad shard %q (want I/N such as 2/4, with I at most N and N from 1 to %d)", s, maxShards)
	}
	return Shard{Index: i % n, Count: n}, nil
}

func (s Shard) String() string {
	switch {
	case s.Count == 0:
		return "none"
	case s.Index == 0:
		return fmt.Sprintf("%d/%[1]d (or 0/%[1]d)", s.Count)
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// A trialLine is a trial with its bulky parts last, where a reader can cut them
// off without parsing them.
type trialLine struct {
	schema.Trial
	Steps      []schema.Step    `json:"steps"`
	Stderr     string           `json:"stderr,omitempty"`
	Transcript string           `json:"transcript,omitempty"`
	Messages   []schema.Message `json:"messages,omitempty"`
}

var bulkStart = []byte(`,"steps":[`)

func encodeTrial(t schema.Trial) ([]byte, error) {
	line := trialLine{Trial: t, Steps: append([]schema.Step{}, t.Steps...), Stderr: t.Stderr}
	if t.Answer != nil {
		answer := *t.Answer
		line.Transcript, answer.Transcript = answer.Transcript, ""
		line.Messages, answer.Messages = answer.Messages, nil
		line.Answer = &answer
	}
	data, err := json.Marshal(line)
	return append(data, '\n'), err
}

func decodeTrial(data []byte, withSteps bool) (schema.Trial, error) {
	if at := bytes.Index(data, bulkStart); at >= 0 && !withSteps {
		data = data[:at+1]
		data[at] = '}'
		defer func() { data[at] = ',' }()
	}
	var line trialLine
	if err := json.Unmarshal(data, &line); err != nil {
		return schema.Trial{}, err
	}
	t := line.Trial
	switch t.Status {
	case schema.Answered, schema.TimedOut, schema.AgentError, schema.ProviderError:
	default:
		return t, fmt.Errorf("unknown status %q", t.Status)
	}
	if len(line.Steps) > 0 {
		t.Steps = line.Steps
	}
	t.Stderr = line.Stderr
	if t.Answer != nil {
		t.Answer.Transcript, t.Answer.Messages = line.Transcript, line.Messages
	}
	return t, nil
}

// ReadHeader returns an error that matches fs.ErrNotExist if dir holds no run.
func ReadHeader(dir string) (*Header, error) {
	path := filepath.Join(dir, headerFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var h Header
	err = json.Unmarshal(data, &h)
	switch {
	case h.Format > formatVersion:
		return nil, fmt.Errorf("%s: format %d is newer than this rcabench reads (%d): use rcabench %s or later", path, h.Format, formatVersion, h.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case h.Format < 1 || h.Repeats < 1 || len(h.Agents) == 0 || len(h.Conditions) == 0,
		h.Shard.Count > maxShards || h.Shard.Index < 0 || h.Shard.Index >= max(1, h.Shard.Count):
		return nil, fmt.Errorf("%s does not describe a run of rcabench", path)
	}
	return &h, nil
}

// eachLine calls visit with each whole line of a file, and returns the bytes
// that they take. A last line with no newline is a write that was cut short.
func eachLine(path string, visit func(line []byte) error) (size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(make([]byte, 256<<10), maxLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n') + 1
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	n := 1
	for ; lines.Scan(); n++ {
		size += int64(len(lines.Bytes()))
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := visit(line); err != nil {
				return 0, fmt.Errorf("%s:%d: damaged line: %w", path, n, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return 0, fmt.Errorf("%s:%d: line is longer than the limit of %d bytes", path, n, maxLine)
	}
	return size, lines.Err()
}

// WriteFile replaces a file whole or not at all.
func WriteFile(path string, write func(io.Writer) error) error {
	f, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	w := bufio.NewWriter(f)
	if err := write(w); err != nil {
		f.Close()
		return err
	}
	if err := errors.Join(w.Flush(), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
