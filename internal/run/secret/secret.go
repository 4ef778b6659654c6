// Package secret finds the credentials that a run was given, and takes them out
// of whatever it writes.
//
// It works on text that has left the agent, so it does not matter how a key got
// there: printed, quoted by a provider, or cut in two by a limit.
package secret

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[secret]"

const (
	// A value shorter than minLength, such as the key "EMPTY" that local servers
	// take, would match ordinary words. It is hidden only where it was set.
	minLength = 8
	// pieceLength characters in a row of a secret are hidden as the secret is.
	pieceLength = 12
	// A value in a URL's query is taken for a secret from this length on,
	// whatever its name.
	opaqueLength = 20
)

const names = `api[-_]?key|access[-_]?key|private[-_]?key|token|secret(?:[-_]?key)?|pass(?:w(?:or)?d|phrase)|authorization|credentials?`

var (
	optionName   = regexp.MustCompile(`(?i)(^key|(^|[-_])(pass|pwd)|` + names + `)$`)
	variableName = regexp.MustCompile(`(?i)(_key|_pat|(^|_|db|pg)pass|_pwd?|_auth|_cookies?|_creds|webhook(_url)?|` + names + `)(_?\d+)?$`)
	// A name such as SECRET_KEY_BASE has the word inside it. TOKEN_URL only points at one.
	innerName   = regexp.MustCompile(`(?i)(^|_)(secret|password|token|api_?key)_`)
	pointerName = regexp.MustCompile(`(?i)_(url|uri|endpoint|host|file|path|dir|name|id|type|limit|header|env|var)$`)
	headersName = regexp.MustCompile(`(?i)headers?$`)
	// header matches a name and its value, as a=b,c=d, as lines of a: b, or as JSON.
	header      = regexp.MustCompile(`([\w-]+)"?\s*[=:]\s*"?(?i:(?:bearer|basic|token)(?: |%20))?([^,\n"]+)`)
	plainHeader = regexp.MustCompile(`(?i)^(content-|accept|user-agent)`)
	queryName   = regexp.MustCompile(`(?i)(key|auth|^sig|signature|^code|` + names + `)$`)
	anyURL      = regexp.MustCompile(`\b[a-zA-Z][a-zA-Z0-9+]*://[^\s'"]+`)
	// argument matches --api-key VALUE, --token=VALUE and API_KEY=VALUE.
	argument = regexp.MustCompile(`(?i)(?:-[\w-]*(?:` + names + `) +|(?:--(?:key|pass)[ =]|(?:_key|_pass|_pwd|` + names + `)=)|bearer +)['"]?([^\s'"&]+)`)
)

// A Set is the secrets of a run. Once they are added, it is safe for concurrent
// use.
type Set struct {
	// pieces holds each run of pieceLength bytes of the long secrets.
	pieces map[string]bool
	short  []string
	// inPlace pairs a short secret in its setting with what to write instead.
	inPlace []string
}

// FromEnvironment returns the values of the variables that are named like
// credentials, and the credentials in any URL, list of headers or options that a
// variable holds.
func FromEnvironment() *Set {
	s := &Set{pieces: map[string]bool{}}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		s.addVariable(name, value)
	}
	return s
}

func (s *Set) addVariable(name, value string) {
	if variableName.MatchString(name) || innerName.MatchString(name) && !pointerName.MatchString(name) {
		s.addIn(name+"=", value, "")
		s.addIn(name+`': '`, value, `'`)
		s.addIn(name+`": "`, value, `"`)
	}
	if !headersName.MatchString(name) {
		s.AddCommand(value)
		return
	}
	for _, m := range header.FindAllStringSubmatch(value, -1) {
		if !plainHeader.MatchString(m[1]) {
			s.addEscaped(strings.TrimSuffix(m[0], m[2]), m[2], "")
		}
	}
}

// assignment matches a variable of headers in front of a command, with or without quotes.
var assignment = regexp.MustCompile(`\b([A-Z][A-Z0-9_]*HEADERS?)=(?:"([^"]*)"|'([^']*)'|(\S+))`)

func (s *Set) add(value string) {
	value = strings.TrimSpace(value)
	if _, err := os.Stat(value); err == nil || len(value) < minLength {
		return
	}
	for _, form := range []string{value, url.QueryEscape(value)} {
		if len(form) < pieceLength {
			s.short = append(s.short, form)
		}
		for i := 0; i+pieceLength <= len(form); i++ {
			s.pieces[form[i:i+pieceLength]] = true
		}
	}
}

// addIn adds a value that stands between before and after.
func (s *Set) addIn(before, value, after string) {
	if value != "" {
		s.add(value)
		s.inPlace = append(s.inPlace, before+value+after, before+Mark+after)
	}
}

func (s *Set) addURLs(text string) {
	for _, link := range anyURL.FindAllString(text, -1) {
		_, rest, _ := strings.Cut(link, "://")
		rest, query, _ := strings.Cut(rest, "?")
		host, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndex(host, "@"); at >= 0 {
			if user, password, found := strings.Cut(host[:at], ":"); found {
				s.addEscaped(user+":", password, "@")
			} else {
				s.addEscaped("://", user, "@")
			}
		}
		for pair := range strings.SplitSeq(query, "&") {
			if name, value, _ := strings.Cut(pair, "="); queryName.MatchString(name) || len(value) >= opaqueLength {
				s.addEscaped(name+"=", value, "")
			}
		}
	}
}

func (s *Set) addEscaped(before, value, after string) {
	s.addIn(before, value, after)
	if plain, err := url.PathUnescape(value); err == nil {
		s.add(plain)
	}
}

// AddCommand adds the credentials in a command line or a URL.
func (s *Set) AddCommand(text string) {
	s.addURLs(text)
	for _, m := range assignment.FindAllStringSubmatch(text, -1) {
		s.addVariable(m[1], m[2]+m[3]+m[4])
	}
	for _, m := range argument.FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(m[1], "$") {
			s.addIn(strings.TrimSuffix(m[0], m[1]), m[1], "")
		}
	}
}

// AddOption adds the credentials in an agent's option, at any depth.
func (s *Set) AddOption(name string, value any) {
	switch v := value.(type) {
	case string:
		if optionName.MatchString(name) {
			s.addIn(name+"=", v, "")
			s.addIn(name+`":"`, v, `"`)
		}
		s.AddCommand(v)
	case []any:
		for _, item := range v {
			s.AddOption(name, item)
		}
	case map[string]any:
		for key, item := range v {
			s.AddOption(key, item)
		}
	}
}

// Hide returns text with Mark in place of each secret. A secret that is also a
// part of one of the public texts stays: a password such as "database" must not
// change the score of an answer that names that node.
func (s *Set) Hide(text string, public ...string) string {
	isPublic := func(part string) bool {
		return slices.ContainsFunc(public, func(p string) bool { return strings.Contains(p, part) })
	}
	for pair := range slices.Chunk(s.inPlace, 2) {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	var b strings.Builder
	done := 0
	for i := 0; len(s.pieces) > 0 && i+pieceLength <= len(text); i++ {
		if piece := text[i : i+pieceLength]; s.pieces[piece] && !isPublic(piece) {
			if i > done || done == 0 {
				b.WriteString(text[done:i] + Mark)
			}
			done = i + pieceLength
		}
	}
	if done > 0 {
		text = b.String() + text[done:]
	}
	for _, value := range s.short {
		if strings.Contains(text, value) && !isPublic(value) {
			text = strings.ReplaceAll(text, value, Mark)
		}
	}
	return text
}

// Error returns err with its secrets hidden. It still matches what err does.
func (s *Set) Error(err error) error {
	if err == nil {
		return nil
	}
	return hiddenError{s.Hide(err.Error()), err}
}

type hiddenError struct {
	message string
	cause   error
}

func (e hiddenError) Error() string { return e.message }
func (e hiddenError) Unwrap() error { return e.cause }
