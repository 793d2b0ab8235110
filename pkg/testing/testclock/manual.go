// Package testclock has the clock that tests move.
package testclock

import (
	"sync/atomic"
	"time"
)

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
