package redirect

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
	"ginnel/services/redirect/linkcache"
)

const (
	// readTimeout bounds a read, and so a visitor's wait for it.
	readTimeout = 2 * time.Second
	// stalledWait takes its place, if an old answer is at hand, for stallMemory after the store was found silent.
	stalledWait = 5 * time.Millisecond
	stallMemory = 5 * time.Second
	// maxFlights bounds a lane's reads, running or waiting for their turn.
	maxFlights = 8192
)

// answer is the result of a read. With no error and no target, the key has no link.
type answer struct {
	target *link.Target
	tier   tier
	// askHome says that only the key's home can give the final answer.
	askHome bool
	err     error
}

// flight is a read that concurrent requests for one key share. It goes on when they give up.
type flight struct {
	fetch  linkcache.Fetch
	done   chan struct{}
	answer answer
}

// lane runs the reads of one reach. Each has its own bounds, so a lost region can't hold up local reads.
type lane struct {
	options             Options
	reach               link.Reach
	shared              *sharedCache
	turns               chan struct{}
	reads, stalledWaits clock.Timeouts
	// answers counts the store's answers, which tell a slow store from a silent one.
	answers atomic.Uint64
	// stalledUntil is in Unix nanoseconds of real time.
	stalledUntil atomic.Int64
	failures     atomic.Pointer[failures]

	mu      sync.Mutex
	flights map[link.Ref]*flight
	flying  int
}

func newLane(options Options, reach link.Reach, turns int, shared *sharedCache) *lane {
	return &lane{
		options: options, reach: reach, shared: shared,
		turns: make(chan struct{}, turns), flights: map[link.Ref]*flight{},
		reads: clock.Timeouts{Length: readTimeout}, stalledWaits: clock.Timeouts{Length: stalledWait},
	}
}

func (l *lane) stalled() bool { return time.Now().UnixNano() < l.stalledUntil.Load() }

// await reads a key. Only a stalled store cuts the wait short: a slow one may know that the old answer was taken down.
func (l *lane) await(ref link.Ref, hasStale bool) answer {
	flight := l.join(ref)
	if flight == nil {
		return answer{err: link.ErrUnavailable}
	}
	wait, answersBefore := &l.reads, l.answers.Load()
	if hasStale && l.stalled() {
		wait = &l.stalledWaits
	}
	select {
	case <-flight.done:
		return flight.answer
	case <-wait.Next().Done():
		if wait == &l.reads {
			l.noteFailure(answersBefore)
		}
		return answer{err: link.ErrUnavailable}
	}
}

// join returns a flight whose answer will be recent enough, or nil if there are too many.
func (l *lane) join(ref link.Ref) *flight {
	now := l.options.Clock.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if current := l.flights[ref]; current != nil && current.fetch.Current(now) {
		return current
	}
	if l.flying == maxFlights {
		return nil
	}
	next := &flight{fetch: l.options.Local.Begin(ref, now), done: make(chan struct{})}
	l.flights[ref] = next
	l.flying++
	go l.fly(ref, next)
	return next
}

func (l *lane) fly(ref link.Ref, f *flight) {
	if f.answer = l.readStore(l.reads.Next(), ref); f.answer.err != nil {
		l.options.Logger.Warn("a look-up failed", "error", f.answer.err)
	} else {
		l.shared.offer(f.answer.target)
		f.answer = l.conclude(ref, f.answer, f.fetch)
	}
	l.mu.Lock()
	if l.flying--; l.flights[ref] == f {
		delete(l.flights, ref)
	}
	l.mu.Unlock()
	close(f.done)
}

// conclude gives a final answer to the process cache, which may know a newer one.
func (l *lane) conclude(ref link.Ref, read answer, fetch linkcache.Fetch) answer {
	mayBeBehind := read.target == nil || l.options.Lifecycle.MayBeSucceeded(*read.target, l.options.Clock.Now())
	switch {
	case mayBeBehind && l.reach == link.Nearby && !l.options.Store.IsHome(ref.Key):
		// The home may have a link that hasn't reached this region yet.
		read.askHome = true
	case read.target == nil:
		read.target = fetch.Missing()
	default:
		*read.target = fetch.Found(*read.target)
	}
	return read
}

// takeTurn waits, unless the store has stalled: a queue for it would only keep visitors waiting.
func (l *lane) takeTurn(ctx context.Context) error {
	select {
	case l.turns <- struct{}{}:
		return nil
	default:
	}
	if l.stalled() {
		return link.Errorf(link.ErrUnavailable, "the store has stalled")
	}
	select {
	case l.turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting to read the store: %w", ctx.Err())
	}
}

func (l *lane) readStore(ctx context.Context, ref link.Ref) answer {
	if err := l.takeTurn(ctx); err != nil {
		return answer{err: err}
	}
	defer func() { <-l.turns }()
	answersBefore := l.answers.Load()
	found, err := l.options.Store.Get(ctx, ref, l.reach)
	if err != nil && link.KindOf(err) != link.ErrNotFound {
		l.noteFailure(answersBefore)
		return answer{err: fmt.Errorf("reading the store: %w", err)}
	}
	l.answers.Add(1)
	l.stalledUntil.Store(0)
	if err != nil {
		return answer{tier: tierStore}
	}
	return answer{target: new(found.Target()), tier: tierStore}
}
