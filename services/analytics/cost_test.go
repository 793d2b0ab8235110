package analytics

import (
	"math/rand/v2"
	"testing"
	"time"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/link"
)

// BenchmarkEvenLoad counts two minutes of 50,000 clicks a second, spread evenly over 100,000 links, from a
// real spool into SQLite. Every click has a new visitor, which makes rows as large as that load can.
func BenchmarkEvenLoad(b *testing.B) {
	const links, perSecond, seconds, perBatch = 100_000, 50_000, 120, 4000
	ids := make([]link.ID, links)
	for i := range ids {
		ids[i] = link.NewID()
	}
	agents, referrers := []string{firefox, iPhone}, []string{"", "t.co", "www.google.com"}
	for b.Loop() {
		b.StopTimer()
		store, log, from := openStore(b), openSpool(b, b.TempDir()), newSender()
		clicks := make([]click.Click, perBatch)
		for sent := 0; sent < perSecond*seconds; sent += perBatch {
			for i := range clicks {
				clicks[i] = click.Click{
					Link: ids[rand.N(links)], Owner: link.AdminAccountID(), At: today().Add(time.Duration(sent) * time.Second / perSecond),
					Visitor: rand.Uint64(), Agent: agents[rand.N(len(agents))], ReferrerHost: referrers[rand.N(len(referrers))],
				}
			}
			check(b, log.Send(b.Context(), from.batch(clicks...)))
		}
		s := newService(b, Options{Log: log, Store: store, FlushInterval: defaultFlushInterval, StopTimeout: time.Hour})
		b.StartTimer()
		start(b, s)()
		b.StopTimer()
		if total := totalOf(b, store, ids...); total != perSecond*seconds {
			b.Fatalf("counted %d clicks, want %d", total, perSecond*seconds)
		}
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*perSecond*seconds), "ns/click")
}
