package clock

import (
	"context"
	"sync/atomic"
	"time"
)

// sharedPart of a timeout is how long its context is given to further callers.
const sharedPart = 16

// Timeouts gives contexts that end after Length, or up to a sixteenth sooner. Callers that arrive close
// together share one, since a timer for each costs as much as a cache's answer. It is safe for concurrent use.
type Timeouts struct {
	Length time.Duration
	latest atomic.Pointer[timeout]
}

type timeout struct {
	ctx   context.Context
	began time.Time
	// cancel is never called: the context lives until its time is up.
	cancel context.CancelFunc
}

// Next returns a context, which needs no cancelling.
func (t *Timeouts) Next() context.Context {
	if latest := t.latest.Load(); latest != nil && time.Since(latest.began) < t.Length/sharedPart {
		return latest.ctx
	}
	next := &timeout{began: time.Now()}
	next.ctx, next.cancel = context.WithDeadline(context.Background(), next.began.Add(t.Length))
	t.latest.Store(next)
	return next.ctx
}
