package sqlite

import (
	"testing"

	"ginnel/pkg/domain/stats"
	"ginnel/pkg/testing/storetest"
)

func openStats(t testing.TB) stats.Store {
	db, err := Open(t.Context(), Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db.Stats()
}

func TestStats(t *testing.T) { storetest.Stats(t, openStats(t)) }

func BenchmarkStats(b *testing.B) { storetest.BenchmarkStats(b, openStats(b), 1) }
