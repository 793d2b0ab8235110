// Package expiration takes links through the end of their life, and keeps events and caches in step with the store.
//
// Nothing that a visitor or a client sees waits for it: those decisions come from the clock.
package expiration

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/part/change"
	"ginnel/pkg/platform/clock"
)

const (
	// passSize bounds the wake-ups in hand, and concurrency those being worked on.
	passSize    = 256
	concurrency = 16
	// callTimeout bounds one wake-up, one publish, or one call to the schedule.
	callTimeout = 10 * time.Second
	// retryDelay puts off a wake-up that failed, so that one unreachable home holds up no other link.
	retryDelay = 5 * time.Second
	// failurePause keeps a worker from reading the same links over and over while it can't publish.
	failurePause = 2 * time.Second
)

// Options are what a Worker needs.
type Options struct {
	Store     link.Store
	Schedule  link.Schedule
	Writer    *change.Writer
	Cache     link.Cache
	Publisher link.Publisher
	Keys      keypool.StoredKeys
	Clicks    link.ClickEraser
	Lifecycle link.Lifecycle
	// Interval is the pause when nothing is due.
	Interval time.Duration
	Clock    clock.Clock
	Logger   *slog.Logger
	Registry prometheus.Registerer
}

// Worker does what is due. Every step is conditional, so any number can share a schedule.
type Worker struct {
	options Options
	// caughtUpTo is in Unix milliseconds. All that was due before it has been done or put off.
	caughtUpTo atomic.Int64
	steps      *prometheus.CounterVec
	reclaimed  prometheus.Counter
	postponed  prometheus.Counter
}

// NewWorker returns a worker.
func NewWorker(options Options) *Worker {
	metrics := promauto.With(options.Registry)
	w := &Worker{
		options: options,
		steps: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "ginnel_lifecycle_steps_total", Help: "Links that this process moved on, by their new status.",
		}, []string{"status"}),
		reclaimed: metrics.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_keys_reclaimed_total", Help: "Keys returned to the pool after their cooldown.",
		}),
		postponed: metrics.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_expiry_postponed_total", Help: "Wake-ups that failed and were put off.",
		}),
	}
	w.caughtUpTo.Store(options.Clock.Now().UnixMilli())
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "ginnel_expiry_lag_seconds", Help: "How far this worker is behind what is due.",
	}, func() float64 { return w.Lag().Seconds() })
	return w
}

// Lag is how far the worker is behind. It goes on rising while the schedule can't be read.
func (w *Worker) Lag() time.Duration {
	return max(w.options.Clock.Now().Sub(time.UnixMilli(w.caughtUpTo.Load())), 0)
}

// Run works until the context ends.
func (w *Worker) Run(ctx context.Context) {
	for ctx.Err() == nil {
		switch done, err := w.Pass(ctx); {
		case err != nil:
			w.options.Logger.WarnContext(ctx, "due work is held up", "error", err)
			clock.Sleep(ctx, failurePause)
		case done == 0:
			clock.Sleep(ctx, w.options.Interval)
		}
	}
}

// Pass does one batch of due work and returns its size.
func (w *Worker) Pass(ctx context.Context) (int, error) {
	// Work done now would announce expiries that haven't come, and date wake-ups where no worker looks for years.
	if w.options.Lifecycle.ClockJumped() {
		return 0, nil
	}
	oldest := w.options.Clock.Now()
	call, cancel := context.WithTimeout(ctx, callTimeout)
	due, err := w.options.Schedule.Due(call, passSize)
	cancel()
	if err != nil {
		return 0, fmt.Errorf("reading what is due: %w", err)
	}
	for _, wakeup := range due {
		if wakeup.At.Before(oldest) {
			oldest = wakeup.At
		}
	}
	w.caughtUpTo.Store(oldest.UnixMilli())
	if len(due) == 0 || w.options.Lifecycle.ClockJumped() {
		return 0, nil
	}

	results := make([]result, len(due))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, wakeup := range due {
		group.Go(func() error {
			results[i] = w.attend(ctx, wakeup)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	return len(due), w.finish(ctx, results)
}

// finish publishes before it ends the wake-ups that have events, so that a crash repeats an event and never loses one.
func (w *Worker) finish(ctx context.Context, results []result) error {
	var (
		events              []link.Event
		targets             []link.Target
		outcomes, announced []link.Outcome
	)
	for _, r := range results {
		if r.event.Type == "" {
			outcomes = append(outcomes, r.outcome)
			continue
		}
		events, announced = append(events, r.event), append(announced, r.outcome)
		if r.event.Type != link.EventExpiring {
			targets = append(targets, r.event.Link.Target())
		}
	}
	var publishErr error
	if len(events) > 0 {
		if publishErr = w.publish(ctx, events, targets); publishErr == nil {
			outcomes = append(outcomes, announced...)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return errors.Join(publishErr, w.options.Schedule.Finish(ctx, outcomes))
}

func (w *Worker) publish(ctx context.Context, events []link.Event, targets []link.Target) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// The writer may have died before its write-through. If this one fails too, the entry lapses by itself.
	if err := w.options.Cache.Put(ctx, targets...); err != nil {
		w.options.Logger.WarnContext(ctx, "the cache missed a write", "error", err)
	}
	return w.options.Publisher.Publish(ctx, events)
}
