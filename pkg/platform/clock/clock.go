// Package clock tells the time, so that tests can move it.
package clock

import (
	"context"
	"sync/atomic"
	"time"
)

// Clock gives the time that decisions about links are made by. Timeouts and polling use real time.
type Clock interface {
	Now() time.Time
}

// System is the machine's clock.
type System struct{}

// Now returns the current time.
func (System) Now() time.Time { return time.Now() }

// Manual is a clock that moves only when told to. It is safe for concurrent use.
type Manual struct{ nanos atomic.Int64 }

// NewManual returns a clock that stands at start.
func NewManual(start time.Time) *Manual {
	m := &Manual{}
	m.nanos.Store(start.UnixNano())
	return m
}

// Now returns the time that the clock stands at.
func (m *Manual) Now() time.Time { return time.Unix(0, m.nanos.Load()).UTC() }

// Advance moves the clock forward.
func (m *Manual) Advance(d time.Duration) { m.nanos.Add(int64(d)) }

// Sleep waits in real time, and reports false if the context ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
