package linkcache

import (
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
)

var (
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	ref   = link.Ref{Key: "poster"}
)

func version(v link.Version) link.Target {
	return link.Target{Ref: ref, Version: v, URL: destination.URL(fmt.Sprint("https://example.com/", v))}
}

func put(t *testing.T, c *Cache, target link.Target) {
	t.Helper()
	if err := c.Put(t.Context(), target); err != nil {
		t.Fatal(err)
	}
}

// expect takes version 0 for no entry.
func expect(t *testing.T, c *Cache, after time.Duration, want link.Version, wantFresh bool) {
	t.Helper()
	var got link.Version
	target, fresh := c.Lookup(ref, start.Add(after), new(link.Target))
	if target != nil {
		got = target.Version
	}
	if got != want || fresh != wantFresh {
		t.Errorf("after %s: version %d, fresh %t; want %d, %t", after, got, fresh, want, wantFresh)
	}
}

func TestAnEntryIsFreshFromTheStartOfItsFetchAndThenKept(t *testing.T) {
	c := New(Options{})
	expect(t, c, 0, 0, false)
	c.Begin(ref, start).Found(version(1))
	expect(t, c, 499*time.Millisecond, 1, true)
	expect(t, c, 500*time.Millisecond, 1, false)
	expect(t, c, link.Year, 1, false)
}

func TestAnEntryKeepsEveryPartOfItsTarget(t *testing.T) {
	whole := link.Target{
		Ref: link.Ref{Domain: "go.example", Key: "poster"}, ID: link.NewID(), Owner: link.NewAccountID(), Kind: link.KindAlias,
		Version: 1 << 60, URL: "https://example.com/", EndsAt: time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC),
		UpdatedAt: start, Takedown: link.Takedown{Active: true, At: start.Add(time.Millisecond)}, Controls: &link.Controls{ForwardQuery: true},
	}
	for field, value := range reflect.ValueOf(whole).Fields() {
		if value.IsZero() {
			t.Errorf("the test leaves %s unset", field.Name)
		}
	}
	for _, want := range []link.Target{whole, {Ref: ref, Kind: link.KindGenerated}} {
		c := New(Options{})
		put(t, c, want)
		if got, _ := c.Lookup(want.Ref, start, new(link.Target)); got == nil || *got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAMissIsShortAndEndsAtAWrite(t *testing.T) {
	c := New(Options{FreshFor: time.Hour})
	c.Begin(ref, start).Missing()
	expect(t, c, 499*time.Millisecond, 0, true)
	expect(t, c, 500*time.Millisecond, 0, false)
	put(t, c, version(1))
	c.entries.Invalidate(ref)
	expect(t, c, 0, 0, false)
}

func TestAWriteKeepsAFreshEntryFresh(t *testing.T) {
	c := New(Options{FreshFor: time.Hour})
	c.Begin(ref, start).Found(version(1))
	put(t, c, version(3))
	put(t, c, version(2))
	expect(t, c, time.Minute, 3, true)
}

func TestNothingSlowUndoesAWrite(t *testing.T) {
	for name, finish := range map[string]func(*Cache, Fetch){
		"read":   func(_ *Cache, f Fetch) { f.Found(version(1)) },
		"miss":   func(_ *Cache, f Fetch) { f.Missing() },
		"writer": func(c *Cache, _ Fetch) { put(t, c, version(1)) },
	} {
		for _, evicted := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " evicted=", evicted), func(t *testing.T) {
				c := New(Options{FreshFor: time.Hour})
				slow := c.Begin(ref, start)
				put(t, c, version(2))
				if evicted {
					c.entries.Invalidate(ref)
				}
				if slow.Current(start) {
					t.Error("a request may still join a read that a write overtook")
				}
				finish(c, slow)
				if !evicted {
					expect(t, c, 0, 2, false)
				} else if target, fresh := c.Lookup(ref, start, new(link.Target)); fresh {
					t.Errorf("%v would be served without a read", target)
				}
			})
		}
	}
}

func TestASlowReadDoesNotUndoALaterRead(t *testing.T) {
	c := New(Options{})
	slow := c.Begin(ref, start)
	c.Begin(ref, start.Add(time.Second)).Found(version(2))
	if got := slow.Found(version(1)); got.Version != 2 {
		t.Errorf("Found returned version %d, want 2", got.Version)
	}
	if slow.Missing() == nil {
		t.Error("Missing hid a link that a later read had found")
	}
	expect(t, c, time.Second, 2, true)
}

func TestARestoredStoreWinsInTheEnd(t *testing.T) {
	c := New(Options{})
	for _, step := range []struct {
		after      time.Duration
		read, want link.Version
	}{{0, 5, 5}, {time.Minute, 3, 5}, {5 * time.Minute, 3, 5}, {6 * time.Minute, 3, 3}} {
		c.Begin(ref, start.Add(step.after)).Found(version(step.read))
		expect(t, c, step.after, step.want, true)
	}
	c.Begin(ref, start.Add(time.Hour)).Missing()
	expect(t, c, time.Hour, 0, true)
}

func TestMissesPushNoLinkOut(t *testing.T) {
	c := New(Options{MaxBytes: 4096})
	c.Begin(ref, start).Found(version(1))
	for range 50_000 {
		c.Begin(link.Ref{Key: link.GenerateKey()}, start).Missing()
	}
	c.entries.CleanUp()
	expect(t, c, 0, 1, true)
}

func TestMaxBytesBoundsTheHeap(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const maxBytes = 8 << 20
	before := heap()
	c := New(Options{MaxBytes: maxBytes})
	for i := range link.Version(80_000) {
		target := version(i)
		target.Key = link.GenerateKey()
		put(t, c, target)
	}
	c.entries.CleanUp()
	if used := heap() - before; used > maxBytes+maxBytes/8 || used < maxBytes/2 {
		t.Errorf("a full cache of %d bytes takes %d", maxBytes, used)
	}
	if got := len(c.Hottest(10)); got != 10 {
		t.Errorf("Hottest(10) gave %d keys", got)
	}
}
