package linkcache

import (
	"time"

	"ginnel/pkg/link"
)

const (
	// missLifetime bounds how long a key can be unknown here after another process has made it.
	missLifetime = 500 * time.Millisecond
	// maxDoubt is how long an entry outranks reads that return an older state. A slow read or a replica
	// that is behind passes sooner; what lasts is a store that was restored from a snapshot.
	maxDoubt = 5 * time.Minute
)

// Fetch is one read of a key from somewhere slower. Its answer is cached only if no write overtook it.
type Fetch struct {
	cache  *Cache
	stripe *stripe
	ref    link.Ref
	start  time.Time
	writes uint64
}

// Begin must be called before the read starts. It keeps ref.
func (c *Cache) Begin(ref link.Ref, now time.Time) Fetch {
	stripe := c.stripe(ref)
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	return Fetch{cache: c, stripe: stripe, ref: ref, start: now, writes: stripe.writes}
}

// Current reports whether the answer, whichever it is, will be recent enough for a request that arrives now.
func (f Fetch) Current(now time.Time) bool {
	f.stripe.mu.Lock()
	defer f.stripe.mu.Unlock()
	return f.stripe.writes == f.writes && now.Before(f.missingUntil())
}

func (f Fetch) missingUntil() time.Time { return f.start.Add(min(missLifetime, f.cache.freshFor)) }

// Found ends the read with a target. It returns the newest state known, which the caller must not change.
func (f Fetch) Found(target link.Target) *link.Target {
	f.stripe.mu.Lock()
	defer f.stripe.mu.Unlock()
	next := entry{target: target, freshUntil: f.start.Add(f.cache.freshFor)}
	if held, ok := f.cache.entries.GetEntryQuietly(f.ref); ok {
		next = held.Value.renewed(next, f.start)
	}
	if f.stripe.writes != f.writes {
		return &next.target
	}
	return f.cache.keep(f.stripe, next)
}

// renewed returns the entry that follows e after a read.
func (e *entry) renewed(read entry, start time.Time) entry {
	if e.freshUntil.After(read.freshUntil) {
		read.freshUntil = e.freshUntil
	}
	if e.target.Version <= read.target.Version && !e.target.Takedown.Supersedes(read.target.Takedown) {
		return read
	}
	doubtedSince := e.doubtedSince
	if doubtedSince.IsZero() {
		doubtedSince = start
	}
	if start.Sub(doubtedSince) < maxDoubt {
		read.target, read.doubtedSince = e.target.Merge(read.target), doubtedSince
	}
	return read
}

// Missing ends the read with no link. It returns nil, or the target that has been learnt of meanwhile.
func (f Fetch) Missing() *link.Target {
	f.stripe.mu.Lock()
	defer f.stripe.mu.Unlock()
	overtaken := f.stripe.writes != f.writes
	held, ok := f.cache.entries.GetEntryQuietly(f.ref)
	if ok && (overtaken || !held.Value.freshUntil.Before(f.start.Add(f.cache.freshFor))) {
		return &held.Value.target
	}
	if !overtaken {
		f.cache.entries.Invalidate(f.ref)
		f.stripe.missing, f.stripe.missingUntil = f.ref, f.missingUntil()
	}
	return nil
}
