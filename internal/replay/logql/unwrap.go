package logql

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/rcabench/rcabench/internal/stats"
)

func readNumber(text string) (float64, error) { return strconv.ParseFloat(text, 64) }

func readSeconds(text string) (float64, error) {
	d, err := time.ParseDuration(text)
	return d.Seconds(), err
}

// readBytes takes units such as kB and MiB, in either case.
func readBytes(text string) (float64, error) {
	number, scale := strings.TrimSuffix(strings.ToLower(text), "b"), 1.0
	base := 1000.0
	if cut, binary := strings.CutSuffix(number, "i"); binary {
		number, base = cut, 1024
	}
	for power, prefix := range []string{"k", "m", "g", "t"} {
		if cut, ok := strings.CutSuffix(number, prefix); ok {
			number, scale = cut, math.Pow(base, float64(power+1))
			break
		}
	}
	v, err := readNumber(strings.TrimSpace(number))
	return v * scale, err
}

// unwrapper moves a label into the entry's value. A line without it is left out.
func unwrapper(u *unwrap) step {
	read := map[string]func(string) (float64, error){
		"": readNumber, "duration": readSeconds, "duration_seconds": readSeconds, "bytes": readBytes,
	}[u.Conversion]
	return func(e *entry) bool {
		text := e.Get(u.Label)
		var err error
		if e.value, err = read(text); err != nil {
			e.Set(errorLabel, "SampleExtractionErr")
		}
		e.Del(u.Label)
		return text != ""
	}
}

// summary returns what a function of unwrapped values makes of at least one. It is
// nil for the functions that add up.
func summary(function string, quantile float64) func([]float64) float64 {
	return map[string]func([]float64) float64{
		"avg_over_time":      func(v []float64) float64 { return stat.Mean(v, nil) },
		"min_over_time":      slices.Min[[]float64],
		"max_over_time":      slices.Max[[]float64],
		"first_over_time":    func(v []float64) float64 { return v[0] },
		"last_over_time":     func(v []float64) float64 { return v[len(v)-1] },
		"stdvar_over_time":   func(v []float64) float64 { return stat.PopVariance(v, nil) },
		"stddev_over_time":   func(v []float64) float64 { return stat.PopStdDev(v, nil) },
		"quantile_over_time": func(v []float64) float64 { return stats.Quantile(v, quantile) },
	}[function]
}
