//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// nginx has no work to put off, so a shorter round tells its rate.
const nginxShare = 6

// race interleaves rounds of nginx and Ginnel.
func (b *bench) race(ctx context.Context, s *server, f flood, hold time.Duration) error {
	if err := f.links.checkAnswers(s.URL); err != nil {
		return err
	}
	return b.withNginx(ctx, func(nginx pid) error {
		warming := f
		if f.links == small {
			warming.pattern = inTurn
		}
		if _, err := b.wrk(ctx, s.URL, s.pid, warming, hold/3); err != nil {
			return fmt.Errorf("warming up: %w", err)
		}
		var rates, costs []float64
		fmt.Println("round  nginx/s  CPU µs  ginnel/s  CPU µs  rate ratio  CPU ratio  MB  clicks not yet stored")
		for round := range b.rounds {
			frozen := s.pace(s.Freeze)
			limit, err := b.wrk(ctx, nginxURL, nginx, visits(small, uniform), hold/nginxShare)
			if err := errors.Join(frozen, err, s.pace(s.Thaw)); err != nil {
				return err
			}
			ours, err := b.wrk(ctx, s.URL, s.pid, f, hold)
			if err != nil {
				return err
			}
			rates, costs = append(rates, ours.rate()/limit.rate()), append(costs, ours.microsEach()/limit.microsEach())
			fmt.Printf("%5d %8.0f %7.1f %9.0f %7.1f %11.2f %10.2f %4d %d\n", round+1, limit.rate(), limit.microsEach(), ours.rate(), ours.microsEach(),
				rates[round], costs[round], s.residentMB(), s.backlog())
		}
		fmt.Printf("%s: rate %s of nginx's; CPU %s times nginx's\n", f.pattern, spread(rates), spread(costs))
		return nil
	})
}

// pace freezes or thaws a server that puts off work, which is then paid for in its own next round, as under a
// load that never stops.
func (s *server) pace(change func() error) error {
	if !s.putsOffWork {
		return nil
	}
	return change()
}

// backlog counts the clicks that this process still has to pass on or to store.
func (s *server) backlog() int {
	if s.putsOffWork {
		return s.redirected() - s.metric(countedClicks) + s.metric(unstoredClicks)
	}
	return s.redirected() - s.metric("ginnel_clicks_recorded_total")
}

func spread(values []float64) string {
	slices.Sort(values)
	last := len(values) - 1
	return fmt.Sprintf("%.2f (%.2f to %.2f)", (values[last/2]+values[(last+1)/2])/2, values[0], values[last])
}
