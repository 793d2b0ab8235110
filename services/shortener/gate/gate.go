// Package gate bounds how much work runs at once.
package gate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

// Busy is the error for work that has waited in vain.
func Busy(cause error) error {
	return link.Wrap(link.ErrUnavailable, "the server is too busy; try again", cause)
}

// Gate bounds how much work of one sort runs at once, so that overload is refused and doesn't pile up.
type Gate struct {
	places   chan struct{}
	patience time.Duration
	shares   Turns[link.AccountID]
}

// New returns a gate with so many places, at which nobody waits longer than patience.
func New(places int, patience time.Duration) *Gate {
	return &Gate{places: make(chan struct{}, places), patience: patience, shares: Turns[link.AccountID]{width: places / 2}}
}

// Enter takes a place until leave is called, or fails with ErrUnavailable.
func (g *Gate) Enter(ctx context.Context) (leave func(), err error) {
	timer := time.NewTimer(g.patience)
	defer timer.Stop()
	select {
	case g.places <- struct{}{}:
		return func() { <-g.places }, nil
	case <-timer.C:
		return nil, Busy(nil)
	case <-ctx.Done():
		return nil, Busy(ctx.Err())
	}
}

// EnterAs is Enter, but gives one account at most half of the places, unless the caller is an admin.
func (g *Gate) EnterAs(ctx context.Context, caller identity.Caller) (leave func(), err error) {
	if caller.IsAdmin() {
		return g.Enter(ctx)
	}
	waiting, cancel := context.WithTimeout(ctx, g.patience)
	defer cancel()
	done, err := g.shares.Take(waiting, caller.Account.ID)
	if err != nil {
		message := fmt.Sprintf("an account can run %d of these at once; wait for one to end", g.shares.width)
		return nil, &link.Error{Kind: link.ErrRateLimited, Message: message, RetryAfter: g.patience}
	}
	free, err := g.Enter(ctx)
	if err != nil {
		done()
		return nil, err
	}
	return func() { free(); done() }, nil
}

// Turns is a lock for each name. It holds memory only for names that are in use.
type Turns[Name comparable] struct {
	// width, if above 1, lets that many hold a name at once.
	width int

	mu     sync.Mutex
	queues map[Name]*queue
}

type queue struct {
	head   chan struct{}
	length int
}

// Take waits for the name's turn, which lasts until done is called.
func (t *Turns[Name]) Take(ctx context.Context, name Name) (done func(), err error) {
	q := t.join(name)
	select {
	case q.head <- struct{}{}:
		return func() {
			<-q.head
			t.leave(name, q)
		}, nil
	case <-ctx.Done():
		t.leave(name, q)
		return nil, Busy(ctx.Err())
	}
}

func (t *Turns[Name]) join(name Name) *queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[Name]*queue{}
	}
	q := t.queues[name]
	if q == nil {
		q = &queue{head: make(chan struct{}, max(t.width, 1))}
		t.queues[name] = q
	}
	q.length++
	return q
}

func (t *Turns[Name]) leave(name Name, q *queue) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if q.length--; q.length == 0 {
		delete(t.queues, name)
	}
}
