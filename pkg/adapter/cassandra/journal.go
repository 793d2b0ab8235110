package cassandra

import (
	"bytes"
	"context"
	"time"

	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
)

// journalBucket keeps a partition to 120,000 rows at 2,000 creates a second.
const journalBucket = time.Minute

type journalStore struct{ *DB }

// Journal returns the store behind the audit trail and the reports of abuse.
func (db *DB) Journal() journal.Store { return journalStore{db} }

func entryPlace(name journal.Series, id journal.EntryID) place {
	return place{seriesOf("journal", string(name)), part{bucket: timeBucket(id.Time(), journalBucket)}}
}

// secondsUntil is a time to live. It is never 0, which would mean for ever.
func secondsUntil(end, now time.Time) int { return max(int(end.Sub(now).Seconds()), 1) }

func (s journalStore) Put(ctx context.Context, entries ...journal.Entry) error {
	filings := make([]filing, len(entries))
	for i, e := range entries {
		at := entryPlace(e.Series, e.ID)
		filings[i] = filing{at, cql(`INSERT INTO journal (series, bucket, id, body) VALUES (?, ?, ?, ?) USING TTL ?`,
			at.series[:], at.bucket, e.ID, e.Body, secondsUntil(e.ID.Time().Add(journal.Lifetime), time.Now()))}
	}
	return s.directory.file(ctx, "put_entries", filings...)
}

func entryFields(name journal.Series) columns[journal.Entry] {
	return func(e *journal.Entry) []any {
		e.Series = name
		return []any{bytesColumn(e.ID[:]), &e.Body}
	}
}

func (s journalStore) Get(ctx context.Context, name journal.Series, id journal.EntryID) (journal.Entry, error) {
	at := entryPlace(name, id)
	query := cql(`SELECT id, body FROM journal WHERE series = ? AND bucket = ? AND id = ?`, at.series[:], at.bucket, id)
	entry, found, err := selectOne(ctx, s.local, "get_entry", query, entryFields(name))
	if err == nil && !found {
		err = link.Errorf(link.ErrNotFound, "there is no such entry")
	}
	return entry, err
}

func (s journalStore) Before(ctx context.Context, name journal.Series, before journal.EntryID, limit int) (page []journal.Entry, err error) {
	if before.IsZero() {
		before = journal.EntryID(bytes.Repeat([]byte{0xff}, len(before)))
	}
	last, first := entryPlace(name, before), timeBucket(time.Now().Add(-journal.Lifetime), journalBucket)
	for p, err := range s.directory.walk(ctx, last.series, first, last.bucket, newestFirst) {
		if err != nil || len(page) >= limit {
			return page, err
		}
		query := cql(`SELECT id, body FROM journal WHERE series = ? AND bucket = ? AND id < ? LIMIT ?`,
			last.series[:], p.bucket, before, limit-len(page))
		entries, err := selectAll(ctx, s.local, "list_entries", query, entryFields(name))
		if err != nil {
			return nil, err
		}
		page = append(page, entries...)
	}
	return page, nil
}
