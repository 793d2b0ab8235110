package analytics

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
)

func androidModel(n int) string {
	return fmt.Sprintf("Mozilla/5.0 (Linux; Android %d; SM-A%05dF) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Mobile Safari/537.36", 9+n%7, n)
}

func TestThousandsOfAndroidModelsAreOneKindOfVisitor(t *testing.T) {
	const models = 4000
	store, log, id := openStore(t), openSpool(t, t.TempDir()), link.NewID()
	clicks := make([]click.Click, models)
	for i := range clicks {
		clicks[i] = visit(id)
		clicks[i].Agent = androidModel(i)
	}
	check(t, log.Send(t.Context(), newSender().batch(clicks...)))
	start(t, newService(t, Options{Log: log, Store: store}))()
	report := must(reporterOn(store).Link(t.Context(), id, stats.Query{}))(t)
	if got, want := fmt.Sprint(report.Devices, report.Browsers, report.Systems), "[{Phone 4000}] [{Chrome 4000}] [{Android 4000}]"; got != want {
		t.Errorf("the report has %s, want %s", got, want)
	}
}

// BenchmarkAgents counts clicks on one link from a real spool into SQLite. One link leaves the least other work to hide
// the agents' cost behind. Batches are as large as the buffer's 128 KiB of text allows.
func BenchmarkAgents(b *testing.B) {
	const clicks, longest = 200_000, 512
	const withReferrers = "all distinct, with distinct referrers"
	words := strings.Fields("android iphone chrome/ safari/ version/ mobile/ linux windows firefox/ edg/ cubot .net ( ) ; like gecko")
	for _, mix := range []struct {
		name  string
		agent func(n int) string
	}{
		{"one", func(int) string { return androidModel(0) }},
		{"5000 models", func(int) string { return androidModel(rand.N(5000)) }},
		{"all distinct", androidModel},
		{withReferrers, androidModel},
		{"all distinct and longest", func(n int) string {
			agent := androidModel(n)
			for len(agent) < longest {
				agent += " " + words[rand.N(len(words))]
			}
			return agent[:longest]
		}},
		{"all distinct and not ASCII", func(n int) string { return androidModel(n) + strings.Repeat("é", 180) }},
	} {
		b.Run(mix.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				store, log, from, id := openStore(b), openSpool(b, b.TempDir()), newSender(), link.NewID()
				for sent := 0; sent < clicks; {
					batch := fullBatch(id, sent, clicks, mix.agent, mix.name == withReferrers)
					sent += len(batch)
					check(b, log.Send(b.Context(), from.batch(batch...)))
				}
				s := newService(b, Options{Store: store, FlushInterval: time.Hour})
				b.StartTimer()
				countAll(b, s, log, from.number)
				b.StopTimer()
				if total := totalOf(b, store, id); total != clicks {
					b.Fatalf("counted %d clicks, want %d", total, clicks)
				}
				b.StartTimer()
			}
			b.ReportMetric(float64(b.N*clicks)/b.Elapsed().Seconds(), "clicks/s")
		})
	}
}

// fullBatch returns as many of the clicks numbered from first up to end as fit a batch.
func fullBatch(id link.ID, first, end int, agent func(n int) string, withReferrers bool) (batch []click.Click) {
	texts, size := map[string]bool{}, 0
	for n := first; n < end && len(batch) < 4096 && size < 128<<10; n++ {
		c := visit(id)
		if c.Agent = agent(n); !texts[c.Agent] {
			texts[c.Agent], size = true, size+len(c.Agent)
		}
		if withReferrers {
			c.ReferrerHost = fmt.Sprint("site", n, ".example")
		}
		batch = append(batch, c)
	}
	return batch
}

// countAll returns as soon as so many batches are stored, without the wait that a stop has.
func countAll(b *testing.B, s *Service, log click.Log, batches uint64) {
	ctx, cancel := context.WithCancel(b.Context())
	check(b, log.Consume(ctx, func(claim context.Context, stream click.Stream) error {
		defer cancel()
		_, err := s.count(claim, claim, &firstBatches{Stream: stream, left: batches})
		return err
	}))
}

type firstBatches struct {
	click.Stream
	left uint64
}

func (f *firstBatches) Next(ctx context.Context) (click.Entry, error) {
	if f.left == 0 {
		return click.Entry{}, errEnd
	}
	f.left--
	return f.Stream.Next(ctx)
}
