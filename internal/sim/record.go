package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// records is what a simulation has noted. Spans and log lines are kept as numbers,
// and put into words only if they are asked for: most simulations are twins and
// trials whose text nobody reads.
type records struct {
	lives []Life
	// The rest is only ever appended to, so forks share what there was.
	series []SeriesInfo
	frames [][]float64
	// tallies holds the totals at each frame.
	tallies []Totals
	spans   journal[spanRecord]
	logs    journal[logRecord]
	events  []schema.Event
	pods    []PodState
	// muted stops log lines, and untraced spans.
	muted, untraced bool
}

func (r records) fork() records {
	r.lives = slices.Clone(r.lives)
	r.series = slices.Clip(r.series)
	r.frames = slices.Clip(r.frames)
	r.tallies = slices.Clip(r.tallies)
	r.spans = r.spans.fork()
	r.logs = r.logs.fork()
	r.events = slices.Clip(r.events)
	r.pods = slices.Clip(r.pods)
	return r
}

// Mute drops the spans and log lines, and records no more. It changes nothing else,
// and makes a fork cheaper when only its series are read.
func (s *Sim) Mute() {
	s.muted, s.logs = true, journal[logRecord]{}
	s.Untrace()
}

// Untrace is Mute for the spans alone.
func (s *Sim) Untrace() { s.untraced, s.spans = true, journal[spanRecord]{} }

// TotalsAt returns the counts as they stood at a frame.
func (s *Sim) TotalsAt(frame int) Totals { return s.tallies[frame] }

// Lives lists every replica so far, in order of creation. It is read-only.
func (s *Sim) Lives() []Life { return s.lives }

// PodStates lists each state of each replica, in order of time. It is read-only.
func (s *Sim) PodStates() []PodState { return s.pods }

type spanRecord struct {
	key, origin, trace       uint64
	start, duration          int64
	outcome                  outcome
	step, life               int32
	attempt                  int32
	requestBytes, replyBytes int32
	who                      requester
	marks                    marks
	client, background       bool
}

type logRecord struct {
	at, number int64
	key, trace uint64
	phrase     *phrase
	// outcome and step are set for a line about a call; step is else None.
	outcome    outcome
	step, life int32
	attempt    int32
	who        requester
}

// A tally counts the lines of one kind that an instance has written since the last scrape.
type tally struct {
	phrase  *phrase
	outcome outcome
	lines   int
}

func (s *Sim) recording() bool { return s.now >= Warmup }

// detailed reports whether spans and log lines are being recorded.
func (s *Sim) detailed() bool { return s.now >= s.detailFrom() && !s.muted }

func (s *Sim) detailFrom() int64 { return max(Warmup, s.m.History.Until) }

func (s *Sim) recordServer(c *call, o outcome) {
	if !s.recording() {
		return
	}
	in, took := &s.instances[c.at], s.now-c.arrived
	s.totals.Calls++
	if !c.background {
		in.stats.add(took, o)
	}
	if c.trace != 0 {
		s.recordSpan(c, c.at, c.arrived, o, false)
	}
	switch {
	case o != nil:
		s.logCall(c.at, saysRequestFailed, c, o, took)
	case c.trace != 0:
		s.logCall(c.at, saysServed, c, nil, took)
	}
}

func (s *Sim) recordClient(c *call, l *link, o outcome) {
	if !s.recording() || s.instances[c.from].down {
		return
	}
	took := s.now - c.sent
	l.stats.add(took, o)
	l.retries += int64(min(c.attempt, 1))
	if c.trace != 0 {
		s.recordSpan(c, c.from, c.sent, o, true)
	}
	if o != nil {
		s.logCall(c.from, saysCallFailed, c, o, took)
	}
}

func (s *Sim) recordSpan(c *call, i int32, start int64, o outcome, client bool) {
	if s.untraced {
		return
	}
	s.spans.add(spanRecord{
		key: c.key, origin: c.origin, trace: c.trace, start: start, duration: s.now - start,
		outcome: o, step: c.step, life: s.instances[i].life, attempt: c.attempt, who: c.who,
		marks: c.marks, client: client, background: c.background,
		requestBytes: c.requestBytes, replyBytes: c.replyBytes,
	})
}

// logCall writes a line about a call.
func (s *Sim) logCall(i int32, p *phrase, c *call, o outcome, number int64) {
	if s.mayLog(i, p, o) {
		s.logs.add(logRecord{
			at: s.now, number: number, key: c.key, trace: c.trace, phrase: p, outcome: o,
			step: c.step, life: s.instances[i].life, attempt: c.attempt, who: c.who,
		})
	}
}

// log writes a line that follows from a tick, at some moment in the second before.
func (s *Sim) log(i int32, p *phrase, number int64) {
	if !s.mayLog(i, p, nil) {
		return
	}
	in := &s.instances[i]
	key := Mix(in.key, uint64(s.now)+p.salt)
	at := max(s.now-below(key, Second), s.detailFrom())
	s.logs.add(logRecord{at: at, number: number, key: key, phrase: p, step: None, life: in.life})
}

// mayLog counts a line, unless its instance has written too many like it.
func (s *Sim) mayLog(i int32, p *phrase, o outcome) bool {
	in := &s.instances[i]
	if !s.detailed() || in.down || in.life == None {
		return false
	}
	for at := range in.logged {
		if t := &in.logged[at]; t.phrase == p && t.outcome == o {
			t.lines++
			return t.lines <= s.m.Wording.linesPerScrape()
		}
	}
	in.logged = append(in.logged, tally{p, o, 1})
	return true
}

// Announce adds an event to the telemetry, which shows it once its time has come.
func (s *Sim) Announce(e schema.Event) { s.events = append(s.events, e) }

// Withdraw takes the event with this id out of the telemetry.
func (s *Sim) Withdraw(id string) {
	s.events = slices.DeleteFunc(slices.Clone(s.events), func(e schema.Event) bool { return e.ID == id })
}

func (s *Sim) note(node int32, instance, kind, message string) {
	if s.recording() {
		s.Announce(schema.Event{
			Time: s.m.Clock(s.now), Node: s.m.Nodes[node].Name, Instance: instance, Kind: kind, Message: message,
		})
	}
}
