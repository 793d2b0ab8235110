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
	// answers is the lane's count, which ends the run by moving on.
	answers uint64
}

// failing returns the run that still goes on, or nil.
func (l *lane) failing(now time.Time) *failures {
	if run := l.failures.Load(); run != nil && run.answers == l.answers.Load() && now.Sub(run.last) <= maxFailureGap {
		return run
	}
	return nil
}

// noteFailure marks the store as stalled and failing, unless it has given any answer since the failed read began.
func (l *lane) noteFailure(answersBefore uint64) {
	if l.answers.Load() != answersBefore {
		return
	}
	l.stalledUntil.Store(time.Now().Add(stallMemory).UnixNano())
	now := l.options.Clock.Now()
	next := &failures{first: now, last: now, answers: answersBefore}
	if run := l.failing(now); run != nil {
		next.first = run.first
	}
	l.failures.Store(next)
}

func (l *lane) outage(visit time.Time) linkcache.Outage {
	outage := linkcache.Outage{Visit: visit}
	if run := l.failing(visit); run != nil {
		outage.Since = run.first
	}
	return outage
}

// watch learns when an outage begins and ends, even while the shared cache answers every visit. Its keys are random,
// so that the loss of some replicas doesn't pass for the loss of all.
func (l *lane) watch(ctx context.Context) {
	for heard := l.answers.Load(); clock.Sleep(ctx, storeProbeInterval); heard = l.answers.Load() {
		if l.answers.Load() == heard {
			probeCtx, cancel := context.WithTimeout(ctx, readTimeout)
			l.readStore(probeCtx, link.Ref{Key: link.GenerateKey()})
			cancel()
		}
	}
}
