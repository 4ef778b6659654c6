package chat

import (
	"context"
	"net/http"
	"time"
)

// A Retry says that a request failed, and will be sent again. It holds nothing of
// the endpoint's address or words.
type Retry struct {
	// Failures counts the attempts so far.
	Failures int
	// Status is that of the last response, or 0 if none came.
	Status int
	Wait   time.Duration
}

type retryKey struct{}

// OnRetry returns a context under which a Client calls notify before each wait.
func OnRetry(ctx context.Context, notify func(Retry)) context.Context {
	return context.WithValue(ctx, retryKey{}, notify)
}

func announceRetry(ctx context.Context, failures int, last *http.Response, wait time.Duration) {
	notify, listening := ctx.Value(retryKey{}).(func(Retry))
	if !listening {
		return
	}
	r := Retry{Failures: failures, Wait: wait}
	if last != nil {
		r.Status = last.StatusCode
	}
	notify(r)
}
