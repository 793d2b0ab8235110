package storetest

import (
	"fmt"
	"slices"
	"testing"

	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
)

// takeAll has the racers take keys until each is given none, and returns each handful.
func takeAll(t *testing.T, take func() ([]link.Key, error)) (handfuls [][]link.Key) {
	t.Helper()
	type haul struct {
		handfuls [][]link.Key
		err      error
	}
	takeRest := func(int) (h haul) {
		for range maxPages {
			keys, err := take()
			if h.err = err; err != nil || len(keys) == 0 {
				break
			}
			h.handfuls = append(h.handfuls, keys)
		}
		return h
	}
	// A racer may lose too often to go on. The last taker has no rival, and so no excuse.
	for i, h := range append(race(takeRest), takeRest(0)) {
		if i == racers || link.KindOf(h.err) != link.ErrUnavailable {
			must(t, h.err)
		}
		handfuls = append(handfuls, h.handfuls...)
	}
	return handfuls
}

func wantHandfuls(t *testing.T, handfuls [][]link.Key, limit int, want []link.Key) {
	t.Helper()
	for _, keys := range handfuls {
		if len(keys) > limit {
			t.Fatalf("%d keys were taken at once, and the limit is %d", len(keys), limit)
		}
	}
	wantSameKeys(t, "the keys taken", slices.Concat(handfuls...), want)
}

func (r rig) wantDepth(want int) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("a depth of %d", want), func() bool {
		got, err := r.Keys.Depth(r.t.Context())
		must(r.t, err)
		return got == int64(want)
	})
}

func (r rig) takeBatch() ([]link.Key, error) { return r.Keys.TakeBatch(r.t.Context()) }

func batchesHaveOneTaker(r rig) {
	sizes := []int{1, 2, 3, 4, 5, 6, 7, keypool.MaxBatch}
	var all []link.Key
	for _, size := range sizes {
		batch := newKeys(size)
		must(r.t, r.Keys.AddBatch(r.t.Context(), batch))
		all = append(all, batch...)
	}
	r.wantDepth(len(all))
	batches := takeAll(r.t, r.takeBatch)
	wantHandfuls(r.t, batches, keypool.MaxBatch, all)
	wantSame(r.t, "the number of batches", len(batches), len(sizes))
	r.wantDepth(0)
}

func recycledHaveOneTaker(r rig) {
	const limit = 3
	keys := newKeys(20)
	for _, key := range keys {
		must(r.t, r.Keys.Recycle(r.t.Context(), key))
	}
	wantHandfuls(r.t, takeAll(r.t, func() ([]link.Key, error) { return r.Keys.TakeRecycled(r.t.Context(), limit) }), limit, keys)
}

func poolIsDiscarded(r rig) {
	ctx := r.t.Context()
	must(r.t, r.Keys.AddBatch(ctx, newKeys(5)))
	must(r.t, r.Keys.Recycle(ctx, link.GenerateKey()))
	must(r.t, r.Keys.Discard(ctx))
	r.wantDepth(0)
	recycled, err := r.Keys.TakeRecycled(ctx, 10)
	must(r.t, err)
	wantSameKeys(r.t, "recycled keys after a discard", recycled, nil)

	later := newKeys(5)
	must(r.t, r.Keys.AddBatch(ctx, later))
	wantHandfuls(r.t, takeAll(r.t, r.takeBatch), len(later), later)
}

func unusedKeys(r rig) {
	tombstone, _ := r.edit(r.add(), r.erased)
	elsewhere := r.add(func(l *link.Link) { l.Domain = "one.example" })
	free := append(newKeys(keypool.MaxBatch-3), elsewhere.Key)
	got, err := r.Keys.Unused(r.t.Context(), slices.Concat([]link.Key{r.add().Key}, free, []link.Key{tombstone.Key}))
	must(r.t, err)
	wantSameKeys(r.t, "the unused keys", got, free)
	got, err = r.Keys.Unused(r.t.Context(), nil)
	must(r.t, err)
	wantSameKeys(r.t, "the unused of no keys", got, nil)
}

func sourceStops(r rig) {
	for _, step := range []struct {
		source  keypool.Source
		stopped bool
		want    []keypool.Source
	}{
		{keypool.SourcePool, false, nil},
		{keypool.SourcePool, true, []keypool.Source{keypool.SourcePool}},
		{keypool.SourcePool, true, []keypool.Source{keypool.SourcePool}},
		{keypool.SourceFallback, true, []keypool.Source{keypool.SourceFallback, keypool.SourcePool}},
		{keypool.SourcePool, false, []keypool.Source{keypool.SourceFallback}},
		{keypool.SourceFallback, false, nil},
	} {
		must(r.t, r.Stops.SetStopped(r.t.Context(), step.source, step.stopped))
		got, err := r.Stops.Stopped(r.t.Context())
		must(r.t, err)
		wantSame(r.t, "the stopped sources", got, step.want)
	}
}

// HotKeys tests a set of hot keys, which it empties first.
func HotKeys(t *testing.T, hot keypool.HotKeys) {
	run := func(name string, test func(t *testing.T, keys []link.Key)) {
		t.Run(name, func(t *testing.T) {
			must(t, hot.Discard(t.Context()))
			wantHotDepth(t, hot, 0)
			keys := newKeys(200)
			must(t, hot.Add(t.Context(), keys))
			test(t, keys)
		})
	}
	run("it is a set", func(t *testing.T, keys []link.Key) {
		must(t, hot.Add(t.Context(), []link.Key{keys[0], keys[0], link.GenerateKey()}))
		must(t, hot.Add(t.Context(), nil))
		wantHotDepth(t, hot, len(keys)+1)
	})
	run("each key has one taker", func(t *testing.T, keys []link.Key) {
		const limit = 7
		wantHandfuls(t, takeAll(t, func() ([]link.Key, error) { return hot.Pop(t.Context(), limit) }), limit, keys)
		wantHotDepth(t, hot, 0)
	})
	run("the order can't be told from the keys", func(t *testing.T, keys []link.Key) {
		var popped []link.Key
		for range 20 {
			one, err := hot.Pop(t.Context(), 1)
			must(t, err)
			popped = append(popped, one...)
		}
		wantHotDepth(t, hot, len(keys)-len(popped))
		newest := slices.Clone(keys[len(keys)-len(popped):])
		slices.Reverse(newest)
		if slices.Equal(popped, keys[:len(popped)]) || slices.Equal(popped, newest) || slices.IsSorted(popped) {
			t.Fatalf("keys came in a predictable order: %v", popped)
		}
	})
}

func wantHotDepth(t *testing.T, hot keypool.HotKeys, want int) {
	t.Helper()
	got, err := hot.Depth(t.Context())
	must(t, err)
	wantSame(t, "the depth", got, int64(want))
}
