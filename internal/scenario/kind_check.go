package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// The limits of a kind.
const (
	maxChanges     = 16
	maxLineBytes   = 2000
	longestSeconds = 3600
	longestFuse    = 5700
	highestPeak    = 10
)

var kindName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// A problem is what is wrong with a kind, and where in it.
type problem struct {
	where []any
	err   error
}

func problemAt(where []any, format string, args ...any) *problem {
	return &problem{where, fmt.Errorf(format, args...)}
}

// check fills in what k leaves out, and returns the first thing that is wrong.
func (k *Kind) check() *problem {
	if !kindName.MatchString(k.Name) {
		return problemAt(at("name"), "bad name %q (want lower-case letters, digits and _)", k.Name)
	}
	if !kindName.MatchString(k.Label()) {
		return problemAt(at("counts_as"), "bad name %q (want lower-case letters, digits and _)", k.CountsAs)
	}
	k.Scope, k.Cure = cmp.Or(k.Scope, onNode), cmp.Or(k.Cure, k.Fix)
	for _, check := range []func() *problem{k.checkWords, k.checkChanges, k.checkLogs, k.checkWhole, k.checkStory} {
		if found := check(); found != nil {
			return found
		}
	}
	return nil
}

// checkWords puts each word in lower case, and checks that it is one of its choices.
func (k *Kind) checkWords() *problem {
	type word struct {
		key     string
		value   *string
		choices []string
	}
	words := []word{
		{"type", &k.Type, Types},
		{"suite", &k.Suite, []string{Classic, Production}},
		{"scope", &k.Scope, scopes},
		{"with", &k.With, withs},
		{"fix", &k.Fix, fixNames},
		{"cure", &k.Cure, fixNames},
		{"travels", &k.Travels, []string{string(schema.ByLoad), string(schema.ByContention), string(schema.ByData)}},
		{"family", &k.Family, Families},
		{"felt", &k.Felt, felts},
		{"theme", &k.Theme, Themes},
		{"slice", &k.Slice, SliceTraits},
		{"sender", &k.Sender, []string{SentAbove, SentBefore}},
	}
	for i := range k.Via {
		words = append(words, word{"via", &k.Via[i], vias})
	}
	for _, w := range words {
		*w.value = strings.ToLower(*w.value)
		leftOut := *w.value == "" && w.key != "type"
		if !leftOut && !slices.Contains(w.choices, *w.value) {
			return problemAt(at(w.key), "unknown %s %q (want %s)", w.key, *w.value, text.Or(w.choices))
		}
	}
	for _, nodes := range [][]schema.NodeKind{k.Hits, k.Calls} {
		for i := range nodes {
			nodes[i] = schema.NodeKind(strings.ToLower(string(nodes[i])))
		}
	}
	return nil
}

func (k *Kind) checkChanges() *problem {
	lists := []struct {
		key     string
		changes []Change
	}{
		{"given", k.Given}, {"trigger", k.Trigger}, {"changes", k.Changes}, {"second", k.Second}, {"remedy", k.Remedy},
	}
	for _, list := range lists {
		if len(list.changes) > maxChanges {
			return problemAt(at(list.key), "more than %d entries under %s", maxChanges, list.key)
		}
		for i := range list.changes {
			if err := k.checkChange(&list.changes[i], list.key); err != nil {
				return &problem{at(list.key, i), err}
			}
		}
	}
	return nil
}

func (k *Kind) checkChange(c *Change, list string) error {
	param, known := sim.ParamNamed(c.Set)
	if !known {
		return fmt.Errorf("unknown parameter %q (settings are in upper case, hidden state in lower: "+
			"see `rcabench list parameters`)", c.Set)
	}
	c.Param = param
	if err := cmp.Or(c.checkSize(), k.checkPlace(c, list), c.checkTiming()); err != nil {
		return err
	}
	if c.OverFuse && !k.Fuse.Given() {
		return errors.New("over_fuse needs the kind to have fuse_s")
	}
	if c.To != nil {
		return c.To.fits(c.Param)
	}
	return nil
}

func (c *Change) checkSize() error {
	sizes := slices.DeleteFunc([]*Amount{c.To, c.Times, c.Critical}, func(a *Amount) bool { return a == nil })
	if len(sizes) != 1 {
		return fmt.Errorf("%s needs one of to, times and critical", c.Set)
	}
	form := c.Param.Def().Form
	isNumber := form != sim.Bool && form != sim.Text
	if c.To == nil && (!isNumber || !sizes[0].within(0, 1000)) {
		return errors.New("times and critical want a factor from 0 to 1000, on a parameter that is a number")
	}
	if c.Critical != nil && !HasCritical(c.Param) {
		return fmt.Errorf("%s has no critical value (want to or times)", c.Set)
	}
	return nil
}

func (k *Kind) checkPlace(c *Change, list string) error {
	switch c.At {
	case "":
	case atLeader:
		if k.With != "follower" || list != "trigger" || c.To == nil {
			return errors.New("at can be leader only under trigger, with to, and with a follower")
		}
	default:
		// In the classic suite, the cause always sits at the kind's own site.
		movesTheCause := list == "changes" && k.Family == ""
		if c.At != atCallee || !k.OnLink() || movesTheCause {
			return errors.New("at can only be callee, under given or trigger, with the scope link or call")
		}
	}
	scope := c.Param.Def().Scope
	switch {
	case scope == sim.OnLink && (!k.OnLink() || c.At != ""):
		return fmt.Errorf("%s belongs to a link (want the scope link or call)", c.Set)
	case scope == sim.OnOp && k.Scope != onEndpoint:
		return fmt.Errorf("%s belongs to an endpoint (want the scope endpoint)", c.Set)
	case list == "remedy" && !c.Param.IsSetting():
		return fmt.Errorf("a remedy changes a setting, and %s is hidden state", c.Set)
	}
	return nil
}

func (c *Change) checkTiming() error {
	for _, seconds := range []Amount{c.Ramp, c.For, c.Every} {
		if !seconds.within(0, longestSeconds) {
			return fmt.Errorf("ramp_s, for_s and every_s want seconds from 0 to %d", longestSeconds)
		}
	}
	if c.Every.Given() && (c.For.low < 1 || c.For.high >= c.Every.low) {
		return errors.New("every_s needs a shorter for_s")
	}
	return nil
}

func (k *Kind) checkLogs() *problem {
	if len(k.Logs) > maxChanges {
		return problemAt(at("logs"), "more than %d entries under logs", maxChanges)
	}
	for i := range k.Logs {
		line, where := &k.Logs[i], at("logs", i)
		line.Level = cmp.Or(strings.ToLower(line.Level), "error")
		line.By = cmp.Or(strings.ToLower(line.By), "node")
		switch {
		case line.Text == "" || len(line.Text) > maxLineBytes:
			return problemAt(where, "a log line needs a text of 1 to %d bytes", maxLineBytes)
		case !slices.Contains(sim.Levels, line.Level):
			return problemAt(where, "unknown level %q (want %s)", line.Level, text.Or(sim.Levels))
		case line.By != "node" && line.By != "callers":
			return problemAt(where, "unknown by %q (want node or callers)", line.By)
		}
	}
	return nil
}

func (k *Kind) checkWhole() *problem {
	hidden := slices.ContainsFunc(k.Changes, func(c Change) bool { return !c.Param.IsSetting() })
	// A listed change can be undone, and a page with no fault needs no fix.
	undoable := len(k.Via) > 0 && !slices.Contains(k.Via, "none") || k.Family == NoFault
	switch {
	case len(k.Hits) == 0:
		return problemAt(nil, "%s has no hits (want a list such as [service])", k.Name)
	case len(k.Changes) == 0 && !slices.Equal(k.Via, []string{"alert_rule"}):
		return problemAt(nil, "%s has no changes (want a list such as [{set: errors, to: 0.5}])", k.Name)
	case hidden && !undoable && k.Fix == "" && len(k.Remedy) == 0:
		return problemAt(nil, "%s changes hidden state, so it needs a fix (%s) or a remedy", k.Name, text.Or(fixNames))
	}
	return nil
}

// checkStory also finds out whether only the production suite can make the kind.
func (k *Kind) checkStory() *problem {
	if !k.Fuse.within(0, longestFuse) {
		return problemAt(at("fuse_s"), "fuse_s wants seconds from 0 to %d", longestFuse)
	}
	if !k.Undone.within(0, longestSeconds) {
		return problemAt(at("undone_s"), "undone_s wants seconds from 0 to %d", longestSeconds)
	}
	if !k.Peak.within(0, highestPeak) {
		return problemAt(at("peak"), "peak wants a factor from 0 to %d", highestPeak)
	}
	sliceable := func(c Change) bool {
		scope := c.Param.Def().Scope
		return k.OnLink() && scope&sim.OnLink != 0 || k.Scope == onEndpoint && scope&sim.OnOp != 0
	}
	if k.Slice != "" && !slices.ContainsFunc(k.Changes, sliceable) {
		return problemAt(at("slice"), "slice needs a change to an endpoint or a call (want the scope endpoint, link or call)")
	}
	isWhole := func(via string) bool { return !slices.Contains(partialVias, via) }
	isOfNode := func(c Change) bool { return !sliceable(c) || c.At != "" }
	if k.Sender != "" && (len(k.Via) == 0 || slices.ContainsFunc(k.Via, isWhole) || slices.ContainsFunc(k.Changes, isOfNode)) {
		return problemAt(at("sender"), "sender needs changes to an endpoint or a call only, and a via of %s", text.Or(partialVias))
	}
	optional := slices.ContainsFunc(k.AllChanges(), func(c Change) bool { return c.Param.Def().Optional })
	if !optional && reflect.ValueOf(k.Story).IsZero() && k.Travels != string(schema.ByData) {
		return nil
	}
	if k.Suite == Classic {
		return problemAt(at("suite"), "%s uses keys or parameters that only the production suite has", k.Name)
	}
	k.Suite = Production
	return nil
}
