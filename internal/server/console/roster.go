package console

import (
	"slices"
	"sync"
)

// A roster lists the sessions of one type, for a page to lead back to them. Unlike a
// look at the store, a look at it keeps none of them alive.
type roster[T comparable] struct {
	mu      sync.Mutex
	members []T
}

func (r *roster[T]) add(member T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members = slices.Insert(r.members, 0, member)
}

func (r *roster[T]) remove(member T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members = slices.DeleteFunc(r.members, func(m T) bool { return m == member })
}

// list has the newest first.
func (r *roster[T]) list() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.members)
}
