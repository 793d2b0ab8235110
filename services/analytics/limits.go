package analytics

import "time"

// limits bound a window. A stream has two at most: one that fills, and one that is being flushed.
type limits struct {
	// A click takes 20 bytes, a link about 80, and a set of traits about 300 and its referrer.
	clicks, links, traits int
	age                   time.Duration
	// delayPerLink puts a flush off for each link that it would write. Writing a link takes a few hundredths of
	// this, so flushing keeps to a small share of a core until a limit forces it.
	delayPerLink time.Duration
	// A flush that isn't urgent is spread out, so that visitors who share its core or its store aren't kept waiting.
	// It takes spreadPerLink, or maxSpread if that is less, in steps of at least minStep links.
	minStep                  int
	spreadPerLink, maxSpread time.Duration
}

func limitsFor(shared bool) limits {
	if shared {
		// A process may hold many streams, and a click must show within a minute.
		return limits{
			clicks: 250_000, links: 25_000, traits: 25_000, age: 30 * time.Second, delayPerLink: 250 * time.Millisecond,
			minStep: 2, spreadPerLink: 3 * time.Millisecond, maxSpread: 22 * time.Second,
		}
	}
	return limits{
		clicks: 3_000_000, links: 250_000, traits: 50_000, age: 2 * time.Minute, delayPerLink: time.Millisecond,
		minStep: 32, spreadPerLink: 400 * time.Microsecond, maxSpread: 40 * time.Second,
	}
}

func (l limits) full(w *window) bool {
	return w.clicks >= l.clicks || len(w.links) >= l.links || len(w.traits) >= l.traits
}

// delay is how long after its first batch a window is flushed.
func (l limits) delay(w *window, interval time.Duration) time.Duration {
	return max(interval, min(time.Duration(len(w.links))*l.delayPerLink, l.age))
}
