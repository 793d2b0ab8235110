//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"ginnel/pkg/platform/clock"
)

const (
	// These are five times the average of 10 billion redirects and 100 million creates a month.
	peakVisits, peakCreates = 19_300, 200
	overloadFactor          = 10
	// recovery outlasts the server's 5 seconds of shedding, and the creates that were waiting.
	recovery = 7 * time.Second

	countedClicks  = "ginnel_analytics_clicks_total"
	unstoredClicks = "ginnel_analytics_unflushed_clicks"
)

func (b *bench) idle(ctx context.Context) error {
	s, err := b.serve(serverCore, filepath.Join(b.dir, "idle"))
	if err != nil {
		return err
	}
	clock.Sleep(ctx, b.hold/4)
	fmt.Printf("ready in %s; %d MB resident, of which %d MB is not the program's own file\n",
		s.readyIn.Round(time.Millisecond), s.residentMB(), s.statusMB("RssAnon:"))
	return s.Stop()
}

func (b *bench) uniform(ctx context.Context) error {
	return b.raceEmbedded(ctx, visits(small, uniform))
}

func (b *bench) zipf(ctx context.Context) error { return b.raceEmbedded(ctx, visits(large, zipf)) }

func (b *bench) raceEmbedded(ctx context.Context, f flood) error {
	return b.embedded(ctx, f.links, func(s *server) error {
		fmt.Printf("%d links; ready in %s\n", f.links, s.readyIn.Round(time.Millisecond))
		if err := errors.Join(s.checkGone(ctx), b.race(ctx, s, f, b.hold)); err != nil {
			return err
		}
		return s.checkClicks(ctx, s, countedClicks)
	})
}

func (s *server) atPeak(ctx context.Context, share int, length time.Duration) error {
	return mixed(ctx, steadyVisits(s.URL, peakVisits/share, small.anyKey), steadyCreates(s.URL, peakCreates/share), length)
}

// latency holds the peak load, then ten times as much, and then the peak again.
func (b *bench) latency(ctx context.Context) error {
	// nginx shows how much of the latency is the machine's and the generator's.
	if err := b.withNginx(ctx, func(pid) error {
		return steadyVisits(nginxURL, peakVisits, small.anyKey).run(ctx, b.hold/2).report("nginx", http.StatusFound)
	}); err != nil {
		return err
	}
	return b.embedded(ctx, small, func(s *server) error {
		if _, err := b.wrk(ctx, s.URL, s.pid, visits(small, inTurn), b.hold/4); err != nil {
			return fmt.Errorf("warming up: %w", err)
		}
		// This is long enough to include a flush of the clicks.
		if err := s.atPeak(ctx, 1, 2*b.hold); err != nil {
			return err
		}
		fmt.Println("overloaded:")
		if err := b.overload(ctx, s); err != nil {
			return err
		}
		clock.Sleep(ctx, recovery)
		fmt.Printf("%s later:\n", recovery)
		return errors.Join(s.atPeak(ctx, 1, b.hold/4), s.checkClicks(ctx, s, countedClicks))
	})
}

// overload offers visits as fast as wrk can, since one core can't send ten times the peak.
func (b *bench) overload(ctx context.Context, s *server) error {
	visitors, creates := visits(small, uniform), steadyCreates(s.URL, overloadFactor*peakCreates)
	visitors.connections, creates.connections = overloadFactor*connections, 2048
	created := make(chan latencies)
	go func() { created <- creates.run(ctx, b.hold/3) }()
	served, err := b.wrk(ctx, s.URL, s.pid, visitors, b.hold/3)
	if err = errors.Join(err, (<-created).report("creates", http.StatusCreated, http.StatusServiceUnavailable)); err == nil {
		fmt.Printf("visits: %.0f a second, and none failed; %d MB\n", served.rate(), s.residentMB())
	}
	return err
}

func (b *bench) creates(ctx context.Context) error {
	return b.embedded(ctx, million, func(s *server) error {
		database := filepath.Join(b.seeded[million], "ginnel.db")
		fmt.Printf("SQLite: %d bytes for each link, in full pages\n", bytesIn(database)/int(million))
		made, err := b.wrk(ctx, s.URL, s.pid, flood{createRequest(), large, inTurn, connections}, b.hold/2)
		if err != nil {
			return err
		}
		if stored := s.metric("ginnel_links_created_total"); stored < made.requests {
			return fmt.Errorf("%d creates made %d links", made.requests, stored)
		}
		fmt.Printf("%.0f creates a second, at %.0f µs of CPU each; peak memory %d MB\n", made.rate(), made.microsEach(), s.peakMB())
		return nil
	})
}

// expiry must be the last part to use its corpora.
func (b *bench) expiry(ctx context.Context) error {
	const expiring = 100_000
	var times []time.Duration
	for _, c := range []corpus{million, large} {
		dir, err := b.folder(ctx, c)
		if err != nil {
			return err
		}
		if err := c.expire(ctx, dir, expiring); err != nil {
			return err
		}
		if err := b.embedded(ctx, c, func(s *server) error {
			start := time.Now()
			defer func() { times = append(times, time.Since(start).Round(100*time.Millisecond)) }()
			return await(ctx, "the links to expire", func() bool { return s.metric("ginnel_lifecycle_steps_total", `status="expired"`) == expiring })
		}); err != nil {
			return err
		}
	}
	fmt.Printf("%d links expired in %s among %d, and in %s among %d: %.2f times as long\n",
		expiring, times[0], million, times[1], large, times[1].Seconds()/times[0].Seconds())
	return nil
}

// soak holds a fifth of the peak, which is the average load.
func (b *bench) soak(ctx context.Context) error {
	const share, samples = 5, 10
	return b.embedded(ctx, small, func(s *server) error {
		for sample := range samples {
			if err := s.atPeak(ctx, share, b.soakFor/samples); err != nil {
				return err
			}
			fmt.Printf("after %s: %d MB, %d goroutines, %d open files\n",
				b.soakFor*time.Duration(sample+1)/samples, s.residentMB(), s.metric("go_goroutines"), s.metric("process_open_fds"))
		}
		return s.checkClicks(ctx, s, countedClicks)
	})
}
