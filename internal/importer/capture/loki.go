package capture

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rcabench/rcabench/schema"
)

// A page has as many lines as Loki allows by default, and fewer if it refuses.
const (
	mostLines  = 5000
	leastLines = 50
)

type lokiStream struct {
	Labels  jsontext.Value     `json:"stream"`
	Entries [][]jsontext.Value `json:"values"`
}

// A lokiCursor pages through the lines of one selector.
type lokiCursor struct {
	*puller
	selector string
	limit    int
	// next is the first nanosecond whose lines are yet to be read.
	next int64
}

func (p *puller) loki() error {
	// Otherwise each line's structured metadata passes for labels of its stream.
	p.header.Set("X-Loki-Response-Encoding-Flags", "categorize-labels")
	selectors := p.matches(`{service_name=~".+"}`)
	for i, selector := range selectors {
		c := &lokiCursor{puller: p, selector: selector, limit: mostLines}
		for j, w := range p.Windows {
			c.next = 0
			work := whole.split(i, len(selectors)).split(j, len(p.Windows))
			if err := p.inSlices([]schema.Window{w}, time.Millisecond, lokiSlice, work, c.read); err != nil {
				return err
			}
		}
	}
	return nil
}

// lokiSlice is short so that progress shows: a slice takes as many pages as it needs.
const lokiSlice = 5 * time.Minute

// read goes on where it stopped, if a wider slice failed halfway.
func (c *lokiCursor) read(w schema.Window) error {
	c.next = max(c.next, int64(w.Start)*1000)
	for end := int64(w.End+1) * 1000; c.next < end; {
		streams, err := c.page(end)
		if errors.Is(err, errTooMuch) {
			c.limit = max(c.limit/2, leastLines)
		}
		if err != nil {
			return err
		}
		lines, last := survey(streams)
		next := end
		if lines >= c.limit {
			// More lines may have the last one's time, so all of those wait for the next page.
			next, streams = last, before(streams, last)
		}
		if next <= c.next {
			return fmt.Errorf("%d lines or more have the time %s, and no page can hold them "+
				"(list narrower selectors under match)", lines, schema.Time(c.next/1000))
		}
		reply, err := json.Marshal(streams, jsonOptions)
		if err == nil {
			err = c.feed(reply)
		}
		if err != nil {
			return err
		}
		c.next = next
	}
	return nil
}

func (c *lokiCursor) page(end int64) ([]lokiStream, error) {
	var reply promReply[struct {
		Type    string       `json:"resultType"`
		Streams []lokiStream `json:"result"`
	}]
	_, err := c.get("loki/api/v1/query_range", url.Values{
		"query": {c.selector}, "direction": {"forward"}, "limit": {strconv.Itoa(c.limit)},
		"start": {strconv.FormatInt(c.next, 10)}, "end": {strconv.FormatInt(end, 10)},
	}, &reply)
	if err == nil {
		err = reply.check()
	}
	if err == nil && reply.Data.Type != "streams" {
		err = fmt.Errorf(`match %q gives no lines (want a selector such as {namespace="shop"})`, c.selector)
	}
	return reply.Data.Streams, err
}

// nanosOf is 0 for an entry without a time, which the sink refuses.
func nanosOf(entry []jsontext.Value) int64 {
	if len(entry) == 0 {
		return 0
	}
	nanos, _ := strconv.ParseInt(strings.Trim(string(entry[0]), `"`), 10, 64)
	return nanos
}

func survey(streams []lokiStream) (lines int, last int64) {
	for _, s := range streams {
		lines += len(s.Entries)
		for _, entry := range s.Entries {
			last = max(last, nanosOf(entry))
		}
	}
	return lines, last
}

func before(streams []lokiStream, nanos int64) []lokiStream {
	for i, s := range streams {
		streams[i].Entries = slices.DeleteFunc(s.Entries, func(entry []jsontext.Value) bool {
			return nanosOf(entry) >= nanos
		})
	}
	return streams
}
