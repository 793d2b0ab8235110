package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"ginnel/pkg/domain/memo"
)

// memos is the link.Memos.
type memos struct{ db *DB }

// Memos returns the store of short-lived facts.
func (db *DB) Memos() memo.Store { return memos{db} }

func (s memos) Add(ctx context.Context, memo memo.Memo) (stored []byte, err error) {
	err = s.db.write(ctx, "add_memo", func(q queries) error {
		if stored, err = s.load(q, memo.Name); err != nil || stored != nil {
			return err
		}
		stored = memo.Body
		_, err = q.exec(`INSERT OR REPLACE INTO memos (name, until, body) VALUES (?, ?, ?)`,
			memo.Name[:], s.db.clock.Now().Add(memo.Lifetime).UnixMilli(), memo.Body)
		return err
	})
	return stored, err
}

func (s memos) Get(ctx context.Context, name memo.Name) (body []byte, err error) {
	err = s.db.read(ctx, "get_memo", func(q queries) error {
		body, err = s.load(q, name)
		return err
	})
	return body, err
}

func (s memos) load(q queries, name memo.Name) (body []byte, err error) {
	err = q.row(`SELECT body FROM memos WHERE name = ? AND until > ?`, name[:], s.db.clock.Now().UnixMilli()).Scan(&body)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return body, err
}
