package replay

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/rcabench/rcabench/schema"
)

// A call is one request being answered. The methods that read a parameter return
// their fallback if it is absent or bad, and keep the first fault in err.
type call struct {
	*recording
	request *http.Request
	ctx     context.Context
	err     error
	// free is set unless the request was charged as a data query.
	free bool
	// rows counts the points, lines, spans or alerts of the answer.
	rows     int
	warnings []string
	// limit is how many series or names Prometheus may return; 0 is all.
	limit int
	// shown is the bundle's rows that the answer was made from.
	shown schema.Telemetry
	// missing is what the request named and the case does not have.
	missing []schema.MissingName
}

func (c *call) get(name string) string { return c.request.Form.Get(name) }

func (c *call) fail(name, want string) {
	if c.err == nil {
		c.err = fmt.Errorf("invalid parameter %q: got %.100q, want %s", name, c.get(name), want)
	}
}

func (c *call) require(want string, names ...string) {
	for _, name := range names {
		if c.get(name) == "" {
			c.fail(name, want)
		}
	}
}

func parameter[T any](c *call, name string, fallback T, want string, parse func(string) (T, bool)) T {
	if text := c.get(name); text != "" {
		if v, ok := parse(text); ok {
			return v
		}
		c.fail(name, want)
	}
	return fallback
}

func (c *call) count(name string, fallback int) int {
	return parameter(c, name, fallback, "a whole number that is not negative", func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && n >= 0
	})
}

func (c *call) flag(name string, fallback bool) bool {
	return parameter(c, name, fallback, "true or false", func(text string) (bool, bool) {
		v, err := strconv.ParseBool(text)
		return v, err == nil
	})
}

// duration reads seconds, or a duration as Prometheus writes it.
func (c *call) duration(name string, fallback time.Duration) time.Duration {
	return parameter(c, name, fallback, "a duration of 1ms or more, such as 15s", func(text string) (time.Duration, bool) {
		if seconds, err := strconv.ParseFloat(text, 64); err == nil {
			return time.Duration(math.Round(seconds*1e3)) * time.Millisecond, seconds >= 0.001 && seconds < 1e9
		}
		d, err := model.ParseDuration(text)
		return time.Duration(d), err == nil && d > 0
	})
}

// Times are read between these, at which nanoseconds still fit 64 bits with
// room for a range.
var earliest, latest = time.Date(1800, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// readTime reads RFC 3339 or Unix seconds.
func readTime(text string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339Nano, text)
	if seconds, bad := strconv.ParseFloat(text, 64); bad == nil && math.Abs(seconds) < 1e11 {
		t, err = time.UnixMilli(int64(math.Round(seconds*1e3))), nil
	}
	return t, err == nil && t.After(earliest) && t.Before(latest)
}

// skew is how far past the end of the incident a row's own clock may put it.
const skew = 2 * time.Second

// leeway is how far a range may run past the recording before it is moved.
const leeway = 30 * time.Second

// within returns the start of a range, moved back by as much as the agent's clock
// has carried its end past the recording's, in whole steps. So "the last five
// minutes" are those of the incident, however long the trial.
//
// It refuses a range that is backwards, or that still lies wholly after the
// recording, where an empty answer would pass for an outage.
func (c *call) within(start, end time.Time, step time.Duration) time.Time {
	lag := min(end.Sub(c.now), time.Since(c.opened)+skew)
	if (lag > leeway || start.After(c.now.Add(skew))) && !end.Before(start) {
		start = start.Add(-(lag + step - 1).Truncate(step))
	}
	switch {
	case c.err != nil:
	case start.After(c.now.Add(skew)):
		c.err = fmt.Errorf("the range starts after the recording ends, at %s: ask for an earlier one", c.now.Format(time.RFC3339))
	case end.Before(start):
		c.err = fmt.Errorf("the end, %s, is before the start, %s", end.UTC().Format(time.RFC3339), start.UTC().Format(time.RFC3339))
	}
	return start
}

// upToNow returns t, or the end of the recording if that is earlier.
func (c *call) upToNow(t time.Time) time.Time {
	if t.After(c.now) {
		return c.now
	}
	return t
}

// lacks is the error for a signal that the case does not have at all.
func lacks(signal string) error {
	return statusError{http.StatusUnprocessableEntity, fmt.Errorf("this case has no %s", signal)}
}
