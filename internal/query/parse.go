package query

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// maxParsed is the longest text that Parse reads, in bytes.
const maxParsed = 16 << 10

var (
	fields = []string{"signal", "node", "trace_id", "start", "end", "metrics", "level", "text", "status", "where", "group_by", "view", "changes"}
	// listFields take several values.
	listFields = []string{"metrics", "where", "group_by", "changes"}
	// A token is key=value, a quoted name, a separator or a word.
	token   = regexp.MustCompile(`(\w[\w.-]*)\s*=\s*("[^"]*"|'[^']*'|[^\s;(),]*(?:,[^\s;(),=]+)*=?)|"([^"]*)"|[;,\n]|[^\s;,()"]+`)
	traceID = regexp.MustCompile(`^[0-9a-fA-F]{16,32}$`)
	fillers = strings.Fields("a about all any at check fetch for from get give in inspect look me need node of on please query recent service show the to - * ## >")
)

// Parse reads queries as a model writes them: short text such as "logs cart",
// "metrics:cart", "error logs for cart" or `logs(cart, text="timed out")`, several
// apart by ";", "," or lines; or JSON, as an object or a list of objects and texts.
// It checks only the form: Answer says whether the names exist.
func Parse(s string) ([]schema.Query, error) {
	if len(s) > maxParsed {
		return nil, fmt.Errorf("the request is longer than the limit of %d bytes", maxParsed)
	}
	var queries []schema.Query
	var err error
	s = strings.Trim(s, " \t\r\n`")
	var value any
	switch jsonErr := json.Unmarshal([]byte(s), &value); {
	case jsonErr == nil:
		queries, err = fromJSON(value)
	case strings.HasPrefix(s, "{"), strings.HasPrefix(s, "["):
		err = fmt.Errorf(`bad JSON: %w (want the form {"signal": "logs", "node": "cart"})`, jsonErr)
	default:
		queries, err = fromText(s)
	}
	if err == nil && len(queries) == 0 {
		err = errors.New(`no query (want a signal and a node, such as "logs cart")`)
	}
	if err != nil {
		return nil, err
	}
	return queries, nil
}

func fromJSON(value any) ([]schema.Query, error) {
	switch v := value.(type) {
	case string:
		return fromText(v)
	case []any:
		var queries []schema.Query
		for _, item := range v {
			more, err := fromJSON(item)
			if err != nil {
				return nil, err
			}
			queries = append(queries, more...)
		}
		return queries, nil
	case map[string]any:
		var q schema.Query
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items, isList := v[key].([]any)
			if object, isObject := v[key].(map[string]any); isObject && fieldNamed(key) == "where" {
				for name, value := range object {
					if value != nil {
						setWhere(&q, name, fmt.Sprint(value))
					}
				}
			} else if !isList {
				items = []any{v[key]}
			} else if len(items) > 1 && !slices.Contains(listFields, fieldNamed(key)) {
				return nil, fmt.Errorf("%q is a list (want one value, and a query for each)", text.Clip(key, maxName))
			}
			for _, item := range items {
				s, isText := item.(string)
				if !isText && item != nil {
					return nil, fmt.Errorf("%q is not text (want a string, for the fields %s)", text.Clip(key, maxName), text.Or(fields))
				}
				if err := set(&q, key, s); err != nil {
					return nil, err
				}
			}
		}
		return []schema.Query{q}, nil
	}
	return nil, errors.New(`a query is an object such as {"signal": "logs", "node": "cart"}, or text such as "logs cart"`)
}

// otherNames are those that models give to fields.
var otherNames = map[string]string{
	"service": "node", "type": "signal", "metric": "metrics", "trace": "trace_id",
	"change": "changes", "id": "changes", "by": "group_by", "groupby": "group_by", "filter": "where",
}

func fieldNamed(key string) string {
	key = strings.ToLower(key)
	return cmp.Or(otherNames[key], key)
}

func setWhere(q *schema.Query, key, value string) {
	value = strings.Trim(value, ` "'`)
	if value == "" {
		return
	}
	if q.Where == nil {
		q.Where = map[string]string{}
	}
	q.Where[strings.TrimSpace(key)] = value
}

// parseWhere reads pairs such as "zone=a, version=2".
func parseWhere(q *schema.Query, s string) error {
	for _, pair := range words(strings.Split(strings.NewReplacer(" and ", ",", " AND ", ",").Replace(s), ",")) {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || strings.ContainsAny(key, "!<>") {
			return fmt.Errorf(`bad where %q (want key=value, such as "zone=a,version=2")`, text.Clip(pair, maxName))
		}
		setWhere(q, key, strings.TrimPrefix(value, "="))
	}
	return nil
}

func set(q *schema.Query, key, value string) error {
	field := fieldNamed(key)
	if slices.Contains(commonKeys, field) {
		setWhere(q, field, value)
		return nil
	}
	if strings.HasPrefix(key, schema.KeyFlag) {
		setWhere(q, key, value)
		return nil
	}
	if !slices.Contains(fields, field) {
		return fmt.Errorf("unknown field %q (want %s)", text.Clip(key, maxName), text.Or(fields))
	}
	if value == "" {
		return nil
	}
	switch field {
	case "signal":
		q.Signal = cmp.Or(signalNamed(value), schema.Signal(value))
	case "node":
		q.Node = value
	case "trace_id":
		q.TraceID = value
	case "start":
		return q.Start.UnmarshalText([]byte(text.Clip(value, maxName)))
	case "end":
		return q.End.UnmarshalText([]byte(text.Clip(value, maxName)))
	case "metrics":
		q.Metrics = append(q.Metrics, strings.Split(value, ",")...)
	case "level":
		q.Level = value
	case "text":
		q.Text = value
	case "status":
		q.Status = value
	case "where":
		return parseWhere(q, value)
	case "group_by":
		q.GroupBy = append(q.GroupBy, words(strings.Split(value, ","))...)
	case "view":
		q.View = schema.View(value)
	case "changes":
		q.Changes = append(q.Changes, words(strings.Split(value, ","))...)
	}
	return nil
}

// signalNamed returns the signal that a word means, or "".
func signalNamed(word string) schema.Signal {
	word = strings.ToLower(strings.TrimSpace(word))
	for _, verb := range []string{"get_", "inspect_", "query_"} {
		word = strings.TrimPrefix(word, verb)
	}
	if signal := schema.Signal(strings.TrimSuffix(word, "s") + "s"); slices.Contains(allSignals, signal) {
		return signal
	}
	return map[string]schema.Signal{"spans": schema.Traces, "changes": schema.Events, "change": schema.Events, "config": schema.Settings}[word]
}

// A phrase is the text between two separators.
type phrase struct {
	words  []string
	fields [][2]string
	joined bool // to the next by "and"
}

func split(s string) []phrase {
	phrases := []phrase{{}}
	for s != "" {
		at := token.FindStringSubmatchIndex(s)
		if at == nil {
			break
		}
		p, word := &phrases[len(phrases)-1], s[at[0]:at[1]]
		switch {
		case at[2] >= 0:
			value := s[at[4]:at[5]]
			// In "level=warn,text=x" the value ends before the next key.
			if comma := strings.LastIndex(value, ","); comma >= 0 && strings.HasSuffix(value, "=") {
				value, at[1] = value[:comma], at[4]+comma
			}
			if len(p.words)+len(p.fields) == 0 && len(phrases) > 1 && fieldNamed(s[at[2]:at[3]]) != "signal" {
				phrases = phrases[:len(phrases)-1]
				p = &phrases[len(phrases)-1]
			}
			p.fields = append(p.fields, [2]string{s[at[2]:at[3]], strings.Trim(value, `"'`)})
		case at[6] >= 0:
			p.words = append(p.words, s[at[6]:at[7]])
		case strings.Contains(";,\n", word) || strings.EqualFold(word, "and"):
			p.joined = len(word) > 1
			phrases = append(phrases, phrase{})
		default:
			if before, after, ok := strings.Cut(word, ":"); ok && signalNamed(before) != "" {
				p.words, word = append(p.words, before), after
			}
			if word = strings.Trim(word, "'`.?!:"); word != "" {
				p.words = append(p.words, word)
			}
		}
		s = s[at[1]:]
	}
	return slices.DeleteFunc(phrases, func(p phrase) bool { return len(p.words)+len(p.fields) == 0 })
}

func fromText(s string) ([]schema.Query, error) {
	phrases := split(s)
	queries := make([]schema.Query, len(phrases))
	for i, p := range phrases {
		q := &queries[i]
		words := p.words
		if at := slices.IndexFunc(words, func(w string) bool { return signalNamed(w) != "" }); at >= 0 {
			q.Signal = signalNamed(words[at])
			words = slices.Delete(words, at, at+1)
		} else if i > 0 { // "logs cart, payment"
			q.Signal = queries[i-1].Signal
		}
		if at := slices.Index(words, "by"); at >= 0 && at+2 == len(words) { // "traces cart group by zone"
			q.GroupBy, words = []string{words[at+1]}, words[:at]
			words = slices.DeleteFunc(words, func(w string) bool { return w == "group" || w == "grouped" })
		}
		words = slices.DeleteFunc(words, func(w string) bool {
			level, _ := oneOf("level", w, levels)
			switch {
			case level != "" && q.Signal == schema.Logs:
				q.Level = level
			case level == "error" && q.Signal == schema.Traces:
				q.Status = level
			case w == "where" && len(p.fields) > 0:
			case slices.Contains(views[q.Signal], w) && len(words) > 1:
				q.View = schema.View(w)
			case traceID.MatchString(w):
				q.TraceID = w
			default:
				return false
			}
			return true
		})
		// Fillers go only from the front, since a name may hold such words.
		for len(words) > 0 && slices.Contains(fillers, strings.ToLower(words[0])) && (len(words) > 1 || words[0] != "a") {
			words = words[1:]
		}
		q.Node = strings.Join(words, " ")
		for _, field := range p.fields {
			if err := set(q, field[0], field[1]); err != nil {
				return nil, err
			}
		}
		if q.Signal == "" {
			return nil, fmt.Errorf(`no signal in %q (want %s and then a node, such as "logs cart")`, text.Clip(s, maxName), text.Or(allSignals))
		}
	}
	for i := len(queries) - 2; i >= 0; i-- { // "logs and metrics for cart"
		if phrases[i].joined && queries[i].Node == "" && queries[i].TraceID == "" {
			queries[i].Node = queries[i+1].Node
		}
	}
	return queries, nil
}
