//go:build cluster

package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/storetest"
	"ginnel/pkg/testing/testcluster"
)

var shared = sync.OnceValues(func() (*testcluster.Cluster, error) { return testcluster.Attach(testcluster.SharedName()) })

// inEachMode runs a test on each deployment. Every call of its argument gives a client with a new prefix.
func inEachMode(t *testing.T, test func(*testing.T, func(*testing.T) *Redis)) {
	cluster, err := shared()
	must(t, err)
	for _, server := range []testcluster.Redis{cluster.Settings().Redis, cluster.RedisSentinel(), cluster.RedisCluster()} {
		t.Run(server.Mode, func(t *testing.T) {
			t.Parallel()
			test(t, func(t *testing.T) *Redis {
				r := open(t, Options{
					Mode: Mode(server.Mode), Addrs: server.Addrs, Master: server.Master,
					Prefix: "test-" + rand.Text(), Region: "local", Timeout: 10 * time.Second,
				})
				t.Cleanup(func() {
					must(t, errors.Join(r.Cache().Discard(context.Background()), r.HotKeys().Discard(context.Background())))
				})
				return r
			})
		})
	}
}

func expectEntry(t *testing.T, r *Redis, want link.Target) {
	t.Helper()
	got, err := r.Cache().Get(t.Context(), want.Ref)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("Get: %v\n%s", err, diff)
	}
}

func expectMiss(t *testing.T, r *Redis, ref link.Ref) {
	t.Helper()
	if got, err := r.Cache().Get(t.Context(), ref); link.KindOf(err) != link.ErrNotFound {
		t.Errorf("Get = %v, %v, want a miss", got, err)
	}
}

func TestConformance(t *testing.T) {
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		t.Run("Cache", func(t *testing.T) { storetest.Cache(t, fresh(t).Cache()) })
		t.Run("HotKeys", func(t *testing.T) { storetest.HotKeys(t, fresh(t).HotKeys()) })
		t.Run("Limiter", func(t *testing.T) { storetest.Limiter(t, fresh(t).Limiter(refusing{})) })
	})
}

func TestTheScriptMergesAsTheDomainDoes(t *testing.T) {
	versions := rapid.SampledFrom([]link.Version{1, 9, 10, 1 << 53, 1<<53 + 1, math.MaxInt64 - 1, math.MaxInt64})
	times := rapid.SampledFrom([]time.Time{{}, time.UnixMilli(999).UTC(), time.UnixMilli(1000).UTC(), link.Instant(time.Now())})
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		cache := fresh(t).Cache()
		rapid.Check(t, func(t *rapid.T) {
			ref := link.Ref{Key: link.GenerateKey()}
			var want link.Target
			targets := make([]link.Target, rapid.IntRange(1, 5).Draw(t, "count"))
			for i := range targets {
				target := newTarget(versions.Draw(t, "version"))
				target.Ref, target.EndsAt = ref, times.Draw(t, "end")
				target.Takedown = link.Takedown{Active: rapid.Bool().Draw(t, "active"), At: times.Draw(t, "decided")}
				targets[i], want = target, want.Merge(target)
			}
			putErr := cache.Put(t.Context(), targets...)
			got, err := cache.Get(t.Context(), ref)
			if diff := cmp.Diff(want, got); putErr != nil || err != nil || diff != "" {
				t.Fatalf("%v, %v\n%s", putErr, err, diff)
			}
		})
	})
}

func TestOnlyAWhollyNewerStateExtendsAnEntry(t *testing.T) {
	blocked := link.Takedown{Active: true, At: time.UnixMilli(1000).UTC()}
	lifted := link.Takedown{At: time.UnixMilli(2000).UTC()}
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		r := fresh(t)
		for name, test := range map[string]struct {
			version  link.Version
			takedown link.Takedown
			extends  bool
		}{
			"the same":                     {2, blocked, false},
			"older":                        {1, blocked, false},
			"older, with a later decision": {1, lifted, false},
			"newer, without the decision":  {3, link.Takedown{}, false},
			"newer":                        {3, blocked, true},
			"a later decision":             {2, lifted, true},
		} {
			target := newTarget(2)
			target.Takedown = blocked
			key := r.cache.key(target.Ref)
			must(t, errors.Join(r.Cache().Put(t.Context(), target), r.client.Expire(t.Context(), key, time.Minute).Err()))
			target.Version, target.Takedown = test.version, test.takedown
			must(t, r.Cache().Put(t.Context(), target))
			left := r.client.PTTL(t.Context(), key).Val()
			if left <= 0 || left > DefaultCacheLifetime || (left > time.Minute) != test.extends {
				t.Errorf("%s: %s left", name, left)
			}
		}
	})
}

func TestAnUnreadableEntryIsAMissAndIsReplaced(t *testing.T) {
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		r, text, list := fresh(t), newTarget(1), newTarget(1)
		must(t, r.client.Set(t.Context(), r.cache.key(text.Ref), "9999", time.Minute).Err())
		must(t, r.client.LPush(t.Context(), r.cache.key(list.Ref), "x").Err())
		for _, target := range []link.Target{text, list} {
			expectMiss(t, r, target.Ref)
			must(t, r.Cache().Put(t.Context(), target))
			expectEntry(t, r, target)
		}
	})
}

func TestAFailedPutIsMadeGoodLaterButMakesNoEntry(t *testing.T) {
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		r, cached, absent := fresh(t), newTarget(1), newTarget(2)
		must(t, r.Cache().Put(t.Context(), cached))
		cached.Version, cached.URL = 2, "https://example.com/new"
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if err := r.Cache().Put(ended, cached, absent); link.KindOf(err) != link.ErrUnavailable {
			t.Fatalf("Put = %v", err)
		}
		eventually(t, "the cache is repaired", func() bool { return len(r.cache.missed.list(time.Now())) == 0 })
		expectEntry(t, r, cached)
		expectMiss(t, r, absent.Ref)
	})
}

func TestConcurrentGetsEachGetTheirOwnEntryUntilDiscard(t *testing.T) {
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		r, neighbour := fresh(t), fresh(t)
		targets := make([]link.Target, 5*maxPipeline)
		for i := range targets {
			targets[i] = newTarget(1)
		}
		must(t, errors.Join(r.Cache().Put(t.Context(), targets...), neighbour.Cache().Put(t.Context(), targets[0])))
		var gets sync.WaitGroup
		for _, target := range targets {
			gets.Go(func() { expectEntry(t, r, target) })
			gets.Go(func() { expectMiss(t, r, link.Ref{Domain: "other.example", Key: target.Key}) })
		}
		gets.Wait()

		must(t, errors.Join(r.HotKeys().Add(t.Context(), []link.Key{"aaaaaaa"}), r.Cache().Discard(t.Context())))
		for _, target := range targets {
			gets.Go(func() { expectMiss(t, r, target.Ref) })
		}
		gets.Wait()
		expectEntry(t, neighbour, targets[0])
		if depth, err := r.HotKeys().Depth(t.Context()); depth != 1 {
			t.Errorf("the pool has %d keys after the cache was discarded: %v", depth, err)
		}
	})
}

func TestProcessesShareALimit(t *testing.T) {
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		first := fresh(t)
		second, rate := open(t, first.options), identity.Rate{PerSecond: 1.0 / 600, Burst: 1}
		must(t, second.Check(t.Context()))
		granted := first.Limiter(refusing{}).Take(t.Context(), "b", rate)
		refused := second.Limiter(refusing{}).Take(t.Context(), "b", rate)
		if granted != 0 || refused < 5*time.Minute || refused > 10*time.Minute {
			t.Errorf("the waits are %s and %s", granted, refused)
		}
	})
}
