package redirect

import (
	"context"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"ginnel/pkg/domain/link"
)

const (
	// maxSpending bounds the links whose clicks are being spent at once, and maxUsedUp those remembered to have none.
	maxSpending = 256
	maxUsedUp   = 20_000
	// spendTimeout leaves time for a write to cross to another region.
	spendTimeout = 5 * time.Second
)

// allowance names a click limit. An edit may raise it, so the version counts.
type allowance struct {
	id      link.ID
	version link.Version
}

// round is one write for all the visitors who arrived during the one before.
type round struct {
	wanted int64
	done   chan struct{}
	result link.Spending
	err    error
}

// spender has one write in flight for each link.
type spender struct {
	store  link.Spender
	usedUp *otter.Cache[allowance, struct{}]

	mu sync.Mutex
	// next has an entry for each link with a write in flight. It is nil while nobody waits for another.
	next map[allowance]*round
}

func newSpender(store link.Spender) *spender {
	return &spender{
		store: store, next: map[allowance]*round{},
		usedUp: otter.Must(&otter.Options[allowance, struct{}]{MaximumSize: maxUsedUp}),
	}
}

// spend asks for one click, or with 0 only whether any is left.
func (s *spender) spend(target *link.Target, wanted int64) (link.Spending, error) {
	name := allowance{target.ID, target.Version}
	if _, known := s.usedUp.GetIfPresent(name); known {
		return link.Spending{UsedUp: true}, nil
	}
	s.mu.Lock()
	joined, running := s.next[name]
	if !running && len(s.next) == maxSpending {
		s.mu.Unlock()
		return link.Spending{}, link.Errorf(link.ErrUnavailable, "too many limited links are being visited")
	}
	if joined == nil {
		joined = &round{done: make(chan struct{})}
		s.next[name] = joined
	}
	ahead := joined.wanted
	joined.wanted += wanted
	s.mu.Unlock()
	if !running {
		go s.run(target.Ref, name)
	}
	<-joined.done
	return link.Spending{Granted: min(max(joined.result.Granted-ahead, 0), wanted), UsedUp: joined.result.UsedUp}, joined.err
}

func (s *spender) run(ref link.Ref, name allowance) {
	for r := s.take(name); r != nil; r = s.take(name) {
		ctx, cancel := context.WithTimeout(context.Background(), spendTimeout)
		r.result, r.err = s.store.Spend(ctx, ref, name.id, r.wanted)
		cancel()
		if r.result.UsedUp {
			s.usedUp.Set(name, struct{}{})
		}
		close(r.done)
	}
}

func (s *spender) take(name allowance) *round {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.next[name]
	if s.next[name] = nil; r == nil {
		delete(s.next, name)
	}
	return r
}
