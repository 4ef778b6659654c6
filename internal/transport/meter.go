package transport

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/rcabench/rcabench/schema"
)

const (
	// Listings are free, so their number needs a bound of its own.
	maxListings     = 1000
	maxListingReply = 1 << 10
	// maxFreeSteps bounds the record of listings, probes and refusals together.
	maxFreeSteps = 2 * maxListings
	maxMissing   = 50
)

// A Meter is the replay.Meter of one trial. It charges the agent's requests to the
// rounds that its supplements draw on too.
type Meter struct {
	budget *Budget
	// room is for further queries, in the last round that they opened.
	room      int
	listings  int
	freeSteps int
}

// NewMeter charges b.
func NewMeter(b *Budget) *Meter { return &Meter{budget: b} }

// Admit implements replay.Meter. A data query that finds no room in the last
// round that such queries opened spends another.
func (m *Meter) Admit(listing bool) error {
	b := m.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.finished:
		return errTrialOver
	case listing && m.listings == maxListings:
		return fmt.Errorf("past the limit of %d listings in a trial", maxListings)
	case listing:
		m.listings++
	case m.room > 0:
		m.room--
	default:
		if err := b.takeRound(); err != nil {
			return err
		}
		m.room = schema.MaxQueries - 1
	}
	return nil
}

// Record implements replay.Meter.
func (m *Meter) Record(call schema.ReplayCall) (id string) {
	b := m.budget
	limit := maxStepReply / schema.MaxQueries
	if call.Listing {
		limit = maxListingReply
	}
	// Queries are full of < and >, which should stay readable.
	var written bytes.Buffer
	enc := json.NewEncoder(&written)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(clip(call.Request, maxStepQuery))
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.finished || call.Listing && m.freeSteps == maxFreeSteps {
		return ""
	}
	if call.Listing {
		m.freeSteps++
	}
	b.rows += call.Rows
	if !call.Listing || len(call.Missing) > 0 {
		b.replay.Queries++
	}
	if len(call.Missing) > 0 {
		b.replay.Unmatched++
		room := maxMissing - len(b.replay.Missing)
		b.replay.Missing = append(b.replay.Missing, call.Missing[:min(len(call.Missing), room)]...)
	}
	step := schema.Step{Request: bytes.TrimSpace(written.Bytes()), Reply: clip(call.Reply, limit)}
	return b.addReply([]schema.Result{{Telemetry: call.Shown}}, step)
}
