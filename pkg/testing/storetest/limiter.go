package storetest

import (
	"slices"
	"testing"
	"time"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

// Limiter tests a rate limiter that runs on real time.
func Limiter(t *testing.T, limiter identity.Limiter) {
	// No token comes back while the test runs.
	const interval = 1000 * time.Second
	slow := identity.Rate{PerSecond: 1 / interval.Seconds(), Burst: 3}
	newBucket := func() identity.Bucket { return identity.Bucket("test:{" + link.GenerateKey() + "} ::1") }

	t.Run("a burst passes, and refusals spend nothing", func(t *testing.T) {
		bucket, start := newBucket(), time.Now()
		for range slow.Burst {
			wantSame(t, "the wait inside the burst", limiter.Take(t.Context(), bucket, slow), 0)
		}
		for range 5 {
			wait := limiter.Take(t.Context(), bucket, slow)
			if wait > interval+time.Second || wait < interval-time.Since(start)-time.Second {
				t.Fatalf("told to wait %v for a token that comes every %v", wait, interval)
			}
		}
		wantSame(t, "the wait in another bucket", limiter.Take(t.Context(), bucket+"x", slow), 0)
	})
	t.Run("a refund gives one token back, up to the burst", func(t *testing.T) {
		bucket := newBucket()
		for _, tokens := range []int{slow.Burst, 1} {
			limiter.Refund(t.Context(), bucket, slow)
			for range tokens {
				wantSame(t, "the wait for a token that is there", limiter.Take(t.Context(), bucket, slow), 0)
			}
			wantSame(t, "whether one more is refused", limiter.Take(t.Context(), bucket, slow) > 0, true)
		}
	})
	t.Run("racers share one burst", func(t *testing.T) {
		bucket := newBucket()
		waits := race(func(int) time.Duration { return limiter.Take(t.Context(), bucket, slow) })
		passed := slices.DeleteFunc(waits, func(wait time.Duration) bool { return wait > 0 })
		wantSame(t, "the number that passed", len(passed), slow.Burst)
	})
	t.Run("a token is there after the stated wait", func(t *testing.T) {
		// The slack is for a server whose clock counts in coarser steps.
		const slack = 5 * time.Millisecond
		bucket, quick := newBucket(), identity.Rate{PerSecond: 5, Burst: 1}
		var wait time.Duration
		eventually(t, "a refusal", func() bool {
			wait = limiter.Take(t.Context(), bucket, quick)
			return wait > 0
		})
		wantSame(t, "whether the wait is under a second", wait < time.Second, true)
		time.Sleep(wait + slack)
		wantSame(t, "the wait after waiting", limiter.Take(t.Context(), bucket, quick), 0)
	})
}
