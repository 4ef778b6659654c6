// Package logline shortens log lines, and tells their kinds apart by shape.
package logline

import (
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// A Templater gives lines their templates. It is not safe for concurrent use.
type Templater struct {
	// rich is set for format 2, whose lines name pods, tenants and exceptions.
	rich    bool
	pattern []byte
	// slices holds the tenant, zone and size that some attributes give.
	slices map[schema.Pairs][3]string
}

// NewTemplater returns one for the lines of a case in a format.
func NewTemplater(format int) *Templater {
	return &Templater{rich: format >= 2, slices: map[schema.Pairs][3]string{}}
}

func (t *Templater) sliceOf(attributes schema.Pairs) [3]string {
	slice, known := t.slices[attributes]
	if !known {
		m := attributes.Map()
		slice = [3]string{m[schema.KeyTenant], m[schema.KeyZone], m[schema.KeySize]}
		t.slices[attributes] = slice
	}
	return slice
}

// Template is the same for the lines of one node and level that differ only in numbers
// and ids or, in format 2, in the request's slice and the frames of a stack trace.
func (t *Templater) Template(l *schema.Log) string {
	message := l.Message[:min(len(l.Message), 2*maxExcerpt)]
	if t.rich {
		message = Excerpt(l.Message, "")
		if !strings.Contains(l.Message, "\n") && len(l.Message) > maxShown {
			// Where an excerpt is cut depends on the length of the numbers before it.
			message = l.Message[:min(len(l.Message), maxCompared)]
		}
		slice := t.sliceOf(l.Attributes)
		for _, value := range append(slice[:], l.Instance) {
			if len(value) > 2 {
				message = strings.ReplaceAll(message, value, "0")
			}
		}
	}
	t.pattern = append(append(t.pattern[:0], l.Node...), 0)
	t.pattern = append(append(t.pattern, l.Level...), 0)
	t.appendPattern(message)
	return string(t.pattern)
}

// appendPattern appends a message without the words that hold a digit. The HTTP
// statuses of failure stay, so as not to vanish among successes.
func (t *Templater) appendPattern(message string) {
	for i := 0; i < len(message); {
		end, digits := i, false
		for ; end < len(message); end++ {
			c := message[end]
			isDigit, isLetter := '0' <= c && c <= '9', 'a' <= c|0x20 && c|0x20 <= 'z'
			// What follows a number after a dot or a dash is a part of it: 1.5s, or a UUID.
			joins := t.rich && digits && (c == '.' || c == '-')
			if !isDigit && !isLetter && !joins {
				break
			}
			digits = digits || isDigit
		}
		end = max(end, i+1)
		word := message[i:end]
		if !digits || slices.Contains(failingStatuses, word) {
			t.pattern = append(t.pattern, word...)
		}
		i = end
	}
}

// maxCompared is how many bytes of a line decide its template.
const maxCompared = 2000

var failingStatuses = []string{"429", "500", "502", "503", "504"}
