package sqlite

import (
	"bytes"
	"context"

	"ginnel/pkg/link"
)

// journal is the link.Journal.
type journal struct{ db *DB }

// Journal returns the store behind the audit trail and the reports of abuse.
func (db *DB) Journal() link.Journal { return journal{db} }

func (s journal) Put(ctx context.Context, entries ...link.Entry) error {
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

func scanEntry(row scanner) (e link.Entry, err error) {
	err = row.Scan(&e.Series, fixedColumn(e.ID[:]), &e.Body)
	return e, err
}

func (s journal) Get(ctx context.Context, series link.Series, id link.EntryID) (entry link.Entry, err error) {
	err = s.db.read(ctx, "get_entry", func(q queries) error {
		entry, err = scanEntry(q.row(`SELECT series, id, body FROM journal WHERE series = ? AND id = ?`, string(series), id[:]))
		return orNotFound(err, "entry")
	})
	return entry, err
}

func (s journal) Before(ctx context.Context, series link.Series, before link.EntryID, limit int) (page []link.Entry, err error) {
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
