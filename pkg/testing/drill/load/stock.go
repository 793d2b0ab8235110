package load

import (
	"math/rand/v2"
	"sync"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/drill/fleet"
)

// recent is how many of the latest keys get half the visits and changes, so that caches are warm when a link changes.
const recent = 100

// owned is a live link with no end in sight.
type owned struct {
	key     link.Key
	owner   fleet.Account
	alias   bool
	version link.Version
}

// stock is the keys that clients know of.
type stock struct {
	mu sync.Mutex
	// written has a key for each acknowledged write, in order.
	written []link.Key
	// idle are the links that no story is using.
	idle []owned
}

func favourRecent(random *rand.Rand, length int) int {
	if length > recent && random.IntN(2) == 0 {
		return length - 1 - random.IntN(recent)
	}
	return random.IntN(length)
}

func (s *stock) wrote(key link.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = append(s.written, key)
}

func (s *stock) toVisit(random *rand.Rand) (link.Key, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.written) == 0 {
		return "", false
	}
	return s.written[favourRecent(random, len(s.written))], true
}

func (s *stock) put(l owned) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, l)
}

func (s *stock) take(random *rand.Rand) (owned, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return owned{}, false
	}
	i, last := favourRecent(random, len(s.idle)), len(s.idle)-1
	taken := s.idle[i]
	s.idle[i], s.idle = s.idle[last], s.idle[:last]
	return taken, true
}
