package redis

import (
	"sync"
	"time"

	"ginnel/pkg/domain/link"
)

const (
	// maxMissedBytes holds about 25,000 writes. Past it, the link's event or the entry's lifetime repairs the cache.
	maxMissedBytes = 8 << 20
	// missedOverhead is about what a remembered write takes beside its key and URL.
	missedOverhead = 256
)

// missedWrites are the latest states of keys whose entries may be out of date.
type missedWrites struct {
	// lifetime is the cache's. After it, the entry that a write missed is gone.
	lifetime time.Duration

	mu     sync.Mutex
	writes map[link.Ref]missedWrite
	bytes  int
}

type missedWrite struct {
	target link.Target
	at     time.Time
}

func weight(t link.Target) int { return missedOverhead + t.TextBytes() }

func (m *missedWrites) add(targets []link.Target, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, target := range targets {
		if target.Version == 1 && target.Takedown.At.IsZero() {
			continue // No entry can be older.
		}
		if earlier, known := m.writes[target.Ref]; known {
			target = earlier.target.Merge(target)
			m.forget(earlier.target)
		}
		if m.bytes+weight(target) > maxMissedBytes {
			continue
		}
		if m.writes == nil {
			m.writes = map[link.Ref]missedWrite{}
		}
		m.writes[target.Ref] = missedWrite{target: target, at: now}
		m.bytes += weight(target)
	}
}

// list returns the writes that still matter, and forgets the others.
func (m *missedWrites) list(now time.Time) (targets []link.Target) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, write := range m.writes {
		if now.Sub(write.at) > m.lifetime {
			m.forget(write.target)
		} else {
			targets = append(targets, write.target)
		}
	}
	return targets
}

// remove forgets writes that have been made, unless a later one has been missed since.
func (m *missedWrites) remove(targets []link.Target) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, target := range targets {
		if m.writes[target.Ref].target == target {
			m.forget(target)
		}
	}
}

func (m *missedWrites) forget(target link.Target) {
	delete(m.writes, target.Ref)
	m.bytes -= weight(target)
}
