package core

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// shedPeriod ends whatever the load, or a load that the whole gate could bear might be shed for ever.
	shedPeriod = 5 * time.Second
	// placesWhileShedding keep a store busy, and leave most of the CPU to redirects.
	placesWhileShedding = 16
)

// sheddingGate lets a burst wait, but not a flood. Once somebody has waited in vain, for a while it fills only
// a few places and refuses the rest at once.
type sheddingGate struct {
	gate  *Gate
	until atomic.Pointer[time.Time]
}

func (g *sheddingGate) Enter(ctx context.Context) (leave func(), err error) {
	if until := g.until.Load(); until != nil && time.Now().Before(*until) && len(g.gate.places) >= placesWhileShedding {
		return nil, busy(nil)
	}
	if leave, err = g.gate.Enter(ctx); err != nil && ctx.Err() == nil {
		g.until.Store(new(time.Now().Add(shedPeriod)))
	}
	return leave, err
}
