package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// A sort is one kind of value, whose stand-ins are numbered between a prefix and a suffix.
type sort struct{ name, prefix, suffix string }

var (
	emails      = sort{"e-mail addresses", "user-", "@redacted.invalid"}
	addresses   = sort{"IP addresses", "ip-", ""}
	tokens      = sort{"tokens", "token-", ""}
	ownPatterns = sort{"your patterns", "redacted-", ""}
)

type finder struct {
	sort    sort
	pattern *regexp.Regexp
	// hints are quicker to look for than the pattern. Each text that it matches holds one
	// of them, in lower case.
	hints []string
	// accepts, if set, tells a value from what only looks like one.
	accepts func(text string, start, end int) bool
}

const (
	secretWords = `password|passwd|pwd|secret|token|api[-_]?key|access[-_]?key|secret[-_]?key|` +
		`session[-_.]?id|signature`
	// quote may be escaped, as in JSON inside JSON.
	quote = `(?:\\?["'])?`
)

var secretLabel = regexp.MustCompile(`(?i)(?:` + secretWords + `)$`)

var secretHints = []string{"pass", "pwd", "secret", "token", "key", "session", "signature"}

var builtIn = []finder{
	{sort: tokens, hints: []string{"private key"},
		pattern: regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)`)},
	{sort: tokens, hints: []string{"bearer"}, pattern: regexp.MustCompile(`(?i)\bbearer +([\w.~+/-]{8,}=*)`),
		accepts: isNoWord},
	{sort: tokens, hints: []string{"authorization"},
		pattern: regexp.MustCompile(`(?i)authorization` + quote + `\s*[:=]\s*\[?` + quote + `\w+ +([\w.~+/-]{8,}=*)`),
		accepts: isNoWord},
	{sort: tokens, hints: []string{"cookie"},
		pattern: regexp.MustCompile(`(?i)cookie` + quote + `\s*[:=]\s*\[?` + quote + `([\w.-]+=[^"'\\\n]+)`)},
	{sort: tokens, hints: []string{"eyj"}, pattern: regexp.MustCompile(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
	// The keys of AWS, Google, GitHub, GitLab, Slack, Stripe, Grafana and model providers.
	{sort: tokens, hints: []string{"akia", "asia", "aiza", "gh", "github_pat_", "glpat-", "xox", "sk-", "k_", "glsa_"},
		pattern: regexp.MustCompile(`\b(?:A[KS]IA[A-Z0-9]{16}|` +
			`(?:AIza|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|[sr]k_test_|glsa_)[\w-]{16,})`)},
	{sort: tokens, hints: secretHints,
		pattern: regexp.MustCompile(`(?i)(?:` + secretWords + `)` + quote + `\s*[=:]\s*\\?["']([^"'\\\n]+)`)},
	{sort: tokens, hints: secretHints,
		pattern: regexp.MustCompile(`(?i)(?:` + secretWords + `)=([^\s"'\\&,;]+)`)},
	// After a colon may come prose, as in "invalid token: expired".
	{sort: tokens, hints: secretHints,
		pattern: regexp.MustCompile(`(?i)(?:` + secretWords + `): *([^\s"'\\&,;]{4,})`), accepts: isNoWord},
	{sort: tokens, hints: []string{"@"}, pattern: regexp.MustCompile(`://[^\s:/@]*:([^\s/@]+)@`)},
	{sort: emails, hints: []string{"@", "%40"}, accepts: isNoPassword,
		pattern: regexp.MustCompile(`[\pL\d][\pL\d._+-]*(?:@|%40)(?:[\pL\d-]+\.)+\pL{2,}`)},
	{sort: addresses, hints: []string{"0.", "1.", "2.", "3.", "4.", "5.", "6.", "7.", "8.", "9."},
		pattern: regexp.MustCompile(`\d+(?:\.\d+){3,}`), accepts: isAddress},
	// AWS names a host after its address.
	{sort: addresses, hints: []string{"ip-"}, pattern: regexp.MustCompile(`\bip-\d{1,3}(?:-\d{1,3}){3}\b`)},
	{sort: addresses, hints: []string{":"}, accepts: isAddress,
		pattern: regexp.MustCompile(`\b[[:xdigit:]]{4}(?:(?::[[:xdigit:]]{1,4}){7}|(?::[[:xdigit:]]{1,4})*::` +
			`(?:[[:xdigit:]]{1,4}(?::[[:xdigit:]]{1,4})*)?)`)},
}

type match struct {
	sort       sort
	start, end int
}

func (f finder) find(text, lower string) []match {
	isHinted := func(hint string) bool { return strings.Contains(lower, hint) }
	if len(f.hints) > 0 && !slices.ContainsFunc(f.hints, isHinted) {
		return nil
	}
	var matches []match
	for _, at := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
		if len(at) > 2 && at[2] >= 0 {
			at = at[2:]
		}
		if at[0] < at[1] && (f.accepts == nil || f.accepts(text, at[0], at[1])) {
			matches = append(matches, match{f.sort, at[0], at[1]})
		}
	}
	return matches
}

var word = regexp.MustCompile(`^[A-Za-z][a-z]*[.:)]?$`)

func isNoWord(text string, start, end int) bool { return !word.MatchString(text[start:end]) }

var urlUser = regexp.MustCompile(`://[^\s:/@]*:[^\s/@]*$`)

// isNoPassword leaves the host in scheme://user:password@host, which is evidence.
func isNoPassword(text string, start, _ int) bool {
	return !urlUser.MatchString(text[max(0, start-200):start])
}

// isAddress leaves those that are the same on every machine.
func isAddress(text string, start, end int) bool {
	address, err := netip.ParseAddr(text[start:end])
	return err == nil && !address.IsLoopback() && !address.IsUnspecified()
}
