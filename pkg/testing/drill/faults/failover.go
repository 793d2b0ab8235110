package faults

import (
	"context"
	"errors"
	"sync"
	"time"

	"ginnel/pkg/platform/clock"
	"ginnel/pkg/testing/drill/fleet"
	"ginnel/pkg/testing/testprocess"
)

const (
	// lostSeconds of Redis writes are lost, in which extraCreates a second use up a lease of keys.
	lostSeconds  = 12
	extraCreates = 5
	// repeatWait is how long repeated keys may take to get through the leases that a shortener already holds.
	repeatWait = time.Minute
	// maxFailovers allows for a cut that falls just as the hot set is empty, which repeats nothing.
	maxFailovers = 3
)

// failover promotes a Redis replica that still has keys which the master had handed out.
// The proof is that creates then draw keys that are in use.
func (s *scene) failover(ctx context.Context) error {
	busy, rest := context.WithCancel(ctx)
	var creating sync.WaitGroup
	creating.Go(func() { s.Load.CreateIn(busy, fleet.East, extraCreates) })
	defer creating.Wait()
	defer rest()

	s.takeHold()
	before, err := s.collisions()
	if err != nil {
		return err
	}
	for range maxFailovers {
		if err := s.Fleet.Cluster.Failover(east, lostSeconds); err != nil {
			return err
		}
		for deadline := time.Now().Add(repeatWait); time.Now().Before(deadline); clock.Sleep(ctx, probeTimeout) {
			now, err := s.collisions()
			if err != nil || ctx.Err() != nil {
				return errors.Join(err, context.Cause(ctx))
			}
			if now > before {
				rest()
				return s.sustain(ctx)
			}
		}
	}
	return errors.New("the fault didn't take effect: no key was handed out twice")
}

func (s *scene) collisions() (float64, error) {
	metrics, err := testprocess.Scrape(s.Fleet.AdminURL(fleet.Shortener.In(fleet.East)))
	count, _ := metrics.Sum("ginnel_key_collisions_total", `source="pool"`)
	return count, err
}
