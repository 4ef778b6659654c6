// Package logql runs a part of Loki's query language over a bundle's logs.
// docs/replay.md says which part. Anything else is refused by name.
package logql

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

const (
	maxNesting = 32
	maxTokens  = 2000
)

// An expression is operands with operators between them. Its precedence is
// PromQL's, whose engine evaluates all but the ranges.
type expression struct {
	First operand `parser:"@@"`
	Rest  []struct {
		Operator string  `parser:"@('+' | '-' | '*' | '/' | '%' | '^' | '==' | '!=' | '>=' | '<=' | '>' | '<' | 'and' | 'or' | 'unless')"`
		Bool     bool    `parser:"@'bool'?"`
		Matching string  `parser:"(@('on' | 'ignoring')"`
		Labels   names   `parser:"@@)?"`
		Operand  operand `parser:"@@"`
	} `parser:"@@*"`
}

type operand struct {
	Number    string      `parser:"  @('-'? Number)"`
	Vector    string      `parser:"| 'vector' '(' @Number ')'"`
	Range     *rangeCall  `parser:"| @@"`
	Aggregate *aggregate  `parser:"| @@"`
	Group     *expression `parser:"| '(' @@ ')'"`
	Logs      *pipeline   `parser:"| @@"`
}

type rangeCall struct {
	Function string `parser:"@('count_over_time' | 'rate' | 'bytes_over_time' | 'bytes_rate' | 'sum_over_time' | 'avg_over_time' | 'min_over_time' | 'max_over_time' | 'first_over_time' | 'last_over_time' | 'stdvar_over_time' | 'stddev_over_time' | 'quantile_over_time') '('"`
	Quantile string `parser:"(@Number ',')?"`
	// The range may follow the selector or the whole pipeline.
	Logs     pipeline  `parser:"(@@ | '(' @@ ')')"`
	Range    string    `parser:"'[' @Quantity ']'"`
	Offset   string    `parser:"('offset' @Quantity)?"`
	Stages   []stage   `parser:"@@* ')'"`
	Grouping *grouping `parser:"@@?"`
}

type aggregate struct {
	Function string     `parser:"@('sum' | 'avg' | 'min' | 'max' | 'count' | 'stddev' | 'stdvar' | 'topk' | 'bottomk' | 'sort' | 'sort_desc')"`
	Before   *grouping  `parser:"@@? '('"`
	K        string     `parser:"((?= Number ',') @Number ',')?"`
	Of       expression `parser:"@@ ')'"`
	After    *grouping  `parser:"@@?"`
}

type grouping struct {
	Word   string `parser:"@('by' | 'without')"`
	Labels names  `parser:"@@"`
}

type names struct {
	Names []string `parser:"'(' (@Name (',' @Name)*)? ')'"`
}

type pipeline struct {
	Selector []struct {
		Label    string `parser:"@Name"`
		Operator string `parser:"@('=' | '!=' | '=~' | '!~')"`
		Value    string `parser:"@String"`
	} `parser:"'{' (@@ (',' @@)*)? '}'"`
	Stages []stage `parser:"@@*"`
}

type stage struct {
	Line *struct {
		Operator string   `parser:"@('|=' | '!=' | '|~' | '!~' | '|>' | '!>')"`
		Texts    []string `parser:"@String ('or' @String)*"`
	} `parser:"@@"`
	Piped *piped `parser:"| '|' @@"`
}

type piped struct {
	Parser  string        `parser:"  @('json' | 'logfmt')"`
	Fields  []field       `parser:"  (@@ (',' @@)*)?"`
	Regexp  *string       `parser:"| 'regexp' @String"`
	Pattern *string       `parser:"| (?= 'pattern' String) 'pattern' @String"`
	Format  *string       `parser:"| 'line_format' @String"`
	Formats []labelFormat `parser:"| 'label_format' @@ (',' @@)*"`
	Unwrap  *unwrap       `parser:"| 'unwrap' @@"`
	Trim    string        `parser:"| @('drop' | 'keep')"`
	Trimmed []string      `parser:"  @Name (',' @Name)*"`
	Filter  *condition    `parser:"| @@"`
}

type labelFormat struct {
	Label    string  `parser:"@Name '='"`
	Template *string `parser:"( @String"`
	From     string  `parser:"| @Name )"`
}

type unwrap struct {
	Conversion string `parser:"((?= Name '(') @('duration' | 'duration_seconds' | 'bytes') '('"`
	Label      string `parser:"@Name ')' | @Name)"`
}

type field struct {
	Label string `parser:"@Name"`
	Path  string `parser:"('=' @String)?"`
}

type condition struct {
	First predicate `parser:"@@"`
	Rest  []struct {
		Or        bool      `parser:"(@'or' | 'and' | ',')?"`
		Predicate predicate `parser:"@@"`
	} `parser:"@@*"`
}

type predicate struct {
	Group    *condition `parser:"  '(' @@ ')'"`
	Label    string     `parser:"| (?! 'or' | 'and') @Name"`
	Operator string     `parser:"  @('=' | '==' | '!=' | '=~' | '!~' | '>=' | '<=' | '>' | '<')"`
	Text     *string    `parser:"  ( @String"`
	Number   string     `parser:"  | @('-'? Number)"`
	Duration string     `parser:"  | @Quantity )"`
}

var grammar = sync.OnceValue(func() *participle.Parser[expression] {
	return participle.MustBuild[expression](participle.UseLookahead(1), participle.Elide("Space"),
		participle.Map(unquote, "String"),
		participle.Lexer(lexer.MustSimple([]lexer.SimpleRule{
			{Name: "Space", Pattern: `\s+|#[^\n]*`},
			{Name: "String", Pattern: "\"(?:\\\\.|[^\"\\\\])*\"|`[^`]*`"},
			{Name: "Quantity", Pattern: `(?:\d+(?:\.\d+)?[a-zA-Zµ]+)+`},
			{Name: "Number", Pattern: `\d*\.?\d+`},
			{Name: "Name", Pattern: `[a-zA-Z_]\w*`},
			{Name: "Symbol", Pattern: `\|[=~>]|![=~>]|=[=~]|[<>]=|--[a-z-]+|[-+*/%^=<>|,(){}\[\]]`},
		})))
})

func unquote(t lexer.Token) (lexer.Token, error) {
	text, err := strconv.Unquote(t.Value)
	if err != nil {
		return t, participle.Errorf(t.Pos, "bad escape in %.80s (double each backslash, or quote with backticks)", t.Value)
	}
	t.Value = text
	return t, nil
}

// unsupported is the rest of LogQL.
var unsupported = strings.Fields(`unpack decolorize ip label_replace absent_over_time rate_counter approx_topk
	group_left group_right --strict --keep-empty`)

const supported = "this replay has selectors, line filters, json, logfmt, regexp, pattern, line_format, label_format, " +
	"drop, keep, label filters, unwrap, the functions of a range, aggregations and arithmetic"

func parse(text string) (*expression, error) {
	tokens, err := grammar().Lex("", strings.NewReader(text))
	if err != nil {
		return nil, parseError(err)
	}
	symbols := grammar().Lexer().Symbols()
	tokens = slices.DeleteFunc(tokens, func(t lexer.Token) bool { return t.Type == symbols["Space"] })
	if len(tokens) > maxTokens {
		return nil, fmt.Errorf("the query is past the limit of %d words and symbols", maxTokens)
	}
	depth := 0
	for _, t := range tokens {
		if t.Type == symbols["Symbol"] && t.Value == "(" {
			if depth++; depth > maxNesting {
				return nil, fmt.Errorf("the query is past the limit of %d nested parentheses", maxNesting)
			}
		} else if t.Type == symbols["Symbol"] && t.Value == ")" {
			depth--
		}
	}
	e, err := grammar().ParseString("", text)
	if err == nil {
		return e, nil
	}
	for i, t := range tokens {
		// Such a word is also a fair name for a label.
		isLabel := i+1 < len(tokens) && tokens[i+1].Type == symbols["Symbol"] && strings.ContainsAny(tokens[i+1].Value, "=~<>") && tokens[i+1].Value[0] != '|'
		if t.Type != symbols["String"] && !isLabel && slices.Contains(unsupported, t.Value) {
			return nil, fmt.Errorf("%s is not supported: %s", t.Value, supported)
		}
	}
	return nil, parseError(err)
}

func parseError(err error) error {
	if e, ok := errors.AsType[participle.Error](err); ok {
		// The parser's "(expected ...)" is in the names of the types above.
		message, _, _ := strings.Cut(e.Message(), " (expected ")
		return fmt.Errorf(`parse error at line %d, col %d: %s (want a query such as {service="cart"} |= "timeout", or sum by (service) (rate({level="error"}[5m])))`,
			e.Position().Line, e.Position().Column, message)
	}
	return err
}
