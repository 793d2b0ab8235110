package sqlite

import (
	"context"
	"sync"

	"ginnel/pkg/domain/link"
)

// turns lets each owner do one thing at a time, so that many searches of one take a single connection.
// It holds an entry only for owners that are at work. The zero value is ready.
type turns struct {
	mu     sync.Mutex
	owners map[link.AccountID]*turn
}

type turn struct {
	taken chan struct{}
	users int
}

func (t *turns) take(ctx context.Context, owner link.AccountID, work func() error) error {
	own := t.join(owner, 1)
	defer t.join(owner, -1)
	select {
	case own.taken <- struct{}{}:
		defer func() { <-own.taken }()
		return work()
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}
}

func (t *turns) join(owner link.AccountID, users int) *turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.owners == nil {
		t.owners = map[link.AccountID]*turn{}
	}
	own := t.owners[owner]
	if own == nil {
		own = &turn{taken: make(chan struct{}, 1)}
		t.owners[owner] = own
	}
	if own.users += users; own.users == 0 {
		delete(t.owners, owner)
	}
	return own
}
