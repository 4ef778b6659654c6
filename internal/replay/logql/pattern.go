package logql

import (
	"errors"
	"regexp"
	"strings"
)

var capture = regexp.MustCompile(`<([a-zA-Z_]\w*)>`)

// A pattern is captures such as <status> or <_>, with text around them.
type pattern struct {
	// texts has one more than names: that before each capture, and that after the last.
	texts, names []string
}

func parsePattern(source string) (pattern, error) {
	p := pattern{texts: capture.Split(source, -1)}
	for i, found := range capture.FindAllStringSubmatch(source, -1) {
		if i > 0 && p.texts[i] == "" {
			return p, errors.New("a pattern needs text between two captures")
		}
		p.names = append(p.names, found[1])
	}
	return p, nil
}

// captures returns what the captures take, as far as the line fits. One whose
// following text is not there takes the rest.
func (p pattern) captures(line string) (values []string, fits bool) {
	rest, fits := strings.CutPrefix(line, p.texts[0])
	for i := 0; fits && i < len(p.names); i++ {
		value := rest
		rest = ""
		if after := p.texts[i+1]; after != "" {
			value, rest, fits = strings.Cut(value, after)
		}
		values = append(values, value)
	}
	return values, fits && rest == ""
}

func patternParser(source string) (step, error) {
	p, err := parsePattern(source)
	if err == nil && strings.Trim(strings.Join(p.names, ""), "_") == "" {
		err = errors.New("pattern needs a named capture, such as <status>")
	}
	return func(e *entry) bool {
		values, _ := p.captures(e.text)
		for i, value := range values {
			if p.names[i] != "_" {
				e.extract(p.names[i], value)
			}
		}
		return true
	}, err
}
