package gate

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// maxWrites bounds the requests that write at once: enough to fill a group commit, or to hide a
	// cluster's latency at thousands of creates a second.
	maxWrites = 512
	// writePatience is how long a request waits for its turn to write before it is told to come back.
	writePatience = 500 * time.Millisecond
	// shedPeriod ends whatever the load, or a load that the whole gate could bear might be shed for ever.
	shedPeriod = 5 * time.Second
	// placesWhileShedding keep a store busy, and leave most of the CPU to redirects.
	placesWhileShedding = 16
)

// Writes lets a burst wait, but not a flood. Once somebody has waited in vain, for a while it fills only
// a few places and refuses the rest at once.
type Writes struct {
	gate  *Gate
	until atomic.Pointer[time.Time]
}

// NewWrites returns the gate that all writes of a process share.
func NewWrites() *Writes { return &Writes{gate: New(maxWrites, writePatience)} }

// Enter takes a place until leave is called, or fails with ErrUnavailable.
func (g *Writes) Enter(ctx context.Context) (leave func(), err error) {
	if until := g.until.Load(); until != nil && time.Now().Before(*until) && len(g.gate.places) >= placesWhileShedding {
		return nil, Busy(nil)
	}
	if leave, err = g.gate.Enter(ctx); err != nil && ctx.Err() == nil {
		g.until.Store(new(time.Now().Add(shedPeriod)))
	}
	return leave, err
}
