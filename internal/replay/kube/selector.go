package kube

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
)

const maxRequirements = 100

var requirement = regexp.MustCompile(`^\s*(!?)\s*([\w./-]+)\s*(?:(==|=|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([\w.,\s-]*)\))?\s*(?:,|$)`)

func parseLabelSelector(selector string) ([]func(Item) bool, error) {
	var tests []func(Item) bool
	for rest := strings.TrimSpace(selector); rest != ""; {
		parts := requirement.FindStringSubmatch(rest)
		if parts == nil || parts[1] != "" && parts[3]+parts[5] != "" || len(tests) == maxRequirements {
			return nil, fmt.Errorf("unable to parse requirement %.100q (want up to %d such as app=cart, app in (a,b) or !team)", rest, maxRequirements)
		}
		rest = rest[len(parts[0]):]
		key, operator := parts[2], parts[1]+parts[3]+parts[5]
		values := strings.Split(strings.Join(strings.Fields(parts[4]+parts[6]), ""), ",")
		tests = append(tests, func(i Item) bool {
			labels, _ := at(i.Object, "metadata.labels").(object)
			value, has := labels[key]
			if operator != "" && operator != "!" {
				has = has && slices.Contains(values, textOf(value))
			}
			return has != slices.Contains([]string{"!", "!=", "notin"}, operator)
		})
	}
	return tests, nil
}

func parseFieldSelector(r *Resource, selector string) ([]func(Item) bool, error) {
	var tests []func(Item) bool
	known := slices.Concat([]string{"metadata.name", "metadata.namespace"}, r.selectable)
	for term := range strings.SplitSeq(selector, ",") {
		if term == "" {
			continue
		}
		left, value, ok := strings.Cut(term, "=")
		field, negated := strings.CutSuffix(left, "!")
		if !ok || len(tests) == maxRequirements {
			return nil, fmt.Errorf("invalid selector %.100q (want up to %d such as status.phase=Running)", term, maxRequirements)
		}
		if !slices.Contains(known, field) {
			return nil, fmt.Errorf("field label not supported: %.100s (want %s)", field, text.Or(known))
		}
		value = strings.TrimPrefix(value, "=")
		tests = append(tests, func(i Item) bool {
			got := i.text(field)
			// An object leaves out a flag that is false.
			return (got == value || got == "" && value == "false") != negated
		})
	}
	return tests, nil
}
