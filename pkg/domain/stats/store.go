// Package stats is the domain of click statistics: the rows that are stored, the interface that stores fill,
// and the reports that are made from rows.
//
// A row holds everything that one stream has said about one subject in one period, up to an offset. Whoever
// writes it, and however often, a row with the same offset has the same counts, and the higher offset wins.
// That is what makes counting exact without transactions. Reports add up the rows of all streams.
package stats

import (
	"context"
	"time"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/link"
)

// NoOffset comes before every offset of a stream.
const NoOffset click.Offset = -1

// Subject is the ID of the link or account that a row is about. The row's Kind says which.
type Subject [16]byte

// Kind says what a row is about, and how long its period is. The values are stored.
type Kind int8

// The kinds of row. Days are UTC days, and repeat what their quarters hold so that long reports read little.
const (
	// LinkTotal has only Clicks, starts at 0, and outlives retention.
	LinkTotal      Kind = 0
	LinkDay        Kind = 1
	LinkQuarter    Kind = 2
	AccountDay     Kind = 3
	AccountQuarter Kind = 4
)

// OfLink reports whether the subject is a link.
func (k Kind) OfLink() bool { return k <= LinkQuarter }

// Key returns the key of the row of this kind that a click in the given quarter belongs to.
func (k Kind) Key(subject Subject, at Quarter) Key {
	switch k {
	case LinkTotal:
		at = 0
	case LinkDay, AccountDay:
		at = at.Day()
	}
	return Key{Subject: subject, Kind: k, Start: at}
}

// Key names a row within a stream.
type Key struct {
	Subject Subject
	Kind    Kind
	Start   Quarter
}

// Row is a tally of one stream's clicks.
type Row struct {
	Key
	Stream click.StreamID
	// Through is the last offset that the tally includes, or NoOffset for a row that isn't stored.
	Through click.Offset
	Tally   Tally
	// Unreadable says why the stored tally can't be decoded. Tally is then empty, and the row must not be written.
	Unreadable error
}

// Write is a row to be stored.
type Write struct {
	Row
	// First says that Load found no such row. Any other write may be dropped if its row has been deleted since.
	First bool
	// Keep is how much longer the row is wanted. 0 means for ever.
	Keep time.Duration
}

// Span selects the rows, of every stream, that start at From or later and before To.
type Span struct {
	Subject  Subject
	Kind     Kind
	From, To Quarter
}

// Holds reports whether the span selects the key.
func (s Span) Holds(key Key) bool {
	return key.Subject == s.Subject && key.Kind == s.Kind && s.From <= key.Start && key.Start < s.To
}

// Reader gives reports their rows.
type Reader interface {
	// Read returns the rows of spans that don't overlap, in no set order.
	Read(ctx context.Context, spans []Span) ([]Row, error)
}

// Store keeps rows and checkpoints. Any method may fail with link.ErrUnavailable, and a write with
// link.ErrUncertain or when partly done. Every write is safe to repeat.
type Store interface {
	Reader
	link.ClickTotals
	// Erase removes a link's rows, and any that are put later.
	link.ClickEraser
	// MarkInPrint is that of link.PrintMarks. Erase leaves the marks.
	MarkInPrint(ctx context.Context, ids ...link.ID) error

	// Load returns one stream's row for each key, in the order asked. One that isn't stored is empty.
	Load(ctx context.Context, stream click.StreamID, keys []Key) ([]Row, error)
	// Put stores each row unless the stored one has a higher offset.
	Put(ctx context.Context, writes []Write) error

	// Checkpoint returns a stream's checkpoint, which is at NoOffset for a new stream.
	Checkpoint(ctx context.Context, stream click.StreamID) (Checkpoint, error)
	// PutCheckpoint stores a checkpoint unless the stored one has a higher offset.
	PutCheckpoint(ctx context.Context, stream click.StreamID, checkpoint Checkpoint) error

	// Sweep deletes a bounded number of the days and quarters that start before the given quarter, and reports
	// whether there may be more. A store that honours Write.Keep has nothing to do.
	Sweep(ctx context.Context, before Quarter) (more bool, err error)
}

// Totals does the work of link.ClickTotals with any Reader.
func Totals(ctx context.Context, reader Reader, ids []link.ID) ([]int64, error) {
	sums := make(map[link.ID]int64, len(ids))
	spans := make([]Span, 0, len(ids))
	for _, id := range ids {
		if _, asked := sums[id]; !asked {
			sums[id] = 0
			spans = append(spans, Span{Subject: Subject(id), Kind: LinkTotal, To: 1})
		}
	}
	rows, err := reader.Read(ctx, spans)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		sums[link.ID(rows[i].Subject)] += rows[i].Tally.Clicks
	}
	totals := make([]int64, len(ids))
	for i, id := range ids {
		totals[i] = sums[id]
	}
	return totals, nil
}
