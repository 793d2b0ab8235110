package redirect

import (
	"context"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
	"ginnel/services/redirect/linkcache"
)

const (
	// storeProbeInterval is how often a store that nobody has heard from is read.
	storeProbeInterval = 500 * time.Millisecond
	// maxFailureGap has room for one probe. After a longer silence the store may have been up, and taken changes.
	maxFailureGap = readTimeout + 2*storeProbeInterval
)

// failures is a run of failed reads with no answer among them.
type failures struct {
	first, last time.Time
	// answers is the reader's count, which ends the run by moving on.
	answers uint64
}

// failing returns the run that still goes on, or nil.
func (r *storeReader) failing(now time.Time) *failures {
	if run := r.failures.Load(); run != nil && run.answers == r.answers.Load() && now.Sub(run.last) <= maxFailureGap {
		return run
	}
	return nil
}

// noteFailure marks the store as stalled and failing, unless it has given any answer since the failed read began.
func (r *storeReader) noteFailure(answersBefore uint64) {
	if r.answers.Load() != answersBefore {
		return
	}
	r.stalledUntil.Store(time.Now().Add(stallMemory).UnixNano())
	now := r.options.Clock.Now()
	next := &failures{first: now, last: now, answers: answersBefore}
	if run := r.failing(now); run != nil {
		next.first = run.first
	}
	r.failures.Store(next)
}

func (r *storeReader) outage(visit time.Time) linkcache.Outage {
	outage := linkcache.Outage{Visit: visit}
	if run := r.failing(visit); run != nil {
		outage.Since = run.first
	}
	return outage
}

// watch learns when an outage begins and ends, even while the shared cache answers every visit. Its keys are random,
// so that the loss of some replicas doesn't pass for the loss of all.
func (r *storeReader) watch(ctx context.Context) {
	for heard := r.answers.Load(); clock.Sleep(ctx, storeProbeInterval); heard = r.answers.Load() {
		if r.answers.Load() == heard {
			probeCtx, cancel := context.WithTimeout(ctx, readTimeout)
			r.readStore(probeCtx, link.Ref{Key: link.GenerateKey()})
			cancel()
		}
	}
}
