package link

import (
	"context"
	"encoding/binary"
	"time"
)

// JournalLifetime is how long an entry is kept from the time in its ID.
const JournalLifetime = Year

// Series names a run of entries, such as the audit trail or the reports of abuse.
type Series string

// EntryID identifies an entry, and orders a series by the machine's clock.
type EntryID = UUID[Entry]

// NewEntryID returns a fresh ID. Those made by one process rise.
func NewEntryID() EntryID { return newUUID[Entry]() }

// Time is when an ID that this package made was made.
func (id UUID[T]) Time() time.Time {
	return time.UnixMilli(int64(binary.BigEndian.Uint64(id[:]) >> 16)).UTC()
}

// Entry is one record of a series. The journal never reads its body.
type Entry struct {
	Series Series
	ID     EntryID
	Body   []byte
}

// Journal keeps series of records in order of time. No method needs another region.
type Journal interface {
	// Put adds entries, and replaces those that are there. It is safe to repeat.
	Put(ctx context.Context, entries ...Entry) error
	// Get may fail with ErrNotFound.
	Get(ctx context.Context, series Series, id EntryID) (Entry, error)
	// Before returns up to limit entries that are older than before (zero for the newest), newest first.
	Before(ctx context.Context, series Series, before EntryID, limit int) ([]Entry, error)
}
