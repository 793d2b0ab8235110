package access

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const (
	// maxCallers bounds the cache, at a few hundred bytes each.
	maxCallers = 50_000
	// callerFreshness is how long another process's revocation or change to an account can go unseen.
	callerFreshness = 10 * time.Second
	// callerTimeout bounds the reads that check one key.
	callerTimeout = 5 * time.Second
)

// callerCache remembers good keys. It never holds a bad one, so guesses can't crowd them out.
type callerCache struct {
	clock   clock.Clock
	entries *otter.Cache[identity.TokenHash, cachedCaller]
	loads   singleflight.Group
	// epoch rises when this process changes a key or an account. That also disowns reads under way.
	epoch atomic.Uint64
}

type cachedCaller struct {
	caller identity.Caller
	readAt time.Time
	epoch  uint64
}

func newCallerCache(clock clock.Clock) *callerCache {
	entries := otter.Must(&otter.Options[identity.TokenHash, cachedCaller]{MaximumSize: maxCallers})
	return &callerCache{clock: clock, entries: entries}
}

// knows reports whether the key was good when last checked, however long ago.
func (c *callerCache) knows(hash identity.TokenHash) bool {
	_, found := c.entries.GetEntryQuietly(hash)
	return found
}

func (c *callerCache) invalidate() { c.epoch.Add(1) }

func (c *callerCache) get(ctx context.Context, hash identity.TokenHash, load func(context.Context, identity.TokenHash) (identity.Caller, error)) (identity.Caller, error) {
	return c.within(ctx, callerFreshness, hash, load)
}

// within returns a caller that was read no longer ago than freshness.
func (c *callerCache) within(
	ctx context.Context, freshness time.Duration, hash identity.TokenHash, load func(context.Context, identity.TokenHash) (identity.Caller, error),
) (identity.Caller, error) {
	now, epoch := c.clock.Now(), c.epoch.Load()
	if entry, found := c.entries.GetIfPresent(hash); found && entry.epoch == epoch && now.Sub(entry.readAt).Abs() < freshness {
		return entry.caller, nil
	}
	loaded, err, _ := c.loads.Do(fmt.Sprintf("%d:%x", epoch, hash), func() (any, error) {
		// Others may be waiting for this read, so it outlives the request that began it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callerTimeout)
		defer cancel()
		caller, err := load(ctx, hash)
		if err == nil {
			c.entries.Set(hash, cachedCaller{caller: caller, readAt: now, epoch: epoch})
		} else if link.KindOf(err) == link.ErrUnauthenticated {
			c.entries.Invalidate(hash)
		}
		return caller, err
	})
	return loaded.(identity.Caller), err
}
