package tracewalk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/schema"
)

// follow walks down the calls from a troubled node, and returns the cause.
func (q *inquiry) follow(node string) string {
	var caller string
	var incoming view // the calls to node, as the caller saw them
	for {
		here := q.visit(node)
		callee, call := q.explanation(node, here)
		if callee == "" {
			return q.settle(node, caller, here, incoming)
		}
		q.note(node, fmt.Sprintf("%s; on its calls to %s, %s", here.served, callee, call))
		there := q.visit(callee)
		if q.rows[callee] != nil && !there.served.troubled() && !there.hasTroubledCall() {
			return q.callerOrCallee(node, callee, call)
		}
		node, caller, incoming = callee, node, call
	}
}

func (r *report) hasTroubledCall() bool {
	for _, call := range r.calls {
		if call.severity() > explains {
			return true
		}
	}
	return false
}

// explanation returns the callee that best explains a node's trouble, if any does.
func (q *inquiry) explanation(node string, here *report) (string, view) {
	callees := slices.DeleteFunc(slices.Clone(q.callees[node]), q.onChain)
	calls := here.calls
	if len(calls) == 0 { // there is no client's view, so the callees' own must do
		calls = map[string]*view{}
		q.fetch(callees, schema.Metrics)
		for _, callee := range callees {
			calls[callee] = &q.report(callee).served
		}
	}
	callees = slices.DeleteFunc(callees, func(c string) bool { return calls[c] == nil || share(here.served, *calls[c]) < explains })
	if len(callees) == 0 {
		return "", view{}
	}
	slices.SortStableFunc(callees, func(a, b string) int {
		return cmp.Compare(q.weight(here.served, *calls[b]), q.weight(here.served, *calls[a]))
	})
	q.leads = append(callees[1:], q.leads...)
	return callees[0], *calls[callees[0]]
}

// perRequest is how many such calls a request makes, or 1 if that is unknown.
func perRequest(served, call view) float64 {
	if served.traffic.usual > 0 && call.traffic.usual > 0 {
		return call.traffic.usual / served.traffic.usual
	}
	return 1
}

// share says how much of what a node suffers a call could account for.
func share(served, call view) float64 {
	if !served.troubled() {
		return call.severity()
	}
	// Failing calls also cost time, in retries and fallbacks.
	s := call.failing()
	if served.failing() > 0 {
		s = max(s, call.failing()*perRequest(served, call)/served.failing())
	}
	// A slow call holds a worker, so the queue that it causes can be far longer than
	// the call: it is enough that it lengthens the usual request.
	if bar := min(cmp.Or(served.delay.rise(), served.delay.usual), served.delay.usual); bar > 0 {
		s = max(s, call.delay.rise()*max(1, perRequest(served, call))/bar)
	}
	return s
}

// weight ranks the calls that could: by their parts of the errors and of the delay.
// The symptom that paged counts double, since the other may have another cause.
func (q *inquiry) weight(served, call view) float64 {
	forErrors, forDelay := 2.0, 1.0
	if q.pagedRole == schema.RoleLatency {
		forErrors, forDelay = forDelay, forErrors
	}
	w := call.severity() * onePoint // to break ties
	if served.failing() > 0 {
		w += forErrors * min(1, call.failing()*perRequest(served, call)/served.failing())
	}
	if served.delay.rise() > 0 {
		w += forDelay * min(1, call.delay.rise()/served.delay.rise())
	}
	return w
}

// callerOrCallee judges a call that its client sees go wrong and its server does
// not. The callee may be down or turning connections away, which would show on it
// or to its other callers. Otherwise it is the link, or how the caller uses it.
func (q *inquiry) callerOrCallee(caller, callee string, seen view) string {
	here, there := q.report(caller), q.report(callee)
	signs := there.ownSigns()
	if len(signs) == 0 || here.event != nil && there.event == nil && !there.silent && !there.complains {
		others := slices.DeleteFunc(slices.Clone(q.callers[callee]), func(c string) bool { return c == caller })
		others = others[:min(len(others), schema.MaxQueries)]
		q.fetch(others, schema.Metrics)
		signs = nil
		for _, other := range others {
			if call := q.report(other).calls[callee]; call != nil && call.severity() > explains*seen.severity() {
				signs = append(signs, other+" has the same trouble with it")
			}
		}
	}
	if len(signs) > 0 {
		q.note(callee, "the requests that reach it look as usual, but "+strings.Join(signs, ", "))
		return callee
	}
	q.note(callee, fmt.Sprintf("it sees nothing wrong, so the trouble is on the link from %s or in how %[1]s calls it", caller))
	return caller
}

// settle judges a node whose callees do not explain its trouble.
func (q *inquiry) settle(node, caller string, here *report, incoming view) string {
	if overloaded(here.served, incoming) {
		q.note(node, fmt.Sprintf("%s, under more load: %s", here.served, here.served.traffic))
		if source := q.sourceOfLoad(node); source != "" {
			return source
		}
		return node
	}
	text := fmt.Sprintf("%s, and no callee explains it", here.served)
	if signs := here.ownSigns(); len(signs) > 0 {
		text += "; " + strings.Join(signs[:min(len(signs), 3)], ", ")
	}
	q.note(node, text)
	if slices.ContainsFunc(here.resources, isFull) {
		if cache := q.coldCache(caller, node); cache != "" {
			return cache
		}
	}
	if here.served.delay.rise()+here.served.stray.rise() > 0 || here.silent {
		return cmp.Or(q.troubleOnHost(node), node)
	}
	return node
}
