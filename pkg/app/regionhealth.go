package app

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"ginnel/pkg/platform/clock"
)

const (
	// healthInterval is how often the store is asked, however often /-/health is.
	healthInterval = time.Second
	// failuresToBeUnhealthy keeps one slow read from moving a region's traffic.
	failuresToBeUnhealthy = 3
)

// regionHealth is the rule of /-/health: a region is fit unless it is drained or its store has no quorum.
// Redis, Kafka and other regions don't count, because it serves without them.
type regionHealth struct {
	// drained reads the switch from this region's store, and so tests the store too.
	drained   func(context.Context) (bool, error)
	isDrained atomic.Bool
	failures  atomic.Int64
}

func (h *regionHealth) run(ctx context.Context) {
	for clock.Sleep(ctx, healthInterval) {
		h.look(ctx)
	}
}

func (h *regionHealth) look(ctx context.Context) {
	drained, err := h.drained(ctx)
	if err != nil {
		h.failures.Add(1)
		return
	}
	h.isDrained.Store(drained)
	h.failures.Store(0)
}

func (h *regionHealth) check(context.Context) error {
	switch {
	case h.isDrained.Load():
		return errors.New("this region is drained")
	case h.failures.Load() >= failuresToBeUnhealthy:
		return errors.New("this region's store is not answering")
	default:
		return nil
	}
}
