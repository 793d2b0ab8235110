// Package linkcache keeps the targets of links in a bounded share of the process's memory.
package linkcache

import (
	"cmp"
	"context"
	"hash/maphash"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"ginnel/pkg/link"
)

const (
	// DefaultMaxBytes holds about 300,000 links of usual length.
	DefaultMaxBytes = 128 << 20
	// DefaultFreshFor keeps an edit made by another process visible within a second.
	DefaultFreshFor = 500 * time.Millisecond

	// entryOverhead is what an entry costs beside its text: itself, its node and its place in the table.
	entryOverhead = 416
	// stripeCount bounds the remembered misses, and makes it rare for a write to spoil another key's read.
	stripeCount = 4096
)

// Options size a cache. Zero values take the defaults.
type Options struct {
	MaxBytes int64
	// FreshFor is how long an entry may be served without another read, from the start of the last one.
	// It can be long only where every write of a link is Put in this cache.
	FreshFor time.Duration
}

// Cache is a link.Cache that also knows how recent each entry is. It is safe for concurrent use.
type Cache struct {
	entries  *otter.Cache[link.Ref, *entry]
	freshFor time.Duration
	seed     maphash.Seed
	stripes  [stripeCount]stripe
}

// entry never changes once it is in the cache.
type entry struct {
	freshUntil time.Time
	target     link.Target
	// doubtedSince is when reads began to return an older state than this one, or zero.
	doubtedSince time.Time
}

// stripe orders the changes to a share of the keys. Unlike an entry, it is never evicted.
type stripe struct {
	mu     sync.Mutex
	writes uint64
	// missing is the stripe's one remembered miss. Misses have no entries, so they can't push links out.
	missing      link.Ref
	missingUntil time.Time
}

// New returns an empty cache.
func New(options Options) *Cache {
	return &Cache{
		entries: otter.Must(&otter.Options[link.Ref, *entry]{
			MaximumWeight: uint64(cmp.Or(options.MaxBytes, DefaultMaxBytes)),
			Weigher:       func(_ link.Ref, e *entry) uint32 { return uint32(entryOverhead + e.target.TextBytes()) },
		}),
		freshFor: cmp.Or(options.FreshFor, DefaultFreshFor),
		seed:     maphash.MakeSeed(),
	}
}

func (c *Cache) stripe(ref link.Ref) *stripe {
	return &c.stripes[maphash.Comparable(c.seed, ref)%stripeCount]
}

// Lookup returns what is known of a key. A fresh nil says that it has no link, and a stale nil that nothing
// is known. Lookup doesn't allocate or keep ref, and the caller must not change the target.
func (c *Cache) Lookup(ref link.Ref, now time.Time) (target *link.Target, fresh bool) {
	if held, ok := c.entries.GetIfPresent(ref); ok {
		return &held.target, now.Before(held.freshUntil)
	}
	stripe := c.stripe(ref)
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	return nil, stripe.missing == ref && now.Before(stripe.missingUntil)
}

// Get returns a cached target of any age, or ErrNotFound.
func (c *Cache) Get(_ context.Context, ref link.Ref) (link.Target, error) {
	if held, ok := c.entries.GetIfPresent(ref); ok {
		return held.target, nil
	}
	return link.Target{}, link.ErrNotFound
}

// Put records writes, and never fails. It keeps a fresh entry fresh but makes none so: writers can arrive
// out of order, and the later one's entry may have been evicted, so only a read shows that a state is the latest.
func (c *Cache) Put(_ context.Context, targets ...link.Target) error {
	for _, target := range targets {
		c.put(target)
	}
	return nil
}

func (c *Cache) put(target link.Target) {
	stripe := c.stripe(target.Ref)
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	stripe.writes++
	next := entry{target: target}
	if held, ok := c.entries.GetEntryQuietly(target.Ref); ok {
		next = *held.Value
		next.target = next.target.Merge(target)
	}
	c.keep(stripe, next)
}

// keep needs the stripe's lock.
func (c *Cache) keep(stripe *stripe, next entry) *link.Target {
	if stripe.missing == next.target.Ref {
		stripe.missingUntil = time.Time{}
	}
	c.entries.Set(next.target.Ref, &next)
	return &next.target
}

// Hottest returns up to limit keys, those most in demand first.
func (c *Cache) Hottest(limit int) []link.Ref {
	var refs []link.Ref
	for held := range c.entries.Hottest() {
		if len(refs) == limit {
			break
		}
		refs = append(refs, held.Key)
	}
	return refs
}
