package transport

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rcabench/rcabench/adapter"
)

func TestAnAgentInProcessCannotEndOrHoldTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		a := InProcess(Local{Agent: agentFunc(func(context.Context, adapter.Session) { panic("boom") })})
		_, err := a.Play(ctx, Investigation{})
		stack := a.Stderr()
		if err == nil || !strings.Contains(err.Error(), "boom") || !strings.Contains(stack, "inprocess_test.go") {
			t.Errorf("a panic gave %v and the stack %q", err, stack)
		}
		release := make(chan struct{})
		defer close(release)
		a = InProcess(Local{Agent: agentFunc(func(context.Context, adapter.Session) { <-release })})
		if _, err := a.Play(ctx, Investigation{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a hang gave %v", err)
		}
	})
}
