package kube

import (
	"slices"
	"testing"
)

var labelled = Item{Object: object{"metadata": object{"labels": object{"app": "cart", "example.com/tier": "web"}}}}

var selectors = map[string]bool{
	"": true, "app": true, "!app": false, "!team": true, "app=cart": true, "app == cart": true, "app!=cart": false, "team!=a": true,
	"app=": false, "app in (ads, cart)": true, "app notin (cart)": false, "team notin (a)": true, "example.com/tier=web,app=ads": false,
}

func TestLabelSelectors(t *testing.T) {
	for selector, want := range selectors {
		tests, err := parseLabelSelector(selector)
		got := !slices.ContainsFunc(tests, func(test func(Item) bool) bool { return !test(labelled) })
		if err != nil || got != want {
			t.Errorf("%q: got %v, %v, want %v", selector, got, err, want)
		}
	}
}

func FuzzSelectors(f *testing.F) {
	for selector := range selectors {
		f.Add(selector)
	}
	f.Add("metadata.name!=cart")
	f.Fuzz(func(t *testing.T, selector string) {
		byLabels, _ := parseLabelSelector(selector)
		byFields, _ := parseFieldSelector(Find("v1", "pods"), selector)
		if max(len(byLabels), len(byFields)) > maxRequirements {
			t.Errorf("%d and %d requirements", len(byLabels), len(byFields))
		}
		for _, test := range slices.Concat(byLabels, byFields) {
			test(labelled)
		}
	})
}
