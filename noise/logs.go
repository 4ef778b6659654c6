package noise

import (
	"fmt"
	"strings"

	"github.com/rcabench/rcabench/internal/logline"
	"github.com/rcabench/rcabench/schema"
)

const errorShare = 0.1

// These stand in when the reference window has no lines, or no errors, to imitate.
var (
	stockLines = []string{
		"refreshed service discovery, %d endpoints", "flushed %d buffered records", "closed %d idle connections",
		"scheduled cleanup finished in %d ms",
	}
	stockErrors = []string{
		"failed to export telemetry batch of %d items: context deadline exceeded", "client closed the connection after %d ms",
		"rejected malformed request: unexpected end of input at byte %d", "token refresh failed, retrying in %d ms",
	}
)

// unrelatedLogs returns the first n of an endless list of lines. They imitate
// the lines of the reference window, which look like the system's own. In format 1
// those say nothing of the fault. In format 2 they may, so a copy stays within the
// time in which its instance wrote such lines, and none begins or ends a kind of line.
func unrelatedLogs(b *schema.Bundle, seed key, n int) []schema.Log {
	if n == 0 {
		return nil
	}
	var healthy, errors []*schema.Log
	tick := schema.Time(1e6)
	for i := range b.Logs {
		l := &b.Logs[i]
		tick = finer(tick, l.Time)
		if b.Reference.Contains(l.Time) {
			if healthy = append(healthy, l); l.Level == "error" {
				errors = append(errors, l)
			}
		}
	}
	lifeOf := lives(b)
	added := make([]schema.Log, n)
	for i := range added {
		k := seed.at(int64(i))
		models, stock, level := healthy, stockLines, "info"
		if k.at(0).share() < errorShare {
			models, stock, level = errors, stockErrors, "error"
		}
		var model *schema.Log
		if len(models) > 0 {
			model = pick(k.at(1), models)
			added[i] = imitate(*model, k.at(2))
		} else {
			model = &b.Logs[k.at(1).below(len(b.Logs))]
			added[i] = schema.Log{Node: model.Node, Instance: model.Instance, Level: level, Stream: model.Stream}
			added[i].Message = fmt.Sprintf(pick(k.at(2), stock), 1+k.at(3).below(900))
		}
		life := lifeOf(model)
		at := anyTime(b.Case, k.at(4), life.Start, life.End)
		added[i].Time = at - at%tick
	}
	return added
}

// lives returns a function that gives the time in which a line can be imitated.
func lives(b *schema.Bundle) func(*schema.Log) schema.Window {
	if b.Format < 2 {
		all := schema.Window{Start: b.Logs[0].Time, End: b.Logs[len(b.Logs)-1].Time}
		return func(*schema.Log) schema.Window { return all }
	}
	templater := logline.NewTemplater(b.Format)
	byKind := map[[2]string]*schema.Window{}
	byLine := make(map[*schema.Log]*schema.Window, len(b.Logs))
	for i := range b.Logs {
		l := &b.Logs[i]
		kind := [2]string{l.Instance, templater.Template(l)}
		if byKind[kind] == nil {
			byKind[kind] = &schema.Window{Start: l.Time}
		}
		byKind[kind].End, byLine[l] = l.Time, byKind[kind]
	}
	return func(l *schema.Log) schema.Window { return *byLine[l] }
}

// finer returns the largest power of ten, up to tick, that divides t.
func finer(tick, t schema.Time) schema.Time {
	for t%tick != 0 {
		tick /= 10
	}
	return tick
}

// anyTime is uniform over the parts of the two windows from first to last.
func anyTime(c schema.Case, k key, first, last schema.Time) schema.Time {
	var windows [2]schema.Window
	var lengths [2]uint64
	for i, w := range []schema.Window{c.Reference, c.Incident} {
		windows[i] = schema.Window{Start: max(w.Start, first), End: min(w.End, last)}
		lengths[i] = uint64(max(0, windows[i].End-windows[i].Start+1))
	}
	if lengths[0]+lengths[1] == 0 {
		return first
	}
	at := uint64(k) % (lengths[0] + lengths[1])
	if at < lengths[0] {
		return windows[0].Start + schema.Time(at)
	}
	return windows[1].Start + schema.Time(at-lengths[0])
}

// imitate gives a line new ids, since an id that came twice would mark the copy.
func imitate(l schema.Log, k key) schema.Log {
	l.Message, l.TraceID = renewIDs(l.Message, k), renewIDs(l.TraceID, k)
	return l
}

// renewIDs redraws each word of eight or more hexadecimal digits. Equal words
// stay equal, and a decimal number stays decimal.
func renewIDs(text string, k key) string {
	const digits = "0123456789abcdef"
	var out []byte
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i] && text[i] <= 'f') {
			continue
		}
		if word := text[start:i]; len(word) >= 8 && strings.ContainsAny(word, digits[:10]) {
			if out == nil {
				out = []byte(text)
			}
			// The head of a long number is its size, or the date in a timestamp.
			base, keep := 10, len(word)-4
			if strings.ContainsAny(word, digits[10:]) {
				base, keep = 16, 0
			}
			for j, wordKey := keep, k.text(word); j < len(word); j++ {
				out[start+j] = digits[wordKey.at(int64(j)).below(base)]
			}
		}
		start = i + 1
	}
	if out == nil {
		return text
	}
	return string(out)
}
