package storetest

import (
	"math"
	"testing"
	"time"

	"ginnel/pkg/domain/link"
)

// Cache tests a cache of targets, which must have the room and the lifetime to keep a few during the test.
func Cache(t *testing.T, cache link.Cache) {
	run := func(name string, test func(cacheRig)) {
		t.Run(name, func(t *testing.T) { test(cacheRig{cache: cache, t: t, now: link.Instant(time.Now())}) })
	}
	run("every field comes back", cacheKeepsFields)
	run("keys are exact and each domain has its own", cacheKeysAreExact)
	run("the higher version wins", cacheKeepsHigherVersion)
	run("takedowns merge apart from versions", cacheMergesTakedowns)
	run("racing puts leave the newest", cacheRace)
}

type cacheRig struct {
	cache link.Cache
	t     *testing.T
	now   time.Time
}

func (r cacheRig) newTarget(edits ...func(*link.Link)) link.Target {
	l := NewLink(link.NewAccountID(), r.now)
	for _, edit := range edits {
		edit(&l)
	}
	return l.Target()
}

// state returns a target that differs from any other of its key in all that a version sets.
func (r cacheRig) state(key link.Key, version link.Version, takedown link.Takedown) link.Target {
	return r.newTarget(func(l *link.Link) { l.Key, l.Version, l.Takedown = key, version, takedown })
}

func (r cacheRig) put(targets ...link.Target) {
	r.t.Helper()
	must(r.t, r.cache.Put(r.t.Context(), targets...))
}

func (r cacheRig) wantCached(targets ...link.Target) {
	r.t.Helper()
	for _, want := range targets {
		got, err := r.cache.Get(r.t.Context(), want.Ref)
		must(r.t, err)
		wantSame(r.t, "the cached target", got, want)
	}
}

func cacheKeepsFields(r cacheRig) {
	targets := []link.Target{
		r.newTarget(),
		r.newTarget(detailed),
		r.fullTarget(),
		r.newTarget(func(l *link.Link) { l.DeletedAt = r.now }),
		r.newTarget(func(l *link.Link) { l.URL, l.ErasedAt = "", r.now }),
		r.newTarget(func(l *link.Link) { l.ExpiresAt = time.UnixMilli(0).UTC() }),
		r.newTarget(func(l *link.Link) { l.ExpiresAt = time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC) }),
		r.newTarget(func(l *link.Link) { l.Takedown = link.Takedown{Active: true, At: r.now} }),
	}
	r.put()
	r.put(targets...)
	r.wantCached(targets...)
}

func cacheKeysAreExact(r cacheRig) {
	stem := link.GenerateKey()
	var targets []link.Target
	for _, ref := range []link.Ref{
		{Key: stem + "a"}, {Key: stem + "A"}, {Domain: "one.example", Key: stem + "a"},
		{Key: "one.example/" + stem + "a"}, {Key: "one.example" + stem + "a"},
	} {
		_, err := r.cache.Get(r.t.Context(), ref)
		wantKind(r.t, "getting a key that isn't cached", err, link.ErrNotFound)
		targets = append(targets, r.newTarget(func(l *link.Link) { l.Ref = ref }))
		r.put(targets[len(targets)-1])
	}
	r.wantCached(targets...)
}

// wantMerged checks that two states of a key give the same result in either order, and in one call or two.
func (r cacheRig) wantMerged(a, b link.Target) {
	r.t.Helper()
	for _, together := range []bool{false, true} {
		for range 2 {
			a, b = b, a
			a.Key = link.GenerateKey()
			b.Key = a.Key
			if together {
				r.put(a, b)
			} else {
				r.put(a)
				r.put(b)
			}
			r.wantCached(a.Merge(b))
		}
	}
}

func cacheKeepsHigherVersion(r cacheRig) {
	// Beyond 2^53 a float can't tell neighbours apart, and text puts 10 before 9.
	for _, lower := range []link.Version{1, 9, 255, 1 << 53, math.MaxInt64 - 1} {
		r.wantMerged(r.state("", lower, link.Takedown{}), r.state("", lower+1, link.Takedown{}))
	}
	deleted := r.newTarget(func(l *link.Link) { l.Version, l.DeletedAt = 2, r.now })
	r.wantMerged(r.newTarget(), deleted)
}

func cacheMergesTakedowns(r cacheRig) {
	block := link.Takedown{Active: true, At: r.now}
	for _, other := range []link.Takedown{{}, {At: r.now.Add(-time.Millisecond)}, {At: r.now}, {At: r.now.Add(time.Millisecond)}} {
		r.wantMerged(r.state("", 1, block), r.state("", 2, other))
		r.wantMerged(r.state("", 2, block), r.state("", 1, other))
		blocked := r.state("", 1, block)
		sameVersion := blocked
		sameVersion.Takedown = other
		r.wantMerged(blocked, sameVersion)
	}
}

func cacheRace(r cacheRig) {
	for range 20 {
		key := link.GenerateKey()
		states := race(func(i int) link.Target {
			return r.state(key, link.Version(i+1), link.Takedown{Active: i == 0, At: r.now.Add(-time.Duration(i) * time.Second)})
		})
		for _, err := range race(func(i int) error { return r.cache.Put(r.t.Context(), states[i]) }) {
			must(r.t, err)
		}
		r.wantCached(states[0].Merge(states[racers-1]))
	}
}
