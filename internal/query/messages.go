package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A templater tells kinds of log line apart by their shape, and knows no wording.
type templater struct {
	register
	// rich is set for format 2, whose lines name pods, tenants and exceptions.
	rich    bool
	pattern []byte
}

func newTemplater(b *schema.Bundle) *templater {
	return &templater{register: newRegister(b.Topology), rich: b.Format >= 2}
}

// Template is the same for the lines of one node and level that differ only in numbers,
// ids, the request's slice and the frames of a stack trace.
func Template(l schema.Log) string {
	return newTemplater(&schema.Bundle{Case: schema.Case{Format: 2}}).key(&l)
}

func (t *templater) key(l *schema.Log) string {
	message := l.Message[:min(len(l.Message), 2*maxExcerpt)]
	if t.rich {
		message = excerpt(l.Message, "")
		if !strings.Contains(l.Message, "\n") && len(l.Message) > maxShown {
			// Where an excerpt is cut depends on the length of the numbers before it.
			message = l.Message[:min(len(l.Message), maxMessage)]
		}
		attributes := t.decode(l.Attributes)
		for _, value := range []string{l.Instance, attributes[schema.KeyTenant], attributes[schema.KeyZone], attributes[schema.KeySize]} {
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
func (t *templater) appendPattern(message string) {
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

var failingStatuses = []string{"429", "500", "502", "503", "504"}

const (
	// maxShown is the longest message that a description gives whole.
	maxShown = 320
	// maxPiece is the length of each further piece that is taken from a longer one.
	maxPiece = 140
)

// exception finds the name of an exception, as most languages write it.
var exception = regexp.MustCompile(`[\w.$]*(?:Exception|Error)\b|\bpanic:|\b(?:err|error|exception)"?[=:]`)

// excerpt shortens a message to its start and to what an engineer would look for in
// the rest: the text that was asked for, and the first and the last exception.
func excerpt(message, wanted string) string {
	message = strings.TrimRight(message, "\r\n")
	first, rest, _ := strings.Cut(message, "\n")
	if len(message) <= maxShown && strings.Count(rest, "\n") == 0 {
		return message
	}
	pieces := []string{excerptOfLine(first, wanted)}
	// In a stack trace the frames are indented, and what was thrown is not.
	var thrown []string
	for line := range strings.Lines(rest) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != ' ' && line[0] != '\t' && exception.MatchString(line) {
			thrown = append(thrown, line)
		} else if wanted != "" && len(pieces) == 1 && containsFold(line, wanted) {
			pieces = append(pieces, excerptOfLine(strings.TrimSpace(line), wanted))
		}
	}
	for _, line := range slices.Compact(spread(thrown, 2)) {
		pieces = append(pieces, text.Clip(line, maxExcerpt))
	}
	s := strings.Join(pieces, " … ")
	if rest != "" {
		s += fmt.Sprintf(" [%d lines]", strings.Count(message, "\n")+1)
	}
	return s
}

func excerptOfLine(line, wanted string) string {
	if len(line) <= maxShown {
		return line
	}
	var starts []int
	for _, at := range spread(exception.FindAllStringIndex(line[maxExcerpt-maxPiece/2:], -1), 2) {
		starts = append(starts, maxExcerpt-maxPiece/2+at[0])
	}
	if len(starts) == 0 {
		starts = append(starts, len(line)-maxPiece)
	}
	if at := strings.Index(strings.ToLower(line), strings.ToLower(wanted)); wanted != "" && at >= 0 {
		starts = append(starts, min(at, len(line)))
	}
	slices.Sort(starts)
	s, shown := line[:maxExcerpt], maxExcerpt
	for _, start := range starts {
		if start > shown {
			s, shown = s+"…", start
		}
		end := max(shown, min(start+maxPiece, len(line)))
		s, shown = s+line[shown:end], end
	}
	if shown < len(line) {
		s += "…"
	}
	return strings.ToValidUTF8(s, "")
}

// clipMiddle keeps both ends of a long message, since the exception may be at either.
func clipMiddle(message string, limit int) string {
	if len(message) <= limit {
		return message
	}
	return text.Clip(message, limit/2) + strings.ToValidUTF8(message[len(message)-limit/2:], "")
}
