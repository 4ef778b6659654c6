package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
)

func (set nodeSet) checkSeries(s *Series) error {
	if s.Name == "" || len(s.Times) != len(s.Values) {
		return fmt.Errorf("series %q of %q is nameless, or has not one value for each time", s.Name, s.Node)
	}
	if worse := s.Meaning.Worse; worse != "" && worse != Higher && worse != Lower {
		return fmt.Errorf("series %q of %q is worse when %q (want higher or lower)",
			s.Name, s.Node, worse)
	}
	for i, v := range s.Values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("series %q of %q is %v at %s (leave out a point that was not measured)",
				s.Name, s.Node, v, s.Times[i])
		}
		if i > 0 && s.Times[i] <= s.Times[i-1] {
			return fmt.Errorf("the times of series %q of %q do not rise at %s", s.Name, s.Node, s.Times[i])
		}
	}
	return set.checkOptional("a series", s.Node)
}

func (set nodeSet) checkMetric(s *Series) error {
	return cmp.Or(set.check("a series", s.Node), set.checkSeries(s))
}

func checkDistinctSeries(metrics []Series) error {
	metrics = sorted(metrics, compareSeries)
	for i := 1; i < len(metrics); i++ {
		s := &metrics[i]
		if compareSeries(&metrics[i-1], s) == 0 {
			return fmt.Errorf("series %q of %q is there twice, with the same instance and labels", s.Name, s.Node)
		}
	}
	return nil
}

func (set nodeSet) checkSpan(s *Span) error {
	switch {
	case s.TraceID == "" || s.SpanID == "":
		return fmt.Errorf("span %q of %q lacks a trace id or a span id", s.Name, s.Node)
	case s.DurationUS < 0:
		return fmt.Errorf("span %s has a negative duration", s.SpanID)
	case s.Status != "ok" && s.Status != "error":
		return fmt.Errorf("span %s has status %q (want ok or error)", s.SpanID, s.Status)
	}
	return set.check("a span", s.Node, s.Peer)
}

func (set nodeSet) checkLog(l *Log) error {
	if !slices.Contains([]string{"info", "warn", "error", "debug", ""}, l.Level) {
		return fmt.Errorf("a log line has level %q (want debug, info, warn or error)", l.Level)
	}
	return set.check("a log line", l.Node)
}

func (set nodeSet) checkAlert(a *Alert) error { return set.checkOptional("an alert", a.Node) }

func (set nodeSet) checkEvent(e *Event) error {
	if endsEarly(e.Time, e.End) {
		return fmt.Errorf("the event %q ends before it starts", e.Message)
	}
	return set.checkOptional("an event", e.Node)
}

func checkDistinctChanges(events []Event) error {
	seen := map[string]bool{}
	for _, e := range events {
		if e.ID != "" && seen[e.ID] {
			return fmt.Errorf("two changes have the id %q", e.ID)
		}
		seen[e.ID] = true
	}
	return nil
}

func (set nodeSet) checkObject(o *Object) error {
	switch {
	case o.Kind == "" || o.Name == "" || o.Time == 0:
		return fmt.Errorf("the object %s/%s lacks a kind, a name or a time", o.Kind, o.Name)
	case endsEarly(o.Time, o.End):
		return fmt.Errorf("a state of %s/%s ends before it starts", o.Kind, o.Name)
	case o.Manifest != "" && !json.Valid([]byte(o.Manifest)):
		return fmt.Errorf("the manifest of %s/%s is not JSON", o.Kind, o.Name)
	}
	return set.checkOptional("an object", o.Node)
}

func checkOneStateAtATime(objects []Object) error {
	end := func(o *Object) Time { return cmp.Or(o.End, math.MaxInt64) }
	objects = sorted(objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(end(a), end(b)))
	})
	type identity struct{ kind, namespace, name string }
	heldUntil := map[identity]Time{}
	for _, o := range objects {
		id := identity{o.Kind, o.Namespace, o.Name}
		if heldUntil[id] > o.Time {
			return fmt.Errorf("%s/%s has two states at %s", o.Kind, o.Name, o.Time)
		}
		heldUntil[id] = end(&o)
	}
	return nil
}
