package analytics

import (
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
)

// noRecord ends a link's chain of records.
const noRecord = -1

// recordsPerPage lets a window grow without moving its records, which for millions would stall visitors.
const recordsPerPage = 1024

// window holds a run of one stream's clicks. They are kept one by one, because after a crash each row may
// need a different part of them. Its slices are only appended to.
type window struct {
	stream click.StreamID
	// through is the last offset read, whether or not its batch was counted. opened is when the first was.
	through click.Offset
	opened  time.Time
	// urgent ends the pauses of its flush.
	urgent atomic.Bool

	ledger
	links   map[link.ID]chain
	traitAt map[stats.Traits]uint32
	// inPrint has the links that people visited after they had ended.
	inPrint map[link.ID]bool
}

// ledger is the part of a window that can be copied under the lock and then read without it.
type ledger struct {
	pages   []*[recordsPerPage]record
	clicks  int
	offsets []click.Offset
	traits  []*stats.Traits
}

// record is a click. It has no pointers, so the garbage collector needn't look at millions of them.
type record struct {
	at            stats.Quarter
	visitor       stats.Visitor
	batch, traits uint32
	// previous is the same link's record before this one.
	previous int32
}

// chain leads to a link's records.
type chain struct {
	owner link.AccountID
	last  int32
}

func newWindow(stream click.StreamID) *window {
	return &window{
		stream: stream, through: stats.NoOffset, links: map[link.ID]chain{}, traitAt: map[stats.Traits]uint32{},
		inPrint: map[link.ID]bool{},
	}
}

func (w *window) isEmpty() bool { return w.through == stats.NoOffset }

// add takes a batch, with the traits of each of its clicks.
func (w *window) add(entry click.Entry, traits []stats.Traits) {
	w.offsets = append(w.offsets, entry.Offset)
	for i := range entry.Batch.Clicks {
		c := &entry.Batch.Clicks[i]
		next := record{
			at: stats.QuarterOf(c.At), visitor: stats.VisitorOf(c.Visitor),
			batch: uint32(len(w.offsets) - 1), traits: w.intern(traits[i]), previous: noRecord,
		}
		if traits[i].InPrint {
			w.inPrint[c.Link] = true
		}
		if known, ok := w.links[c.Link]; ok {
			next.previous = known.last
		}
		w.links[c.Link] = chain{owner: c.Owner, last: int32(w.clicks)}
		if w.clicks%recordsPerPage == 0 {
			w.pages = append(w.pages, new([recordsPerPage]record))
		}
		*w.record(int32(w.clicks)) = next
		w.clicks++
	}
}

func (w *window) intern(traits stats.Traits) uint32 {
	if index, known := w.traitAt[traits]; known {
		return index
	}
	kept := traits
	w.traitAt[kept] = uint32(len(w.traits))
	w.traits = append(w.traits, &kept)
	return uint32(len(w.traits) - 1)
}

func (l *ledger) record(place int32) *record {
	return &l.pages[place/recordsPerPage][place%recordsPerPage]
}

// runs yields the places of a link's records, oldest first, in parts that share a quarter and so share their rows.
func (l *ledger) runs(c chain) iter.Seq2[stats.Quarter, []int32] {
	return func(yield func(stats.Quarter, []int32) bool) {
		var trail []int32
		for i := c.last; i != noRecord; i = l.record(i).previous {
			trail = append(trail, i)
		}
		for slices.Reverse(trail); len(trail) > 0; {
			at, length := l.record(trail[0]).at, 1
			for length < len(trail) && l.record(trail[length]).at == at {
				length++
			}
			if !yield(at, trail[:length]) {
				return
			}
			trail = trail[length:]
		}
	}
}

// apply adds to a row the clicks that are past its offset, and reports whether there were any.
func (l *ledger) apply(row *stats.Row, run []int32) (changed bool) {
	for _, place := range run {
		if r := l.record(place); l.offsets[r.batch] > row.Through {
			row.Tally.Add(row.Kind, stats.Hit{At: r.at, Visitor: r.visitor, Traits: l.traits[r.traits]})
			changed = true
		}
	}
	return changed
}
