package tracewalk

import (
	"fmt"
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// overloaded reports whether a node gets much more traffic than retries of its
// failures account for.
func overloaded(served, incoming view) bool {
	t := served.traffic
	retries := t.now * max(served.failing(), incoming.failing())
	return t.moved && t.now > surge*t.usual && t.now-retries > (1+material)*t.usual
}

// sourceOfLoad climbs from an overloaded node to the one that makes the extra
// calls. It returns "" if they come from outside, or from no known caller.
func (q *inquiry) sourceOfLoad(node string) string {
	for climbed := map[string]bool{}; !climbed[node]; {
		climbed[node] = true
		q.fetch(q.callers[node], schema.Metrics)
		caller, extra := best(q.callers[node], func(c string) float64 {
			r := q.report(c)
			if call := r.calls[node]; call != nil {
				return call.traffic.rise()
			}
			return r.served.traffic.rise()
		})
		if caller == "" {
			return ""
		}
		r := q.report(caller)
		inbound, call := r.served.traffic, r.calls[node]
		if call == nil || inbound.rise() > 0 && inbound.rise()*perRequest(r.served, *call) > explains*extra && call.traffic.usual > 0 {
			q.note(caller, "it passes on more load: "+inbound.String())
			node = caller
			continue
		}
		q.note(caller, fmt.Sprintf("it calls %s more, with no more requests of its own: %s", node, call.traffic))
		if cache := q.failingCache(caller, r, node); cache != "" {
			return cache
		}
		return caller
	}
	return ""
}

// failingCache returns a cache that the node still asks, but that has changed: what
// a cache does not answer goes to the store behind it.
func (q *inquiry) failingCache(node string, r *report, store string) string {
	caches := slices.DeleteFunc(slices.Clone(q.callees[node]), func(c string) bool {
		n, _ := q.Topology.Node(c)
		call := r.calls[c]
		return n.Kind != schema.Cache || c == store || call != nil && call.traffic.now < explains*call.traffic.usual && call.failing() == 0
	})
	for _, cache := range caches {
		if call := r.calls[cache]; call != nil && call.failing() > 0 {
			if !q.visit(cache).served.troubled() {
				return q.callerOrCallee(node, cache, *call)
			}
			q.note(cache, fmt.Sprintf("on the calls from %s, %s", node, call))
			return cache
		}
		if there := q.visit(cache); len(there.resources) > 0 {
			q.note(cache, "it no longer shields "+store+": "+there.resources[0].String())
			return cache
		}
	}
	return ""
}

func isFull(c change) bool { return c.unit == "1" && c.rise() > 0 && c.now >= saturated }

// coldCache returns a cache of the caller whose hits have fallen. A saturated store
// completes hardly more than usual, so its rate alone can hide the extra load.
func (q *inquiry) coldCache(caller, store string) string {
	caches := slices.DeleteFunc(slices.Clone(q.callees[caller]), func(c string) bool {
		n, _ := q.Topology.Node(c)
		return n.Kind != schema.Cache || c == store
	})
	q.fetch(caches, schema.Metrics)
	for _, cache := range caches {
		for _, c := range q.report(cache).resources {
			if c.meaning.Measure == schema.MeasureHits && c.meaning.Statistic == schema.Share && c.now < c.usual {
				q.note(cache, "it no longer shields "+store+": "+c.String())
				return cache
			}
		}
	}
	return ""
}

// troubleOnHost returns the node's host if that is saturated or failing, or the
// tenant that has made it so.
func (q *inquiry) troubleOnHost(node string) string {
	n, _ := q.Topology.Node(node)
	hosts := n.HostsSince(min(q.Reference.Start, q.Incident.Start))
	q.fetch(hosts, schema.Metrics)
	for _, host := range hosts {
		r := q.report(host)
		full := slices.IndexFunc(r.resources, isFull)
		switch {
		case full >= 0:
			hog, how := q.hog(host, r.resources[full])
			if hog == node {
				return node
			}
			q.note(host, "it is saturated: "+r.resources[full].String())
			if hog == "" {
				return host
			}
			q.note(hog, "it takes more of its host: "+how.String())
			return hog
		case r.silent || r.served.troubled():
			q.note(host, "the host itself is in trouble")
			return host
		}
	}
	return ""
}

// hog returns the tenant whose use of a host's resource has grown most, if any has
// doubled. A tenant's series is of that resource if it has the same measure.
func (q *inquiry) hog(host string, resource change) (string, change) {
	var tenants []string
	for _, n := range q.Topology.Nodes {
		if slices.Contains(n.HostsSince(min(q.Reference.Start, q.Incident.Start)), host) {
			tenants = append(tenants, n.Name)
		}
	}
	q.fetch(tenants, schema.Metrics)
	use := map[string]change{}
	hog, _ := best(tenants, func(tenant string) float64 {
		for _, c := range q.report(tenant).resources {
			if c.meaning.Measure == resource.meaning.Measure && c.now > 2*c.usual && c.rise() > use[tenant].rise() {
				use[tenant] = c
			}
		}
		return use[tenant].rise()
	})
	return hog, use[hog]
}
