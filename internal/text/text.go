// Package text reads the files that people type, and prints what they and their
// agents wrote, safely.
package text

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader yields UTF-8 from r, which a byte order mark may declare to be UTF-16.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, utf.BOMOverride(utf.UTF8.NewDecoder()))
}

// ReadFile returns a text file as UTF-8, and refuses one of more than limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(NewReader(f), limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", path, limit)
	}
	return data, err
}

// Line spells out the control characters in s, so that it stays one inert line
// in a terminal.
func Line(s string) string { return escape(s, "") }

// logCommand matches the start of a line that GitHub's runner would obey.
var logCommand = regexp.MustCompile(`(?m)^([\s\p{Z}]*)::`)

// Block is Line, but keeps newlines and tabs. Its lines stay inert in a CI log too.
func Block(s string) string { return logCommand.ReplaceAllString(escape(s, "\n\t"), `$1\::`) }

func escape(s, keep string) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, c := range s {
		isControl := unicode.IsControl(c) || c > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, c)
		if isControl && !strings.ContainsRune(keep, c) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			b.WriteRune(c)
		}
	}
	// The runner obeys this older form anywhere in a line.
	return strings.ReplaceAll(b.String(), "##[", `##\[`)
}

// Clip keeps the whole characters in the first limit bytes of s, and marks a cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Or lists choices as "a, b or c".
func Or[S ~string](choices []S) string {
	var b strings.Builder
	for i, c := range choices {
		switch {
		case i == 0:
		case i == len(choices)-1:
			b.WriteString(" or ")
		default:
			b.WriteString(", ")
		}
		b.WriteString(string(c))
	}
	return b.String()
}
