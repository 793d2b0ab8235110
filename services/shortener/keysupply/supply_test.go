package keysupply_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ginnel/pkg/adapter/sqlite"
	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/services/shortener/keysupply"
)

// switchedLeaser leases keys of any home, or hangs as a frozen keygen does.
type switchedLeaser struct{ frozen atomic.Bool }

func (l *switchedLeaser) Lease(ctx context.Context, limit int) ([]link.Key, error) {
	if l.frozen.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	keys := make([]link.Key, limit)
	for i := range keys {
		keys[i] = link.GenerateKey()
	}
	return keys, nil
}

func isHome(key link.Key) bool { return topology.SlotOf(key) < 128 }

func openStops(t *testing.T) keypool.SourceStops {
	db, err := sqlite.Open(t.Context(), sqlite.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db.Keys()
}

func startSupply(t *testing.T, leaser keypool.Leaser, stops keypool.SourceStops) *keysupply.Supply {
	supply := keysupply.New(keysupply.Options{Leaser: leaser, Stops: stops, IsHome: isHome, Logger: slog.New(slog.DiscardHandler)})
	var running sync.WaitGroup
	running.Go(func() { supply.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return supply
}

// awaitSource draws until a key comes from the source. Every draw on the way must give a home key.
func awaitSource(t *testing.T, supply *keysupply.Supply, want keypool.Source) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		drawn, err := supply.Draw(t.Context())
		if err != nil || !drawn.Key.HasGeneratedForm() || !isHome(drawn.Key) {
			t.Fatalf("drew %+v, %v", drawn, err)
		}
		if drawn.Source == want {
			return
		}
	}
	t.Fatalf("no key came from the %s", want)
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func TestCreatesGoOnWhileKeygenIsFrozen(t *testing.T) {
	t.Parallel()
	leaser := &switchedLeaser{}
	supply := startSupply(t, leaser, openStops(t))
	awaitSource(t, supply, keypool.SourcePool)
	leaser.frozen.Store(true)
	awaitSource(t, supply, keypool.SourceFallback)
	leaser.frozen.Store(false)
	awaitSource(t, supply, keypool.SourcePool)
}

func TestRareCollisionsAndHeldBackKeysStopNothing(t *testing.T) {
	t.Parallel()
	supply := startSupply(t, &switchedLeaser{}, openStops(t))
	for range 1000 {
		for _, outcome := range []error{link.ErrConflict, nil, nil, nil, nil, link.Wrap(link.ErrConflict, "", link.ErrHeldBack), link.ErrUncertain} {
			supply.Report(keypool.SourcePool, outcome)
			supply.Report(keypool.SourceAlias, link.ErrConflict)
		}
	}
	awaitSource(t, supply, keypool.SourcePool)
}

func TestSustainedCollisionsStopASourceInTheWholeRegion(t *testing.T) {
	t.Parallel()
	stops := openStops(t)
	supply, neighbour := startSupply(t, &switchedLeaser{}, stops), startSupply(t, &switchedLeaser{}, stops)
	for range 100 {
		supply.Report(keypool.SourcePool, link.ErrConflict)
	}
	for range 50 {
		if drawn, err := supply.Draw(t.Context()); drawn.Source != keypool.SourceFallback || err != nil {
			t.Fatalf("with the pool stopped, drew %+v, %v", drawn, err)
		}
	}
	for range 100 {
		supply.Report(keypool.SourceFallback, link.ErrConflict)
	}
	await(t, "the neighbour run out of sources", func() bool {
		_, err := neighbour.Draw(t.Context())
		return errors.Is(err, link.ErrUnavailable)
	})
	if stopped, err := stops.Stopped(t.Context()); !slices.Equal(stopped, []keypool.Source{keypool.SourceFallback, keypool.SourcePool}) {
		t.Fatalf("stopped: %v, %v", stopped, err)
	}

	if err := stops.SetStopped(t.Context(), keypool.SourcePool, false); err != nil {
		t.Fatal(err)
	}
	await(t, "the pool resume", func() bool {
		drawn, _ := supply.Draw(t.Context())
		return drawn.Source == keypool.SourcePool
	})
}
