// Package linkcache keeps the targets of links in a bounded share of the process's memory.
package linkcache

import (
	"cmp"
	"context"
	"hash/maphash"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"ginnel/pkg/domain/link"
)

const (
	// DefaultMaxBytes holds about 450,000 links of usual length.
	DefaultMaxBytes = 128 << 20
	// DefaultFreshFor keeps an edit made by another process visible within a second.
	DefaultFreshFor = 500 * time.Millisecond

	// entryOverhead is what an entry costs beside its text: its node and its place in the table.
	entryOverhead = 224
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
	entries  *otter.Cache[link.Ref, packed]
	made     time.Time
	freshFor time.Duration
	seed     maphash.Seed
	stripes  [stripeCount]stripe
}

// stripe orders the changes to a share of the keys. Unlike an entry, it is never evicted.
type stripe struct {
	mu     sync.Mutex
	writes uint64
	// missing is the stripe's one remembered miss. Misses have no entries, so they can't push links out.
	missing      link.Ref
	missingUntil moment
}

// New returns an empty cache.
func New(options Options) *Cache {
	return &Cache{
		entries: otter.Must(&otter.Options[link.Ref, packed]{
			MaximumWeight: uint64(cmp.Or(options.MaxBytes, DefaultMaxBytes)),
			Weigher:       func(ref link.Ref, held packed) uint32 { return uint32(entryOverhead + held.target(ref).TextBytes()) },
		}),
		made:     time.Now(),
		freshFor: cmp.Or(options.FreshFor, DefaultFreshFor),
		seed:     maphash.MakeSeed(),
	}
}

func (c *Cache) stripe(ref link.Ref) *stripe {
	return &c.stripes[maphash.Comparable(c.seed, ref)%stripeCount]
}

func (c *Cache) moment(t time.Time) moment { return moment(t.Sub(c.made)) }

// Lookup returns what is known of a key. A fresh nil says that it has no link, and a stale nil that nothing
// is known. Any other target is into. Lookup doesn't allocate, or keep the bytes of the key.
func (c *Cache) Lookup(ref link.Ref, now time.Time, into *link.Target) (target *link.Target, fresh bool) {
	if held, ok := c.entries.GetIfPresent(ref); ok {
		*into = held.target(ref)
		return into, c.moment(now) < held.freshUntil
	}
	stripe := c.stripe(ref)
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	return nil, stripe.missing == ref && c.moment(now) < stripe.missingUntil
}

// peek doesn't count as demand for the key.
func (c *Cache) peek(ref link.Ref) (entry, bool) {
	held, ok := c.entries.GetEntryQuietly(ref)
	if !ok {
		return entry{}, false
	}
	return entry{target: held.Value.target(ref), freshUntil: held.Value.freshUntil, doubtedSince: held.Value.doubtedSince}, true
}

// Get returns a cached target of any age, or ErrNotFound.
func (c *Cache) Get(_ context.Context, ref link.Ref) (link.Target, error) {
	if held, ok := c.entries.GetIfPresent(ref); ok {
		return held.target(ref), nil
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
	next := entry{target: target, freshUntil: never, doubtedSince: never}
	if held, ok := c.peek(target.Ref); ok {
		next = held
		next.target = held.target.Merge(target)
	}
	c.keep(stripe, &next)
}

// keep needs the stripe's lock.
func (c *Cache) keep(stripe *stripe, next *entry) {
	if stripe.missing == next.target.Ref {
		stripe.missingUntil = never
	}
	held := next.pack()
	c.entries.Set(held.ownRef(next.target.Ref), held)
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
