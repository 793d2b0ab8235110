package sqlite

import (
	"bytes"
	"context"

	"ginnel/pkg/domain/journal"
)

// journalStore is the link.Journal.
type journalStore struct{ db *DB }

// Journal returns the store behind the audit trail and the reports of abuse.
func (db *DB) Journal() journal.Store { return journalStore{db} }

func (s journalStore) Put(ctx context.Context, entries ...journal.Entry) error {
	return s.db.write(ctx, "put_entries", func(q queries) error {
		for _, e := range entries {
			_, err := q.exec(`INSERT INTO journal (series, id, body) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body`,
				string(e.Series), e.ID[:], e.Body)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func scanEntry(row scanner) (e journal.Entry, err error) {
	err = row.Scan(&e.Series, fixedColumn(e.ID[:]), &e.Body)
	return e, err
}

func (s journalStore) Get(ctx context.Context, series journal.Series, id journal.EntryID) (entry journal.Entry, err error) {
	err = s.db.read(ctx, "get_entry", func(q queries) error {
		entry, err = scanEntry(q.row(`SELECT series, id, body FROM journal WHERE series = ? AND id = ?`, string(series), id[:]))
		return orNotFound(err, "entry")
	})
	return entry, err
}

func (s journalStore) Before(ctx context.Context, series journal.Series, before journal.EntryID, limit int) (page []journal.Entry, err error) {
	bound := before[:]
	if before.IsZero() {
		bound = bytes.Repeat([]byte{0xff}, len(before))
	}
	err = s.db.survey(ctx, "list_entries", func(q queries) error {
		page, err = collect(q, scanEntry, `SELECT series, id, body FROM journal WHERE series = ? AND id < ? ORDER BY id DESC LIMIT ?`,
			string(series), bound, max(limit, 0))
		return err
	})
	return page, err
}
