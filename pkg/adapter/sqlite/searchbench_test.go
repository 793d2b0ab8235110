package sqlite

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/storetest"
)

var searchedLinks = flag.Int("links", 1_000_000, "how many links BenchmarkSearch ends with")

// articles returns links that were made a second apart, each with a title and an address of about 75 characters.
func articles(from, count int) []link.Link {
	words := []string{"spring", "sale", "report", "pricing", "guide", "launch", "team", "update", "event", "recipe", "travel", "review"}
	random, links := rand.New(rand.NewPCG(uint64(from), 0)), newLinks(count)
	word := func() string { return words[random.IntN(len(words))] }
	for i := range links {
		l := &links[i]
		l.CreatedAt, l.Title = time.Unix(1_700_000_000+int64(from+i), 0).UTC(), word()+" "+word()+" "+word()
		l.ExpiresAt = l.CreatedAt.AddDate(50, 0, 0)
		l.URL = destination.URL(fmt.Sprintf("https://www.example.com/%s/%s-%s/%d?utm_source=newsletter", word(), word(), word(), from+i))
	}
	return links
}

// medianWait is in milliseconds.
func medianWait(b *testing.B, db *DB, query link.ListQuery) float64 {
	query.Limit, query.Now, query.Lifecycle.Grace = 50, time.Now(), 30*link.Day
	waits := make([]float64, 21)
	for i := range waits {
		start := time.Now()
		_, err := db.Links().List(b.Context(), query)
		must(b, err)
		waits[i] = time.Since(start).Seconds() * 1000
	}
	slices.Sort(waits)
	return waits[len(waits)/2]
}

// BenchmarkSearch searches one owner's links, and again when there are ten times as many. Use -benchtime=1x.
func BenchmarkSearch(b *testing.B) {
	const batch = 5000
	owner, other := link.AdminAccountID(), link.AccountID{2}
	db := open(b, Options{Dir: b.TempDir()})
	for range 100 {
		insertAll(b, db, []link.Link{storetest.NewLink(other, time.Now())})
	}
	stored := 0
	for _, size := range []int{*searchedLinks / 10, *searchedLinks} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			start, added := time.Now(), float64(size-stored)
			for ; stored < size; stored += batch {
				insertAll(b, db, articles(stored, batch))
			}
			indexAll(b, db)
			b.ReportMetric(float64(time.Since(start).Microseconds())/added, "µs/link")
			bytes, err := scanValue[float64](queries{ctx: b.Context(), statements: db.surveys}.row(
				`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`))
			must(b, err)
			b.ReportMetric(bytes/float64(size), "B/link")

			nothing := link.ListQuery{Owner: owner, Text: "not there", Limit: 50}
			for name, query := range map[string]link.ListQuery{
				"nothing": nothing, "one-letter": {Text: "~"}, "two-letters": {Text: "q7"}, "one-link": {Text: "/1234?"}, "common": {Text: "spring sale"},
				"never-together": {Text: "spring sale team guide"},
				"deleted":        {Statuses: []link.Status{link.StatusDeleted}}, "expired": {Statuses: []link.Status{link.StatusExpired}},
			} {
				query.Owner = owner
				b.ReportMetric(medianWait(b, db, query), name+"-ms")
			}
			ctx, stop := context.WithCancel(b.Context())
			var searching, underWay sync.WaitGroup
			underWay.Add(32)
			for range 32 {
				searching.Go(func() {
					_, err := db.Links().List(ctx, nothing)
					for underWay.Done(); err == nil; {
						_, err = db.Links().List(ctx, nothing)
					}
				})
			}
			underWay.Wait()
			b.ReportMetric(medianWait(b, db, link.ListQuery{Owner: other}), "list-beside-32-ms")
			stop()
			searching.Wait()
		})
	}
}

// BenchmarkCreate adds single links from 64 callers, and counts the time to index them too.
func BenchmarkCreate(b *testing.B) {
	db := open(b, Options{Dir: b.TempDir()})
	links := articles(0, b.N)
	b.ResetTimer()
	var next atomic.Int64
	var creating sync.WaitGroup
	for range 64 {
		creating.Go(func() {
			for i := next.Add(1); i <= int64(b.N); i = next.Add(1) {
				if err := db.Links().Insert(b.Context(), links[i-1:i])[0].Err; err != nil {
					b.Error(err)
				}
			}
		})
	}
	creating.Wait()
	indexAll(b, db)
}
