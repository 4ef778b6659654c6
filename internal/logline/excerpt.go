package logline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
)

const (
	// maxExcerpt is how much of its start a long line keeps.
	maxExcerpt = 200
	// maxShown is the longest message that a description gives whole.
	maxShown = 320
	// maxPiece is the length of each further piece that is taken from a longer one.
	maxPiece = 140
)

// exception finds the name of an exception, as most languages write it.
var exception = regexp.MustCompile(`[\w.$]*(?:Exception|Error)\b|\bpanic:|\b(?:err|error|exception)"?[=:]`)

// Excerpt shortens a message to its start and to what an engineer would look for in
// the rest: the text that was asked for, and the first and the last exception.
func Excerpt(message, wanted string) string {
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
		} else if wanted != "" && len(pieces) == 1 && strings.Contains(strings.ToLower(line), strings.ToLower(wanted)) {
			pieces = append(pieces, excerptOfLine(strings.TrimSpace(line), wanted))
		}
	}
	for _, line := range slices.Compact(ends(thrown)) {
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
	for _, at := range ends(exception.FindAllStringIndex(line[maxExcerpt-maxPiece/2:], -1)) {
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

// ClipMiddle keeps both ends of a long message, since the exception may be at either.
func ClipMiddle(message string, limit int) string {
	if len(message) <= limit {
		return message
	}
	return text.Clip(message, limit/2) + strings.ToValidUTF8(message[len(message)-limit/2:], "")
}

// ends returns the first and the last item.
func ends[T any](items []T) []T {
	if len(items) <= 2 {
		return items
	}
	return []T{items[0], items[len(items)-1]}
}
