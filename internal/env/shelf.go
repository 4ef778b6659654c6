package env

import (
	"container/list"
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/rcabench/rcabench/schema"
)

// ErrNoRoom is returned while the cases in play take all the memory that is allowed.
var ErrNoRoom = errors.New("the cases in play fill the memory allowed: finish or close a session, or raise --case-memory")

// maxAhead bounds the cases that wait to be made ahead of time.
const maxAhead = 256

type caseKey struct {
	source    string
	seed      int64
	condition schema.Condition
	paysFixes bool
}

// A shelf makes each case once, and keeps it while a rollout holds it or there is room.
// It is safe for concurrent use.
type shelf struct {
	budget int64
	// making and ahead hold a token for each case being made, and for each of those
	// that nobody has asked for yet. The second leaves a processor to the rollouts.
	making, ahead chan struct{}

	mu    sync.Mutex
	slots map[caseKey]*slot
	// idle lists the made slots that nobody holds, the longest unused first.
	idle                 list.List
	idleBytes, heldBytes int64
	waiting              int
}

// A slot is a case that is made or will be. The shelf's lock guards all but get.
type slot struct {
	key     caseKey
	get     func() (*loaded, error)
	bytes   int64
	holders int
	idle    *list.Element
}

func newShelf(budget int64) *shelf {
	processors := runtime.GOMAXPROCS(0)
	return &shelf{
		budget: budget, slots: map[caseKey]*slot{},
		making: make(chan struct{}, processors+1), ahead: make(chan struct{}, max(1, processors-1)),
	}
}

// take returns a case, which stays on the shelf until release is called.
func (s *shelf) take(key caseKey, load func() (*loaded, error)) (c *loaded, release func(), err error) {
	s.mu.Lock()
	at := s.slots[key]
	if at == nil {
		at = s.add(key, load)
	}
	s.change(at, func() { at.holders++ })
	s.mu.Unlock()
	release = sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.change(at, func() { at.holders-- })
	})
	c, err = at.get()
	if err != nil {
		release()
		return nil, nil, err
	}
	return c, release, nil
}

// prepare makes a case in the background, unless too many wait already.
func (s *shelf) prepare(ctx context.Context, key caseKey, load func() (*loaded, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots[key] != nil || s.waiting >= maxAhead {
		return
	}
	at := s.add(key, load)
	s.waiting++
	go func() {
		select {
		case s.ahead <- struct{}{}:
			_, _ = at.get() // whoever asks for it meets the error again
			<-s.ahead
		case <-ctx.Done():
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waiting--
	}()
}

func (s *shelf) has(key caseKey) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slots[key] != nil
}

// add needs the lock.
func (s *shelf) add(key caseKey, load func() (*loaded, error)) *slot {
	at := &slot{key: key}
	at.get = sync.OnceValues(func() (*loaded, error) { return s.fill(at, load) })
	s.slots[key] = at
	return at
}

func (s *shelf) fill(at *slot, load func() (*loaded, error)) (c *loaded, err error) {
	s.making <- struct{}{}
	defer func() { <-s.making }()
	if s.isFull() {
		err = ErrNoRoom
	} else {
		c, err = load()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		delete(s.slots, at.key)
		return nil, err
	}
	s.change(at, func() { at.bytes = max(1, c.bytes()) })
	return c, nil
}

func (s *shelf) isFull() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heldBytes >= s.budget
}

// change keeps the accounts while f changes a slot, and then drops idle cases until
// the rest fit. It needs the lock.
func (s *shelf) change(at *slot, f func()) {
	if at.idle != nil {
		s.leaveIdle(at)
	} else {
		s.heldBytes -= at.bytes
	}
	f()
	if at.holders == 0 && at.bytes > 0 {
		at.idle = s.idle.PushBack(at)
		s.idleBytes += at.bytes
	} else {
		s.heldBytes += at.bytes
	}
	for s.idle.Len() > 0 && s.idleBytes+s.heldBytes > s.budget {
		oldest := s.idle.Front().Value.(*slot)
		s.leaveIdle(oldest)
		delete(s.slots, oldest.key)
	}
}

func (s *shelf) leaveIdle(at *slot) {
	s.idle.Remove(at.idle)
	at.idle = nil
	s.idleBytes -= at.bytes
}
