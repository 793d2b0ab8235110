package memory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const (
	// publishTimeout bounds how long a slow or failing subscriber holds a publisher up.
	publishTimeout = 10 * time.Second
	// The pause before a failed batch comes again doubles from firstRetryPause to maxRetryPause.
	firstRetryPause = 10 * time.Millisecond
	maxRetryPause   = time.Second
)

// Events is a link.Publisher and a link.Subscriber. It queues nothing: Publish waits until every group has
// handled the events, and otherwise fails, which leaves them to the store's outbox. So a handler must not publish.
type Events struct {
	mu     sync.Mutex
	groups map[string]*group
}

// group stays known after its members leave, so that what it misses is not taken as delivered.
type group struct {
	deliveries chan delivery
	// turn is held by the one member that receives, which keeps batches in order.
	turn chan struct{}

	// members and deserted are guarded by Events.mu. deserted is closed while there are no members.
	members  int
	deserted chan struct{}
}

type delivery struct {
	events  []link.Event
	handled chan error
}

// NewEvents returns a bus with no groups. Until one subscribes, Publish just succeeds.
func NewEvents() *Events { return &Events{groups: map[string]*group{}} }

// Publish returns nil once every group that has ever subscribed has handled the events.
func (e *Events) Publish(ctx context.Context, events []link.Event) error {
	e.mu.Lock()
	groups := maps.Clone(e.groups)
	e.mu.Unlock()
	if len(groups) == 0 || len(events) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	// Groups are served side by side, so that one in trouble doesn't keep events from the rest.
	failures := make(chan error, len(groups))
	for name, g := range groups {
		go func() {
			err := e.deliver(ctx, g, events)
			if err != nil {
				err = fmt.Errorf("group %s: %w", name, err)
			}
			failures <- err
		}()
	}
	var err error
	for range groups {
		err = errors.Join(err, <-failures)
	}
	if err != nil {
		return link.Wrap(link.ErrUnavailable, "a subscriber has not handled the events", err)
	}
	return nil
}

func (e *Events) deliver(ctx context.Context, g *group, events []link.Event) error {
	e.mu.Lock()
	deserted := g.deserted
	e.mu.Unlock()
	return clock.Retry{Pause: firstRetryPause, MaxPause: maxRetryPause}.Do(ctx, func(int) error {
		// The handler gets a copy, since it may outlast Publish.
		next := delivery{events: slices.Clone(events), handled: make(chan error, 1)}
		select {
		case g.deliveries <- next:
		case <-deserted:
			return backoff.Permanent(errors.New("it has stopped"))
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case err := <-next.handled:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// Subscribe calls handle with each batch that is published, until the context ends.
func (e *Events) Subscribe(ctx context.Context, name string, handle func(context.Context, []link.Event) error) {
	g := e.join(name)
	defer e.leave(g)
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return
	}
	for {
		select {
		case next := <-g.deliveries:
			next.handled <- handle(ctx, next.events)
		case <-ctx.Done():
			return
		}
	}
}

// Expect makes a group known before its first member joins, so that Publish fails rather than pass it by.
func (e *Events) Expect(name string) { e.leave(e.join(name)) }

func (e *Events) join(name string) *group {
	e.mu.Lock()
	defer e.mu.Unlock()
	g := e.groups[name]
	if g == nil {
		g = &group{deliveries: make(chan delivery), turn: make(chan struct{}, 1)}
		e.groups[name] = g
	}
	if g.members++; g.members == 1 {
		g.deserted = make(chan struct{})
	}
	return g
}

func (e *Events) leave(g *group) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if g.members--; g.members == 0 {
		close(g.deserted)
	}
}
