package importer

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// numbers reads the numbers of one file, which has one decimal mark throughout.
type numbers struct {
	// separator is what stands between the file's cells.
	separator rune
	// mark is "." or ",", or empty until the user or a number has said which.
	mark string
}

const (
	groupMarks = "., '’\u00a0\u202f"
	setDecimal = `(set decimal to "." or ",")`
)

var (
	noValue = []string{"null", "none", "na", "n/a", "#n/a", "-", "undefined"}
	// fractionOrThousands is a number such as 1,250.
	fractionOrThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	inThousands         = regexp.MustCompile(`^[-+]?\d{1,3}([` + groupMarks + `]\d{3})+$`)
)

func meansNoValue(cell string) bool { return slices.Contains(noValue, strings.ToLower(cell)) }

// number reads a cell. One that says that there is no value gives NaN.
func (n *numbers) number(cell string) (float64, error) {
	if n.mark == "." || !strings.Contains(cell, ".") {
		if value, err := strconv.ParseFloat(cell, 64); err == nil {
			return value, nil
		}
	}
	if meansNoValue(cell) {
		return math.NaN(), nil
	}
	spelled := strings.ReplaceAll(cell, "−", "-")
	if n.mark == "" {
		if err := n.learnMark(spelled); err != nil {
			return 0, err
		}
	}
	value, err := strconv.ParseFloat(n.plain(spelled), 64)
	if err == nil {
		return value, nil
	}
	hasOnlyDigitsAndMarks := strings.Trim(cell, "0123456789+-.,") == ""
	if hasOnlyDigitsAndMarks && strings.ContainsAny(cell, ".,") {
		return 0, fmt.Errorf("%q does not have the decimal mark '%s' of the numbers before it %s",
			cell, n.mark, setDecimal)
	}
	return 0, fmt.Errorf("%q is not a number (export plain values, without units)", cell)
}

// learnMark takes the file's decimal mark from a number, if that has a point or a comma.
func (n *numbers) learnMark(number string) error {
	last := strings.LastIndexAny(number, ".,")
	if last < 0 {
		return nil
	}
	mark := number[last : last+1]
	switch {
	case strings.Count(number, mark) > 1:
		// A mark that recurs groups thousands.
		n.mark = otherMark(mark)
	case fractionOrThousands.MatchString(number) && mark != n.usualMark():
		return fmt.Errorf("%q could be a fraction or thousands %s", number, setDecimal)
	default:
		n.mark = mark
	}
	return nil
}

// usualMark is a comma in the files that spreadsheets separate with semicolons.
func (n *numbers) usualMark() string {
	if n.separator == ';' {
		return ","
	}
	return "."
}

func otherMark(mark string) string {
	if mark == "." {
		return ","
	}
	return "."
}

// plain spells a number with a decimal point, and nothing between its thousands.
func (n *numbers) plain(number string) string {
	whole, fraction := number, ""
	if n.mark != "" {
		whole, fraction, _ = strings.Cut(number, n.mark)
	}
	if inThousands.MatchString(whole) {
		isGroupMark := func(c rune) bool { return strings.ContainsRune(groupMarks, c) }
		whole = strings.Join(strings.FieldsFunc(whole, isGroupMark), "")
	}
	return whole + "." + fraction
}
