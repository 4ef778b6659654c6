package env

import (
	"encoding/json"
	"sync"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// A memo answers queries about one bundle, and keeps the first answers until its room
// is used: the rollouts of a case ask much the same. It is safe for concurrent use.
type memo struct {
	bundle *schema.Bundle

	mu      sync.Mutex
	room    int64
	answers map[string]func() schema.Result
}

func newMemo(b *schema.Bundle, room int64) *memo {
	return &memo{bundle: b, room: room, answers: map[string]func() schema.Result{}}
}

func (m *memo) answer(q schema.Query) schema.Result {
	key, err := json.Marshal(q)
	if err != nil {
		return query.Answer(m.bundle, q)
	}
	m.mu.Lock()
	get := m.answers[string(key)]
	if get == nil {
		get = sync.OnceValue(func() schema.Result { return m.work(q, len(key)) })
		if m.room > 0 {
			m.answers[string(key)] = get
		}
	}
	m.mu.Unlock()
	return get()
}

func (m *memo) work(q schema.Query, keyBytes int) schema.Result {
	const entryBytes = 1024
	r := query.Answer(m.bundle, q)
	size := bytesOf(&r.Telemetry, m.bundle.Format) + int64(entryBytes+2*keyBytes+len(r.Text))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.room -= size
	return r
}
