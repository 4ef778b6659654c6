package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/production"
	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
)

func listKinds() (listing, error) {
	l := listing{columns: []string{"name", "type", "suite", "family", "hits", "about"}}
	classic, err := scenario.ReadCatalogue("")
	if err != nil {
		return l, err
	}
	own, err := production.NewCatalogue(classic)
	if err != nil {
		return l, err
	}
	for _, k := range classic.Kinds {
		suite, family := scenario.Classic, ""
		if same := own.Kind(k.Name); same != nil {
			suite, family = "both", same.Family
		}
		l.add(k.Name, k.Type, suite, family, text.Or(k.Hits), k.About)
	}
	for _, k := range own.Kinds {
		if !slices.ContainsFunc(classic.Kinds, func(other *scenario.Kind) bool { return other.Name == k.Name }) {
			l.add(k.Name, k.Type, scenario.Production, k.Family, text.Or(k.Hits), k.About)
		}
	}
	return l, nil
}

func listScenarios() (listing, error) {
	l := listing{columns: []string{"name", "type", "difficulty", "set"}}
	c, err := scenario.ReadCatalogue("")
	if err != nil {
		return l, err
	}
	for _, n := range c.Scenarios {
		set := map[bool]string{true: "core", false: "extended"}[n.Core]
		if n.Topology != scenario.NamedTopology {
			set = "by name only"
		}
		l.add(n.Name, n.Type(), n.Level, set)
	}
	return l, nil
}

func listTopologies() (listing, error) {
	l := listing{columns: []string{"name", "nodes", "hosts", "depth"}}
	for _, name := range scenario.Topologies {
		sys, err := scenario.Source{Name: name}.Load()
		if err != nil {
			return l, err
		}
		nodes, hosts, depth := sys.Size()
		l.add(name, fmt.Sprint(nodes), fmt.Sprint(hosts), fmt.Sprint(depth))
	}
	l.add("random-N", "N services and their stores", "varies", "varies")
	return l, nil
}

func listParameters() (listing, error) {
	l := listing{columns: []string{"name", "value", "held_by", "critical"}}
	for _, p := range sim.AllParams() {
		def := p.Def()
		var holders []string
		for i, name := range []string{"node", "instance", "endpoint", "link"} {
			if def.Scope&(1<<i) != 0 {
				holders = append(holders, name)
			}
		}
		value := map[sim.Form]string{sim.Whole: "whole number", sim.Milli: "number", sim.Share: "0 to 1", sim.Bool: "true or false", sim.Text: "text"}
		l.add(def.Name, value[def.Form], strings.Join(holders, ", "), map[bool]string{true: "yes", false: "no"}[scenario.HasCritical(p)])
	}
	return l, nil
}
