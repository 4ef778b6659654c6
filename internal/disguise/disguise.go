// Package disguise keeps an agent from recognising a case that it has seen.
package disguise

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

const secondsInYear = 365 * 24 * 60 * 60

// A Disguise moves a case in time and renames its traces and spans, so that an
// agent cannot match one trial of a case with another by either. It depends only
// on the case, the condition and the repeat: agents are compared on the same
// rows, and resumed and sharded runs agree.
type Disguise uint64

// Of returns the disguise of one trial.
func Of(digest string, c schema.Condition, repeat int) Disguise {
	return Disguise(xxh3.HashString(fmt.Sprintln(digest, c.NoiseLevel, c.MissingRatio, repeat)))
}

// ShiftSeconds goes back by up to a year, so that no case lies in the future.
func (d Disguise) ShiftSeconds() int64 { return -1 - int64(d%secondsInYear) }

// renamer returns a function that keeps the usual lengths of ids: 16 digits, or 32.
// A case has tens of thousands, so they are cut from one string of about size bytes.
func (d Disguise) renamer(size int) func(id string) string {
	var all strings.Builder
	all.Grow(size)
	return func(id string) string {
		if id == "" {
			return ""
		}
		sum, n := xxh3.HashString128Seed(id, uint64(d)).Bytes(), 16
		if len(id) <= 16 {
			n = 8
		}
		var digits [32]byte
		start := all.Len()
		all.Write(hex.AppendEncode(digits[:0], sum[:n]))
		return all.String()[start:]
	}
}

var spanID = regexp.MustCompile(`\b[0-9a-f]{16}\b`)

// Apply returns a copy of b in disguise.
func (d Disguise) Apply(b *schema.Bundle) *schema.Bundle {
	out := &schema.Bundle{Case: b.Case, Telemetry: b.Clone()}
	d.ApplyInPlace(out)
	return out
}

// ApplyInPlace is Apply for a bundle whose rows nobody else holds.
func (d Disguise) ApplyInPlace(b *schema.Bundle) {
	query.RetimeInPlace(b, func(t schema.Time) schema.Time { return t.Add(time.Duration(d.ShiftSeconds()) * time.Second) })
	rename := d.renamer(64*len(b.Traces) + 32*len(b.Logs))
	for i := range b.Traces {
		s := &b.Traces[i]
		s.TraceID, s.SpanID, s.ParentID = rename(s.TraceID), rename(s.SpanID), rename(s.ParentID)
	}
	for i := range b.Logs {
		l := &b.Logs[i]
		renamed := rename(l.TraceID)
		// A line that prints its trace's id often prints its span's too.
		if len(l.TraceID) >= 16 && strings.Contains(l.Message, l.TraceID) {
			parts := strings.Split(l.Message, l.TraceID)
			for j, part := range parts {
				parts[j] = spanID.ReplaceAllStringFunc(part, rename)
			}
			l.Message = strings.Join(parts, renamed)
		}
		l.TraceID = renamed
	}
}
