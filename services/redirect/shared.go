package redirect

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sony/gobreaker/v2"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const (
	// sharedTimeout keeps a frozen cache from adding much to a visitor's wait for the store.
	sharedTimeout = 100 * time.Millisecond
	// failuresToBypass keeps one slow call from counting as an outage.
	failuresToBypass = 3
	// probeInterval is how often a shared cache that has failed is tried.
	probeInterval = 100 * time.Millisecond
	// maxFills bounds the targets that wait to be cached. Past it, a later visit reads the store again.
	maxFills = 4096
	// maxPutBatch bounds one write to the shared cache.
	maxPutBatch = 100
	// maxWarmKeys bounds the store reads of one warm-up. They run one at a time, beside the visitors' own.
	maxWarmKeys = 10_000
)

// sharedCache keeps the shared cache's writes and failures out of visitors' way. When nil, it holds nothing.
type sharedCache struct {
	options  Options
	warmed   prometheus.Counter
	fills    chan link.Target
	timeouts clock.Timeouts
	// breaker opens on what is too slow for a visitor, which the cache itself may still take for an answer.
	breaker *gobreaker.CircuitBreaker[link.Target]
}

func newSharedCache(options Options, warmed prometheus.Counter) *sharedCache {
	breaker := gobreaker.NewCircuitBreaker[link.Target](gobreaker.Settings{
		Timeout:      probeInterval / 2,
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToBypass },
		IsSuccessful: func(err error) bool { return err == nil || link.KindOf(err) == link.ErrNotFound },
	})
	return &sharedCache{
		options: options, warmed: warmed, fills: make(chan link.Target, maxFills), timeouts: clock.Timeouts{Length: sharedTimeout}, breaker: breaker,
	}
}

// usable leaves the tries of a cache that has failed to watch, so that no visitor waits for one.
func (c *sharedCache) usable() bool { return c != nil && c.breaker.State() == gobreaker.StateClosed }

// get returns nil for a miss and for a failure: either way the store is next.
func (c *sharedCache) get(ref link.Ref) *link.Target {
	target, err := c.breaker.Execute(func() (link.Target, error) { return c.options.Shared.Get(c.timeouts.Next(), ref) })
	if err != nil {
		return nil
	}
	return &target
}

// offer queues what the store gave, if anything, and never waits.
func (c *sharedCache) offer(target *link.Target) {
	if target == nil || !c.usable() {
		return
	}
	select {
	case c.fills <- *target:
	default:
	}
}

// fill writes what is offered until the context ends. What is left then is only a cache's loss.
func (c *sharedCache) fill(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-c.fills:
			batch := []link.Target{first}
			for len(batch) < maxPutBatch && len(c.fills) > 0 {
				batch = append(batch, <-c.fills)
			}
			if err := c.put(ctx, batch); err != nil {
				c.options.Logger.WarnContext(ctx, "the shared cache missed a fill", "error", err)
			}
		}
	}
}

func (c *sharedCache) put(ctx context.Context, batch []link.Target) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return c.options.Shared.Put(ctx, batch...)
}

// watch tries a cache that has failed until it answers, and then warms it if it had been bypassed.
func (c *sharedCache) watch(ctx context.Context) {
	probe := link.Ref{Key: "-"} // A reserved path, so never a link.
	for clock.Sleep(ctx, probeInterval) {
		bypassed := !c.usable()
		if bypassed || c.breaker.Counts().ConsecutiveFailures > 0 {
			c.get(probe)
		}
		if bypassed && c.usable() {
			if err := c.warm(ctx); err != nil && ctx.Err() == nil {
				c.options.Logger.WarnContext(ctx, "the shared cache's warm-up stopped early", "error", err)
			}
		}
	}
}

// warm copies this process's hottest keys from the store, since its own copies may be old.
func (c *sharedCache) warm(ctx context.Context) error {
	for refs := range slices.Chunk(c.options.Local.Hottest(maxWarmKeys), maxPutBatch) {
		var batch []link.Target
		for _, ref := range refs {
			readCtx, cancel := context.WithTimeout(ctx, readTimeout)
			found, err := c.options.Store.Get(readCtx, ref, link.Nearby)
			cancel()
			if err == nil {
				batch = append(batch, found.Target())
			} else if link.KindOf(err) != link.ErrNotFound {
				return err
			}
		}
		if err := c.put(ctx, batch); err != nil {
			return err
		}
		c.warmed.Add(float64(len(batch)))
	}
	return nil
}
