package sqlite

import (
	"context"

	"ginnel/pkg/domain/memo"
)

// memos is the memo.Store.
type memos struct{ db *DB }

// Memos returns the store of short-lived facts.
func (db *DB) Memos() memo.Store { return memos{db} }

func (s memos) Add(ctx context.Context, memo memo.Memo) ([]byte, error) {
	return resultOf(ctx, s.db.write, "add_memo", func(q queries) ([]byte, error) {
		if stored, err := s.load(q, memo.Name); err != nil || stored != nil {
			return stored, err
		}
		return memo.Body, q.exec(`INSERT OR REPLACE INTO memos (name, until, body) VALUES (?, ?, ?)`,
			memo.Name[:], s.db.clock.Now().Add(memo.Lifetime).UnixMilli(), memo.Body)
	})
}

func (s memos) Get(ctx context.Context, name memo.Name) ([]byte, error) {
	return resultOf(ctx, s.db.read, "get_memo", func(q queries) ([]byte, error) { return s.load(q, name) })
}

func (s memos) load(q queries, name memo.Name) (body []byte, err error) {
	err = q.row(`SELECT body FROM memos WHERE name = ? AND until > ?`, name[:], s.db.clock.Now().UnixMilli()).Scan(&body)
	return body, orNothing(err)
}
