package sqlite

import (
	"bytes"
	"context"

	"ginnel/pkg/domain/journal"
)

// journalStore is the journal.Store.
type journalStore struct{ db *DB }

// Journal returns the store behind the audit trail and the reports of abuse.
func (db *DB) Journal() journal.Store { return journalStore{db} }

func (s journalStore) Put(ctx context.Context, entries ...journal.Entry) error {
	return writeEach(ctx, s.db, "put_entries", entries, func(q queries, e journal.Entry) error {
		return q.exec(`INSERT INTO journal (series, id, body) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body`,
			string(e.Series), e.ID[:], e.Body)
	})
}

func scanEntry(row scanner) (e journal.Entry, err error) {
	err = row.Scan(&e.Series, fixedColumn(e.ID[:]), &e.Body)
	return e, err
}

func (s journalStore) Get(ctx context.Context, series journal.Series, id journal.EntryID) (journal.Entry, error) {
	entry, err := selectOne(ctx, s.db.read, "get_entry", scanEntry,
		`SELECT series, id, body FROM journal WHERE series = ? AND id = ?`, string(series), id[:])
	return entry, orNotFound(err, "entry")
}

func (s journalStore) Before(ctx context.Context, series journal.Series, before journal.EntryID, limit int) ([]journal.Entry, error) {
	bound := before[:]
	if before.IsZero() {
		bound = bytes.Repeat([]byte{0xff}, len(before))
	}
	return selectAll(ctx, s.db.survey, "list_entries", scanEntry,
		`SELECT series, id, body FROM journal WHERE series = ? AND id < ? ORDER BY id DESC LIMIT ?`, string(series), bound, max(limit, 0))
}
