package schema

import (
	"regexp"
	"slices"
	"strings"
)

// GuessMeaning says what a series measures, from its name and its unit, which may be
// empty. It is the only place that reads meaning into a name, and serves the series
// that come without one: imports, and datasets of format 1.
//
// The measure is MeasureOther, and the statistic empty, where the name does not say.
// Labels are not read, so a count of requests stays one whatever their status.
func GuessMeaning(name, unit string) Meaning {
	if known, ok := simulatedMeanings[name]; ok {
		return known
	}
	if known, ok := replayedMeanings[strings.TrimPrefix(name, "instance_")]; ok {
		return known
	}
	words := wordsOf(name)
	meaning := Meaning{Measure: MeasureOther, Statistic: guessStatistic(words, unit)}
	for _, clue := range clues {
		if words.fit(clue.words) {
			meaning.Measure, meaning.Worse = clue.measure, clue.worse
			break
		}
	}
	switch {
	case words.countsObservations() && meaning.Measure == MeasureLatency:
		meaning.Measure, meaning.Worse = MeasureRequests, ""
	case words.countsObservations() && !words.fit(failureWords):
		// How often something was measured says nothing of the thing itself.
		meaning.Measure, meaning.Worse = MeasureOther, ""
	case meaning.Measure == MeasureAvailability && isCount(meaning.Statistic):
		meaning.Measure, meaning.Worse = MeasureRequests, ""
	case meaning.Worse == Higher && words.fit("free|avail|available|idle|remaining"):
		meaning.Worse = Lower
	}
	return meaning
}

func isCount(s Statistic) bool { return s == Rate || s == Total }

// nameWords are the words of a name, in lower case.
type nameWords []string

var (
	humps     = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z]{2})`)
	nameParts = regexp.MustCompile(`[a-z0-9]+|%`)
)

func wordsOf(name string) nameWords {
	spaced := humps.ReplaceAllString(name, "$1$3 $2$4")
	return nameParts.FindAllString(strings.ToLower(spaced), -1)
}

// fit reports whether the words hold one alternative of each group. The groups of a
// pattern are separated by spaces, and their alternatives by "|".
func (w nameWords) fit(pattern string) bool {
	for group := range strings.FieldsSeq(pattern) {
		found := false
		for word := range strings.SplitSeq(group, "|") {
			found = found || slices.Contains(w, word)
		}
		if !found {
			return false
		}
	}
	return true
}

// countsObservations reports whether the name is that of a histogram's count or buckets.
func (w nameWords) countsObservations() bool {
	if n := len(w); n > 0 && w[n-1] == "rate" {
		w = w[:n-1]
	}
	if len(w) < 2 || !w[len(w)-1:].fit("count|bucket") {
		return false
	}
	return w.fit(timeWords+"|bytes|size") && !w.fit("active|current|open")
}

func guessStatistic(words nameWords, unit string) Statistic {
	if len(words) == 0 {
		return ""
	}
	last := words[len(words)-1:]
	quantiles := map[string]Statistic{
		"p50": P50, "median": P50, "p90": P90, "p95": P95, "p99": P99,
	}
	for _, word := range words {
		if quantile := quantiles[word]; quantile != "" {
			return quantile
		}
	}
	switch {
	case words.fit("latency|duration") && quantiles["p"+last[0]] != "":
		return quantiles["p"+last[0]]
	case strings.HasSuffix(unit, "/s"):
		return Rate
	case unit == "%", words.fit("%|ratio|percent|percentage|pct|utilization|utilisation|fraction"):
		return Share
	case words.fit("mean|avg|average") && !words.fit("load"):
		return Mean
	case words.fit("success|error|failure|hit|miss") && last.fit("rate") && !words.fit("total|count"):
		// People say "error rate" for the share that fails.
		return Share
	case words.fit("rate|irate|rate1m|rate5m|rps|qps|ops"), words.fit("per second|sec"):
		return Rate
	case last.fit("total") && !words.fit("memory|mem|swap"), words.countsObservations():
		return Total
	case words.fit("bytes|usage|current|active|open|depth|lag|size|up|replicas|load1|load5|load15"):
		return Level
	}
	return ""
}
