package importer

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// levels maps what libraries and servers call a level, in lower case, to ours.
var levels = func() map[string]string {
	all := map[string]string{}
	for level, names := range map[string]string{
		"debug": "debug trace verbose silly fine finer finest dbg dbug debu trc trce trac vrb d d1 d2",
		"info":  "info information informational notice note log system config inf i",
		"warn":  "warn warning wrn w",
		"error": "error err erro eror fail severe critical crit alert emerg emergency " +
			"fatal fata ftl panic pani dpanic e f",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = level
		}
	}
	return all
}()

// levelNamed reads a level's name, or its number in pino, bunyan or syslog.
func levelNamed(name string) string {
	number, err := strconv.Atoi(name)
	switch {
	case err != nil:
		return levels[strings.ToLower(name)]
	case number >= 10 && number <= 60:
		return []string{"debug", "debug", "info", "warn", "error", "error"}[number/10-1]
	case number >= 0 && number <= 7:
		return syslogLevel(number)
	}
	return ""
}

func syslogLevel(priority int) string {
	return []string{"error", "error", "error", "error", "warn", "info", "info", "debug"}[priority%8]
}

// A levelSign is a way of writing the level near the start of a line. Its pattern's
// group is what read takes.
type levelSign struct {
	pattern *regexp.Regexp
	// hint is in every line that the pattern matches, and quicker to look for.
	hint string
	read func(string) string
}

const (
	lowerLevels = `trace|debug|info|notice|warn|warning|error|crit|critical|alert|emerg|fatal|panic`
	upperLevels = `TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL|PANIC|FINE|FINER|FINEST|` +
		`TRC|VRB|DBG|INF|WRN|ERR|FTL|DEBU|ERRO|FATA`
	// levelWithin is how many bytes of a line may precede a level that is no field.
	levelWithin = 120
	traceback   = "Traceback (most recent call last):"
)

var (
	levelSigns = []levelSign{
		// Most libraries of Java, Python, Go and .NET.
		{regexp.MustCompile(`\b(` + upperLevels + `)\b`), "", levelNamed},
		// klog and glog, and Ruby's logger.
		{regexp.MustCompile(`^([DIWEF])(?:\d{4,8} \d\d:|, \[)`), "", levelNamed},
		// nginx, Apache, Envoy, MySQL, RabbitMQ and Fluent Bit.
		{regexp.MustCompile(`(?i)\[(?:\w*:| )?(` + lowerLevels + `|note|system) *\]`), "[", levelNamed},
		// ClickHouse.
		{regexp.MustCompile(` <(Trace|Debug|Information|Warning|Error|Fatal)> `), "> ", levelNamed},
		// PHP.
		{regexp.MustCompile(`\bPHP (Fatal|Warning|Notice)(?: error)?: `), "PHP ", levelNamed},
		// What the runtimes of Python, Java, .NET and Go print when nothing catches an error.
		{regexp.MustCompile(`^(` + regexp.QuoteMeta(traceback) + `|Exception in thread "|Unhandled exception\.|fatal error: )`),
			"", func(string) string { return "error" }},
		// Gin's access log.
		{regexp.MustCompile(`^\[GIN\] [^|]+\| ([1-5])\d\d \|`), "[GIN]", statusLevel},
		// zap's console.
		{regexp.MustCompile(`\t(` + lowerLevels + `|dpanic)\t`), "\t", levelNamed},
		// .NET's console, winston and Go's runtime.
		{regexp.MustCompile(`(?i)^(?:[\d:.tz+ -]+ )?(` + lowerLevels + `|trce|dbug|fail): `), ": ", levelNamed},
		// PostgreSQL.
		{regexp.MustCompile(`\b(LOG):  `), "LOG:", levelNamed},
		// Redis.
		{regexp.MustCompile(`^\d+:[MSCX] \d\d \w{3} [\d :.]+ ([-.*#]) `), ":", func(sign string) string {
			return map[string]string{".": "debug", "-": "debug", "*": "info", "#": "warn"}[sign]
		}},
		{regexp.MustCompile(`^<(\d{1,3})>`), "<", func(digits string) string {
			priority, _ := strconv.Atoi(digits)
			return syslogLevel(priority)
		}},
	}
	logfmtLevel = regexp.MustCompile(`(?i)\b(?:level|severity|lvl)"?\s?[=:]\s?"?([a-z]+)`)
	// An access log has no level but its status.
	accessStatus = regexp.MustCompile(` HTTP/[\d.]+" ([1-5])\d\d `)
	colours      = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// levelOf reads a log line's level from its label or, failing that, its text. Of
// several signs the first in the line counts, since the others are part of its message.
func levelOf(label, line string) string {
	if level := levelNamed(label); level != "" {
		return level
	}
	if strings.HasPrefix(line, "{") {
		if level, isJSON := levelInJSON(line); isJSON {
			return level
		}
	}
	if strings.Contains(line, "\x1b") {
		line = colours.ReplaceAllString(line, "")
	}
	level, first := "", len(line)
	try := func(sign levelSign, within int) {
		text := line[:min(len(line), within)]
		if !strings.Contains(text, sign.hint) {
			return
		}
		at := sign.pattern.FindStringSubmatchIndex(text)
		if at == nil || at[2] >= first {
			return
		}
		if found := sign.read(text[at[2]:at[3]]); found != "" {
			level, first = found, at[2]
		}
	}
	for _, sign := range levelSigns {
		try(sign, levelWithin)
	}
	try(levelSign{logfmtLevel, "", levelNamed}, first)
	if level == "" {
		try(levelSign{accessStatus, " HTTP/", statusLevel}, len(line))
	}
	return level
}

func statusLevel(class string) string {
	if class == "5" {
		return "error"
	}
	return "info"
}

var levelKeys = map[string]bool{
	"level": true, "lvl": true, "severity": true, "severity_text": true, "severitytext": true,
	"levelname": true, "level_name": true, "loglevel": true, "log_level": true, "log.level": true,
	"@l": true, "@level": true, "s": true, "error_severity": true,
}

// levelInJSON looks only at an object's own keys, and not into its values.
func levelInJSON(line string) (level string, isJSON bool) {
	dec := jsontext.NewDecoder(strings.NewReader(line), jsonOptions)
	if _, err := dec.ReadToken(); err != nil {
		return "", false
	}
	for dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		if err != nil {
			return "", false
		}
		key := strings.ToLower(token.String())
		value, err := dec.ReadValue()
		if err != nil {
			return "", false
		}
		text := strings.Trim(string(value), `"`)
		switch {
		case key == "s" && len(text) > 0 && text[0] <= '9':
			// Only MongoDB's "s" is a level, and that is a letter.
		case levelKeys[key] && levelNamed(text) != "":
			return levelNamed(text), true
		case key == "log" && value.Kind() == '{':
			// The Elastic Common Schema nests it.
			level, _ = levelInJSON(text)
		case key == "@mt" && level == "":
			// Serilog leaves out the level Information.
			level = "info"
		}
	}
	return level, dec.PeekKind() == '}'
}
