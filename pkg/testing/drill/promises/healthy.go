package promises

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/platform/clock"
	"ginnel/pkg/testing/drill/checker"
	"ginnel/pkg/testing/drill/fleet"
)

const (
	// newLinks are made in each region and visited at once in the other.
	newLinks = 10
	// Every change of a round must show in time. A machine that stalls isn't healthy, so a round may be
	// repeated; a cache that holds on too long fails each one.
	freshnessRounds = 3
	linksPerRound   = 3
	watchInterval   = 20 * time.Millisecond
)

// Healthy checks what holds across regions when nothing is wrong.
func (t *Tester) Healthy(ctx context.Context) {
	t.Note("a brand-new link works at once in the other region", fleet.Each(fleet.Regions(), func(region topology.Region) error {
		return t.newLinksWork(ctx, region)
	}))
	t.Note("an edit, a takedown and its reversal show everywhere within a second", t.changesShow(ctx))
	t.Note("visitors in both regions together never exceed a click limit", t.clickLimitHolds(ctx))
	t.Note("a drained region fails /-/health and goes on serving", t.drain(ctx, fleet.West))
}

func (t *Tester) newLinksWork(ctx context.Context, region topology.Region) error {
	for range newLinks {
		l, err := t.NewLink(ctx, region)
		if err == nil {
			err = t.Serves(ctx, l, fleet.Other(region))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Tester) changesShow(ctx context.Context) error {
	var failures []error
	for range freshnessRounds {
		err := fleet.Each(fleet.Regions(), func(region topology.Region) error {
			return fleet.Each(make([]struct{}, linksPerRound), func(struct{}) error { return t.changeAndWatch(ctx, region) })
		})
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// changeAndWatch edits a link in its home, and takes it down and back from the other region.
func (t *Tester) changeAndWatch(ctx context.Context, home topology.Region) error {
	l, err := t.NewLink(ctx, home)
	if err != nil {
		return err
	}
	for _, step := range []struct {
		change func(context.Context, topology.Region, api.Link) (api.Link, error)
		region topology.Region
	}{{t.Edit, home}, {t.takeDown, fleet.Other(home)}, {t.lift, fleet.Other(home)}} {
		// This fills every cache with the answer that is about to be old.
		if err := t.Serves(ctx, l, fleet.Regions()...); err != nil {
			return err
		}
		if l, err = step.change(ctx, step.region, l); err != nil {
			return err
		}
		for acknowledged := time.Now(); ; {
			late := time.Since(acknowledged) > checker.HealthyBound
			if err = t.Serves(ctx, l, fleet.Regions()...); err == nil {
				break
			}
			if late || !clock.Sleep(ctx, watchInterval) {
				return fmt.Errorf("%s after the change: %w", checker.HealthyBound, err)
			}
		}
	}
	return nil
}

func (t *Tester) clickLimitHolds(ctx context.Context) error {
	const limit, visitsEach = 20, 15
	body := api.CreateLink{URL: newURL(), Controls: api.Controls{MaxClicks: api.Set[int64](limit)}}
	l, err := create(ctx, t.fleet.Admin().In[fleet.East], body, "")
	if err != nil {
		return err
	}
	var opened, inDoubt atomic.Int64
	_ = fleet.Each(fleet.Redirects(fleet.Regions()...), func(m fleet.Member) error {
		for range visitsEach {
			if got := t.fleet.Visit(ctx, http.MethodGet, m, l.Key, visitTimeout); got.Status == http.StatusFound {
				opened.Add(1)
			} else if got.Status != http.StatusGone {
				inDoubt.Add(1)
			}
		}
		return nil
	})
	// A write that is repeated after a silence can waste a click too, so only the upper bound is exact.
	if opened.Load() > limit || opened.Load()+inDoubt.Load() < limit/2 {
		return fmt.Errorf("of %d clicks, %d opened the link and %d got no verdict", limit, opened.Load(), inDoubt.Load())
	}
	return nil
}

// AwaitHealth waits until the region's redirect processes answer /-/health with the status.
func (t *Tester) AwaitHealth(ctx context.Context, region topology.Region, status int) error {
	return Eventually(ctx, func() error { return t.Health(ctx, region, status) })
}

// Health fails unless the region's redirect processes answer /-/health with the status.
func (t *Tester) Health(ctx context.Context, region topology.Region, status int) error {
	return fleet.Each(fleet.Redirects(region), func(m fleet.Member) error {
		if got := t.fleet.Fetch(ctx, http.MethodGet, t.fleet.URL(m)+"/-/health", visitTimeout); got.Status != status {
			return fmt.Errorf("/-/health of %s is %d, not %d", m, got.Status, status)
		}
		return nil
	})
}

func (t *Tester) drain(ctx context.Context, region topology.Region) error {
	if err := t.AwaitHealth(ctx, region, http.StatusOK); err != nil {
		return err
	}
	if _, err := t.fleet.Run(ctx, region, "region", "drain"); err != nil {
		return err
	}
	drainErr := errors.Join(
		t.AwaitHealth(ctx, region, http.StatusServiceUnavailable),
		t.Health(ctx, fleet.Other(region), http.StatusOK),
		t.newLinksWork(ctx, fleet.Other(region)))
	if _, err := t.fleet.Run(ctx, region, "region", "resume"); err != nil {
		return errors.Join(drainErr, err)
	}
	return errors.Join(drainErr, t.AwaitHealth(ctx, region, http.StatusOK))
}
