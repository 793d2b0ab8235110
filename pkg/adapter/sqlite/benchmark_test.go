package sqlite

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"ginnel/pkg/domain/link"
)

// BenchmarkMillionLinks imports a million links, then searches them and adds single ones. Use -benchtime=1x.
func BenchmarkMillionLinks(b *testing.B) {
	const imported, batch, callers, createsEach = 1_000_000, 5000, 64, 500
	timed := func(work func()) float64 {
		start := time.Now()
		work()
		return time.Since(start).Seconds()
	}
	for b.Loop() {
		dir := b.TempDir()
		db := open(b, Options{Dir: dir})
		b.ReportMetric(timed(func() {
			for range imported / batch {
				insertAll(b, db, newLinks(batch))
			}
		}), "import-s")
		info, err := os.Stat(filepath.Join(dir, databaseName))
		must(b, err)
		b.ReportMetric(float64(info.Size())/imported, "B/link")
		b.ReportMetric(timed(func() {
			_, err := db.Links().List(b.Context(), link.ListQuery{Owner: link.AdminAccountID(), Text: "not there", Limit: 50})
			must(b, err)
		}), "search-s")
		b.ReportMetric(callers*createsEach/timed(func() {
			var creating sync.WaitGroup
			for range callers {
				creating.Go(func() {
					for range createsEach {
						if err := db.Links().Insert(b.Context(), newLinks(1))[0].Err; err != nil {
							b.Error(err)
						}
					}
				})
			}
			creating.Wait()
		}), "creates/s")
	}
}
