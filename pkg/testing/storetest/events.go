package storetest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ginnel/pkg/domain/link"
)

// Events tests a publisher, and a subscriber to what it publishes. Each test calls open for a pair of its own.
func Events(t *testing.T, open func(*testing.T) (link.Publisher, link.Subscriber)) {
	run := func(name string, test func(eventRig)) {
		t.Run(name, func(t *testing.T) {
			publisher, subscriber := open(t)
			test(eventRig{t: t, publisher: publisher, subscriber: subscriber, owner: link.NewAccountID()})
		})
	}
	run("every group gets every event whole and in order", eventsReachEveryGroup)
	run("a batch that fails comes again", eventsComeAgain)
	run("a group misses nothing while it is away", eventsWaitForGroup)
}

type eventRig struct {
	t          *testing.T
	publisher  link.Publisher
	subscriber link.Subscriber
	// owner marks the test's own events.
	owner link.AccountID
}

// listener is a subscription, and the events that it has handled.
type listener struct {
	stop    func()
	started atomic.Bool
	// failures is how many more batches of the test's events it will refuse.
	failures atomic.Int64

	mu     sync.Mutex
	events []link.Event
}

func newGroupName() string { return "test-" + string(link.GenerateKey()) }

func (r eventRig) listen(group string) *listener {
	ctx, cancel := context.WithCancel(r.t.Context())
	l, ended := &listener{}, make(chan struct{})
	go func() {
		defer close(ended)
		r.subscriber.Subscribe(ctx, group, func(_ context.Context, events []link.Event) error {
			l.started.Store(true)
			ours := slices.DeleteFunc(slices.Clone(events), func(e link.Event) bool { return e.Link.Owner != r.owner })
			if len(ours) > 0 && l.failures.Add(-1) >= 0 {
				return errors.New("the test refuses this batch")
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			l.events = append(l.events, ours...)
			return nil
		})
	}()
	l.stop = sync.OnceFunc(func() {
		cancel()
		<-ended
	})
	r.t.Cleanup(l.stop)
	return l
}

// awaitStart publishes other events until the listeners hear one, since a new group may skip what came before it.
func (r eventRig) awaitStart(listeners ...*listener) {
	r.t.Helper()
	eventually(r.t, "subscriptions to start", func() bool {
		probe := link.Announcement(link.TaskAnnounce, NewLink(link.NewAccountID(), time.Now()), time.Now())
		return r.publisher.Publish(r.t.Context(), []link.Event{probe}) == nil &&
			!slices.ContainsFunc(listeners, func(l *listener) bool { return !l.started.Load() })
	})
}

// publish tries again after an error, as the outbox does.
func (r eventRig) publish(events []link.Event) {
	r.t.Helper()
	eventually(r.t, "events to be published", func() bool { return r.publisher.Publish(r.t.Context(), events) == nil })
}

// history returns a version of each type of event for each of a few keys, interleaved.
func (r eventRig) history() (events []link.Event) {
	now := link.Instant(time.Now())
	links := race(func(int) link.Link { return NewLink(r.owner, now) })
	detailed(&links[0])
	links[1].Takedown = link.Takedown{Active: true, At: now, Reason: "phishing"}
	links[2].Status, links[2].DeletedAt = link.StatusDeleted, now
	links[3].Status, links[3].ErasedAt, links[3].URL = link.StatusReclaimed, now, ""
	// Spending changes no version, so no event tells of it.
	Fill(&links[4])
	links[4].SpentClicks = 0
	for i, eventType := range []link.EventType{
		link.EventCreated, link.EventUpdated, link.EventExpiring, link.EventExpired, link.EventDeleted, link.EventReclaimed,
	} {
		for _, l := range links {
			l.Version, l.Change = link.Version(1<<53+i), eventType
			events = append(events, link.Event{Type: eventType, At: now.Add(time.Duration(i) * time.Millisecond), Link: l})
		}
	}
	return events
}

// firstsByKey drops repeats, and keeps each key's order.
func firstsByKey(events []link.Event) (byKey map[link.Key][]link.Event, count int) {
	byKey = map[link.Key][]link.Event{}
	for _, event := range events {
		earlier := byKey[event.Link.Key]
		if !slices.ContainsFunc(earlier, func(e link.Event) bool { return e.Link.Version == event.Link.Version }) {
			byKey[event.Link.Key] = append(earlier, event)
			count++
		}
	}
	return byKey, count
}

func (r eventRig) wantHeard(l *listener, events []link.Event) {
	r.t.Helper()
	want, _ := firstsByKey(events)
	var got map[link.Key][]link.Event
	eventually(r.t, "events to be handled", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		var count int
		got, count = firstsByKey(l.events)
		return count >= len(events)
	})
	wantSame(r.t, "the events handled", got, want)
}

func eventsReachEveryGroup(r eventRig) {
	one, other := r.listen(newGroupName()), r.listen(newGroupName())
	r.awaitStart(one, other)
	must(r.t, r.publisher.Publish(r.t.Context(), nil))
	events := r.history()
	for batch := range slices.Chunk(events, 2*racers+1) {
		r.publish(batch)
	}
	r.wantHeard(one, events)
	r.wantHeard(other, events)
}

func eventsComeAgain(r eventRig) {
	l := r.listen(newGroupName())
	r.awaitStart(l)
	l.failures.Store(2)
	events := r.history()
	for batch := range slices.Chunk(events, racers) {
		r.publish(batch)
	}
	r.wantHeard(l, events)
}

func eventsWaitForGroup(r eventRig) {
	group := newGroupName()
	before := r.listen(group)
	r.awaitStart(before)
	before.stop()

	// A publisher with nowhere to keep the events may refuse them, but must not accept and lose them.
	events := r.history()
	refusal := r.publisher.Publish(r.t.Context(), events)
	after := r.listen(group)
	if refusal != nil {
		r.publish(events)
	}
	r.wantHeard(after, events)
}
