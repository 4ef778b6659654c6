package stack

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/rcabench/rcabench/internal/replay/cluster"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

const maxFormula = 1000

// SettingPrefix starts the name of a variable that is a setting.
const SettingPrefix = "setting:"

// A Formula is arithmetic on variables, written in PromQL. Given each variable of
// one subject, or nil for one that it lacks, it returns its own value, or nil.
type Formula func(variable func(name string) cluster.Fact) cluster.Fact

func parseFormula(source string, facts []string) (Formula, error) {
	if len(source) > maxFormula {
		return nil, fmt.Errorf("the formula is past the limit of %d characters", maxFormula)
	}
	e, err := parser.NewParser(parser.Options{}).ParseExpr(source)
	if err != nil {
		return nil, err
	}
	return compile(e, facts)
}

func compile(e parser.Expr, facts []string) (Formula, error) {
	switch e := e.(type) {
	case *parser.ParenExpr:
		return compile(e.Expr, facts)
	case *parser.NumberLiteral:
		return func(func(string) cluster.Fact) cluster.Fact {
			return func(schema.Time) float64 { return e.Val }
		}, nil
	case *parser.VectorSelector:
		if e.String() == e.Name {
			return func(variable func(string) cluster.Fact) cluster.Fact { return variable(e.Name) }, checkVariable(e.Name, facts)
		}
	case *parser.Call:
		switch e.Func.Name {
		case "vector":
			return compile(e.Args[0], facts)
		case "clamp_min":
			return binary(math.Max, e.Args[0], e.Args[1], facts)
		case "clamp_max":
			return binary(math.Min, e.Args[0], e.Args[1], facts)
		}
	case *parser.BinaryExpr:
		if e.Op == parser.LOR {
			return either(e.LHS, e.RHS, facts)
		}
		if apply := operators[e.Op.String()]; apply != nil && !e.ReturnBool {
			return binary(apply, e.LHS, e.RHS, facts)
		}
	}
	return nil, fmt.Errorf("%s is not supported (want variables, numbers, + - * /, >, or, vector, clamp_min and clamp_max)", e)
}

var operators = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b },
	"-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b },
	"/": func(a, b float64) float64 { return a / b },
	">": func(a, b float64) float64 {
		if a > b {
			return a
		}
		return math.NaN()
	},
}

func checkVariable(name string, facts []string) error {
	statistics := []schema.Statistic{schema.Rate, schema.Share, schema.Level, schema.Total, schema.Mean, schema.P50, schema.P90, schema.P95, schema.P99}
	_, statistic, measured := strings.Cut(name, ":")
	switch {
	case strings.HasPrefix(name, SettingPrefix):
	case measured && !slices.Contains(statistics, schema.Statistic(statistic)):
		return fmt.Errorf("unknown statistic %q (want %s)", statistic, text.Or(statistics))
	case !measured && !slices.Contains(facts, name):
		return fmt.Errorf("unknown variable %q (want MEASURE:STATISTIC, setting:KEY, %s)", name, text.Or(facts))
	}
	return nil
}

// join compiles two operands, and combines their values.
func join(left, right parser.Expr, facts []string, combine func(a, b cluster.Fact) cluster.Fact) (Formula, error) {
	first, err := compile(left, facts)
	if err != nil {
		return nil, err
	}
	second, err := compile(right, facts)
	return func(variable func(string) cluster.Fact) cluster.Fact {
		return combine(first(variable), second(variable))
	}, err
}

func binary(apply func(a, b float64) float64, left, right parser.Expr, facts []string) (Formula, error) {
	return join(left, right, facts, func(a, b cluster.Fact) cluster.Fact {
		if a == nil || b == nil {
			return nil
		}
		return func(at schema.Time) float64 { return apply(a(at), b(at)) }
	})
}

func either(left, right parser.Expr, facts []string) (Formula, error) {
	return join(left, right, facts, func(a, b cluster.Fact) cluster.Fact {
		if a == nil {
			return b
		}
		return func(at schema.Time) float64 {
			v := a(at)
			if math.IsNaN(v) && b != nil {
				return b(at)
			}
			return v
		}
	})
}
