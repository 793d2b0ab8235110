package expiration

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const (
	// maxFirstTries bounds the repairs that haven't been tried. firstTriers work on them at once.
	maxFirstTries = 10_000
	firstTriers   = 4
	// maxPostponed, about 10 MB, bounds those that wait for a node or a region to return.
	maxPostponed = 100_000
	// repairPause follows each postponed repair that fails again, so an outage costs one read in that time.
	repairPause = 2 * time.Second
	// repairPatience is as long as Cassandra keeps hints. A longer outage calls for a full repair anyway.
	repairPatience = 3 * time.Hour
)

type repair struct {
	ref   link.Ref
	asked time.Time
}

// repairer reads keys from every replica, which repairs those that missed a write. Hints are not enough: when two
// conditional writes meet, Cassandra may finish one in its home alone.
type repairer struct {
	options               InvalidatorOptions
	firstTries, postponed chan repair
	repaired, failed      prometheus.Counter
	dropped               prometheus.Counter
}

func newRepairer(options InvalidatorOptions) *repairer {
	results := promauto.With(options.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "ginnel_read_repairs_total", Help: "Reads of every replica after a change in another region.",
	}, []string{"outcome"})
	return &repairer{
		options: options, firstTries: make(chan repair, maxFirstTries), postponed: make(chan repair, maxPostponed),
		repaired: results.WithLabelValues("ok"), failed: results.WithLabelValues("failed"), dropped: results.WithLabelValues("dropped"),
	}
}

// request never waits.
func (r *repairer) request(ref link.Ref) {
	wanted := repair{ref: ref, asked: r.options.Clock.Now()}
	select {
	case r.firstTries <- wanted:
	default:
		r.postpone(wanted)
	}
}

func (r *repairer) postpone(wanted repair) {
	select {
	case r.postponed <- wanted:
	default:
		r.dropped.Inc()
	}
}

func (r *repairer) run(ctx context.Context) {
	var workers sync.WaitGroup
	for range firstTriers {
		workers.Go(func() { r.work(ctx, r.firstTries, 0) })
	}
	r.work(ctx, r.postponed, repairPause)
	workers.Wait()
}

func (r *repairer) work(ctx context.Context, queue <-chan repair, pause time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case wanted := <-queue:
			switch err := r.try(ctx, wanted.ref); {
			case err == nil:
				r.repaired.Inc()
			case link.KindOf(err) == link.ErrNotFound, r.options.Clock.Now().Sub(wanted.asked) > repairPatience:
				r.failed.Inc()
			default:
				r.postpone(wanted)
				clock.Sleep(ctx, pause)
			}
		}
	}
}

func (r *repairer) try(ctx context.Context, ref link.Ref) error {
	l, err := r.options.Store.Get(ctx, ref, link.Everywhere)
	if err == nil {
		return r.options.Cache.Put(ctx, l.Target())
	}
	// This region may know of a takedown that the event's writer didn't.
	if l, err := r.options.Store.Get(ctx, ref, link.Nearby); err == nil {
		_ = r.options.Cache.Put(ctx, l.Target()) // The next try puts it again.
	}
	return err
}
