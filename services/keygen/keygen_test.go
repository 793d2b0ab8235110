package keygen_test

import (
	"errors"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"ginnel/pkg/adapter/memory"
	"ginnel/pkg/adapter/sqlite"
	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/services/keygen"
)

func evenSlot(key link.Key) bool { return topology.SlotOf(key)%2 == 0 }

func newService(t *testing.T, registry prometheus.Registerer, isHome func(link.Key) bool) (*keygen.Service, keygen.Pool) {
	t.Helper()
	db, err := sqlite.Open(t.Context(), sqlite.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	pool := keygen.Pool{Stored: db.Keys(), Hot: memory.NewHotKeys(), Stops: db.Keys(), Marks: keygen.Marks{Low: 300, Target: 500}}
	return keygen.New(keygen.Options{Pool: pool, IsHome: isHome, Logger: slog.New(slog.DiscardHandler), Registry: registry}), pool
}

func fill(t *testing.T, service *keygen.Service, pool keygen.Pool) keypool.Status {
	t.Helper()
	for more := true; more; {
		var err error
		if more, err = service.Refill(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	status, err := pool.Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func drain(t *testing.T, service *keygen.Service) (all []link.Key) {
	t.Helper()
	for {
		keys, err := service.Lease(t.Context(), 70)
		if errors.Is(err, link.ErrUnavailable) {
			return all
		}
		if err != nil || len(keys) > 70 {
			t.Fatalf("leased %d keys, %v", len(keys), err)
		}
		all = append(all, keys...)
	}
}

func TestThePoolFillsToItsMarksAndLeasesEachHomeKeyOnce(t *testing.T) {
	registry := prometheus.NewRegistry()
	service, pool := newService(t, registry, evenSlot)
	status := fill(t, service, pool)
	if status.Store.Depth != 6*95 || status.Hot.Depth != 95 {
		t.Fatalf("status = %+v, want batches of 95 up to the target", status)
	}
	if err := testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP ginnel_key_pool_depth Keys in a tier of the region's pool. Every keygen reports the whole pool.
# TYPE ginnel_key_pool_depth gauge
ginnel_key_pool_depth{tier="hot"} 95
ginnel_key_pool_depth{tier="store"} 570
`), "ginnel_key_pool_depth"); err != nil {
		t.Error(err)
	}

	keys := drain(t, service)
	slices.Sort(keys)
	if distinct := slices.Compact(slices.Clone(keys)); len(keys) != 7*95 || len(distinct) != len(keys) {
		t.Errorf("leased %d keys, %d of them distinct", len(keys), len(distinct))
	}
	if i := slices.IndexFunc(keys, func(key link.Key) bool { return !key.HasGeneratedForm() || !evenSlot(key) }); i >= 0 {
		t.Errorf("leased %q", keys[i])
	}
	if status := fill(t, service, pool); status.Store.Depth < status.Store.Target {
		t.Errorf("after a refill: %+v", status)
	}
}

func TestReclaimedKeysAreASmallShare(t *testing.T) {
	service, pool := newService(t, nil, evenSlot)
	reclaimed := map[link.Key]bool{}
	for range 100 {
		key := link.GenerateKey()
		reclaimed[key] = true
		if err := pool.Stored.Recycle(t.Context(), key); err != nil {
			t.Fatal(err)
		}
	}
	fill(t, service, pool)
	keys := drain(t, service)
	old := slices.DeleteFunc(slices.Clone(keys), func(key link.Key) bool { return !reclaimed[key] })
	if len(old) == 0 || len(old)*20 != len(keys) {
		t.Errorf("%d of %d keys were reclaimed ones, want one in twenty", len(old), len(keys))
	}
}

func TestARegionWithNoSlotsMakesNoKeys(t *testing.T) {
	service, _ := newService(t, nil, func(link.Key) bool { return false })
	if more, err := service.Refill(t.Context()); more || !errors.Is(err, link.ErrUnavailable) {
		t.Errorf("Refill = %v, %v", more, err)
	}
}

func TestResumeThrowsAStoppedPoolAway(t *testing.T) {
	service, pool := newService(t, nil, evenSlot)
	fill(t, service, pool)
	if err := errors.Join(pool.Stops.SetStopped(t.Context(), keypool.SourcePool, true), pool.Resume(t.Context())); err != nil {
		t.Fatal(err)
	}
	if status, err := pool.Status(t.Context()); err != nil || status.Store.Depth+status.Hot.Depth > 0 || len(status.Stopped) > 0 {
		t.Errorf("status = %+v, %v", status, err)
	}
}

func TestTheEndpointNeedsAToken(t *testing.T) {
	service, pool := newService(t, nil, evenSlot)
	fill(t, service, pool)
	server := httptest.NewServer(keygen.Handler(service, []keygen.Token{"new", "old"}))
	defer server.Close()
	for token, refusal := range map[keygen.Token]string{"new": "", "old": "", "other": "GINNEL_SECRET", "": "401"} {
		keys, err := keygen.NewClient(server.URL, token, nil).Lease(t.Context(), 10)
		if refusal == "" && (err != nil || len(keys) != 10) || refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)) {
			t.Errorf("with token %q: %v, %v", token, keys, err)
		}
	}
	if _, err := keygen.NewClient(server.URL, "new", nil).Lease(t.Context(), 1001); err == nil || !strings.Contains(err.Error(), "1 to 1000") {
		t.Errorf("a lease over the limit: %v", err)
	}
}
