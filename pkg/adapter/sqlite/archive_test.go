package sqlite

import (
	"testing"
	"time"

	"ginnel/pkg/domain/job"
	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
	"ginnel/pkg/platform/clock"
	"ginnel/pkg/testing/storetest"
	"ginnel/pkg/testing/testclock"
)

func TestTheSweepGoesByTheTimeSeenToPass(t *testing.T) {
	ctx, now := t.Context(), testclock.NewManual(link.Instant(time.Now()))
	db := open(t, Options{Dir: t.TempDir(), Clock: now, ArchiveFor: link.TTL(2 * link.Year)})
	l := storetest.NewLink(link.NewAccountID(), now.Now())
	total := stats.Row{Key: stats.LinkTotal.Key(stats.Subject(l.ID), 0), Tally: stats.Tally{Clicks: 1}}
	must(t, db.Links().Archive().Put(ctx, l))
	must(t, db.Stats().Put(ctx, []stats.Write{{Row: total, First: true}}))
	must(t, db.Journal().Put(ctx, journal.Entry{Series: "audit", ID: journal.NewEntryID(), Body: []byte("x")}))
	must(t, db.Queues().Add(ctx, job.Job{Queue: "hooks", At: now.Now(), ID: job.NewID(), Payload: []byte("x")}))
	began := now.Now()
	now.Advance(6 * link.Year)

	for _, seen := range []struct {
		reached time.Time
		rows    int
	}{{began, 1}, {now.Now(), 0}} {
		must(t, db.Testimonies().Save(ctx, clock.Testimony{Reached: seen.reached}))
		must(t, db.sweep(ctx))
		for _, table := range []string{"archive", "click_tallies", "journal", "jobs"} {
			var rows int
			must(t, db.read(ctx, "test", func(q queries) error { return q.row(`SELECT count(*) FROM ` + table).Scan(&rows) }))
			if rows != seen.rows {
				t.Errorf("with %v seen, %s has %d rows, want %d", seen.reached, table, rows, seen.rows)
			}
		}
	}
}
