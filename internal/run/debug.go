package run

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/rcabench/rcabench/internal/run/secret"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/metrics"
	"github.com/rcabench/rcabench/schema"
)

// Debug plays the first selected case once for each agent, under the last
// condition and with no time limit. What the agent sees, asks and prints goes to
// o.Stderr as it happens, and the verdict to out. Nothing is recorded.
func Debug(ctx context.Context, o Options, out io.Writer) error {
	o.Config.Benchmark.Limit = 1
	return withPlan(ctx, o, o.Stderr, func(p *plan) error {
		c, jobs, err := p.sample()
		if err != nil {
			return err
		}
		live := p.referee.live
		for _, j := range jobs {
			fmt.Fprintf(live, "== %s on case %s (%s)\n", j.player.Name, c.ID, describe(j.key.Condition))
			played, err := p.referee.play(ctx, j)
			if err != nil {
				return err
			}
			if !j.player.outside {
				fmt.Fprint(live, played.Stderr)
			}
			if a := played.Answer; a != nil && a.Transcript != "" {
				fmt.Fprintf(live, "-- transcript\n%s\n", a.Transcript)
			}
			fmt.Fprint(out, text.Block(verdict(p.resultsOf(c, played.Trial))))
		}
		return nil
	})
}

// verdict describes the one trial of r.
func verdict(r *schema.Results) string {
	c, t := r.Cases[0], r.Trials[0]
	var b strings.Builder
	spent := text.Count(t.Supplements, "supplement")
	if t.Episode != nil {
		spent = text.Count(t.Episode.Actions, "step")
	}
	fmt.Fprintf(&b, "%s on case %s: %s after %s\n", t.Agent, c.ID, t.Status, spent)
	if t.Error != "" {
		fmt.Fprintf(&b, "error:   %s\n", t.Error)
	}
	if t.Answer != nil {
		answer := *t.Answer
		answer.Transcript, answer.Messages = "", nil
		spelled, _ := json.Marshal(answer)
		fmt.Fprintf(&b, "answer:  %s\n", spelled)
	}
	scores, err := metrics.Score(r)
	if err != nil {
		return b.String() + "verdict: none: " + err.Error() + "\n"
	}
	causes := "no fault"
	if len(c.Truth.RootCauses) > 0 {
		spelled, _ := json.Marshal(c.Truth.RootCauses)
		causes = string(spelled)
	}
	verdict := "right"
	if v := scores.Trial(0); !v.Scored {
		verdict = "not scored"
	} else if !v.Right {
		verdict = "wrong: " + v.Mistake
	}
	return b.String() + fmt.Sprintf("truth:   %s\nverdict: %s\n", causes, verdict)
}

// A liveWriter passes on whole lines, without secrets or control characters.
type liveWriter struct {
	out     io.Writer
	secrets *secret.Set

	mu   sync.Mutex
	line []byte
}

const maxLiveLine = 64 << 10

func (w *liveWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.line = append(w.line, data...)
	if len(w.line) > maxLiveLine {
		w.pass(len(w.line))
	} else {
		w.pass(bytes.LastIndexByte(w.line, '\n') + 1)
	}
	return len(data), nil
}

func (w *liveWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pass(len(w.line))
}

func (w *liveWriter) pass(n int) {
	fmt.Fprint(w.out, text.Block(w.secrets.Hide(strings.ReplaceAll(string(w.line[:n]), "\r\n", "\n"))))
	w.line = w.line[n:]
}
