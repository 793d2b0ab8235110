package expiration

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"ginnel/pkg/clock"
	"ginnel/pkg/link"
)

const (
	// trustedAge is the oldest that an event may be to go into the cache unchecked. An older one may have
	// been overtaken by a state that has since left the cache.
	trustedAge = 2 * time.Second
	// maxRepairs bounds the repairs that wait. Past it, hints and scheduled repair do the work.
	maxRepairs = 10_000
	// repairers work at once. Each gives a key repairAttempts tries, repairPause apart.
	repairers      = 4
	repairAttempts = 3
	repairPause    = 2 * time.Second
)

// InvalidatorOptions are what an Invalidator needs.
type InvalidatorOptions struct {
	Region link.Region
	// Events has the link events of every region, this one included.
	Events map[link.Region]link.Subscriber
	Store  link.Reader
	Cache  link.Cache
	// CacheLifetime is the longest that the cache keeps an entry.
	CacheLifetime time.Duration
	Clock         clock.Clock
	Logger        *slog.Logger
	Registry      prometheus.Registerer
}

// Invalidator puts every region's changes into this region's shared cache, and has the store repair any
// replica here that missed a change made elsewhere.
type Invalidator struct {
	options InvalidatorOptions
	repairs chan link.Ref
	results *prometheus.CounterVec
}

// NewInvalidator returns an invalidator.
func NewInvalidator(options InvalidatorOptions) *Invalidator {
	return &Invalidator{
		options: options,
		repairs: make(chan link.Ref, maxRepairs),
		results: promauto.With(options.Registry).NewCounterVec(prometheus.CounterOpts{
			Name: "ginnel_read_repairs_total", Help: "Reads of every replica after a change in another region.",
		}, []string{"outcome"}),
	}
}

// Run follows the events until the context ends.
func (v *Invalidator) Run(ctx context.Context) {
	var loops sync.WaitGroup
	for origin, events := range v.options.Events {
		loops.Go(func() { v.follow(ctx, origin, events) })
	}
	for range repairers {
		loops.Go(func() {
			for {
				select {
				case ref := <-v.repairs:
					v.results.WithLabelValues(v.repair(ctx, ref)).Inc()
				case <-ctx.Done():
					return
				}
			}
		})
	}
	loops.Wait()
}

func (v *Invalidator) follow(ctx context.Context, origin link.Region, events link.Subscriber) {
	group := "invalidator-" + string(v.options.Region)
	for ok := true; ok; ok = clock.Sleep(ctx, failurePause) {
		err := events.Subscribe(ctx, group, func(ctx context.Context, batch []link.Event) error {
			return v.apply(ctx, origin != v.options.Region, batch)
		})
		if err != nil {
			v.options.Logger.WarnContext(ctx, "link events can't be followed", "origin", origin, "error", err)
		}
	}
}

func (v *Invalidator) apply(ctx context.Context, remote bool, events []link.Event) error {
	var fresh, late []link.Target
	for _, event := range events {
		age := v.options.Clock.Now().Sub(event.At)
		switch {
		case event.Type == link.EventExpiring:
			continue
		case age <= trustedAge:
			fresh = append(fresh, event.Link.Target())
		case event.Link.Version == 1 && event.Link.Takedown.At.IsZero():
			// No older state can be cached, so a backlog of creates, such as an import's, costs no reads.
		case remote || age <= v.options.CacheLifetime:
			// A replica that missed a remote change can refill the cache with the old state at any time.
			late = append(late, event.Link.Target())
		}
	}
	if err := v.put(ctx, remote, fresh); err != nil {
		return err
	}
	var reads errgroup.Group
	reads.SetLimit(concurrency)
	for i, target := range late {
		reads.Go(func() error {
			stored, err := v.options.Store.Get(ctx, target.Ref, link.Nearby)
			if late[i] = target.Merge(stored.Target()); link.KindOf(err) == link.ErrNotFound {
				return nil
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return fmt.Errorf("checking a late event: %w", err)
	}
	return v.put(ctx, remote, late)
}

func (v *Invalidator) put(ctx context.Context, remote bool, targets []link.Target) error {
	if len(targets) == 0 {
		return nil
	}
	if err := v.options.Cache.Put(ctx, targets...); err != nil || !remote {
		return err
	}
	for _, target := range targets {
		select {
		case v.repairs <- target.Ref:
		default:
			v.results.WithLabelValues("dropped").Inc()
		}
	}
	return nil
}

// repair returns the outcome's label.
func (v *Invalidator) repair(ctx context.Context, ref link.Ref) string {
	for range repairAttempts {
		l, err := v.options.Store.Get(ctx, ref, link.Everywhere)
		if err == nil && v.options.Cache.Put(ctx, l.Target()) == nil {
			return "ok"
		}
		// This region may know of a takedown that the event's writer didn't.
		if l, err := v.options.Store.Get(ctx, ref, link.Nearby); err == nil {
			_ = v.options.Cache.Put(ctx, l.Target()) // The next attempt puts it again.
		}
		if link.KindOf(err) == link.ErrNotFound || !clock.Sleep(ctx, repairPause) {
			break
		}
	}
	return "failed"
}
