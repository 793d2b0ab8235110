package cassandra

import (
	"context"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/memo"
)

// memoStore orders the writes of a memo within each region. All regions share its row.
type memoStore struct{ *DB }

// Memos returns the store of short-lived facts.
func (db *DB) Memos() memo.Store { return memoStore{db} }

func (s memoStore) Add(ctx context.Context, memo memo.Memo) ([]byte, error) {
	result, err := s.local.writeIf(ctx, "add_memo", cql(`INSERT INTO memos (name, body) VALUES (?, ?) IF NOT EXISTS USING TTL ?`,
		memo.Name[:], memo.Body, max(int(memo.Lifetime.Seconds()), 1)))
	if err != nil || result == applied {
		return memo.Body, err
	}
	stored, err := s.read(ctx, memoQuery(memo.Name).settled())
	if err == nil && stored == nil {
		err = link.Errorf(link.ErrUnavailable, "an earlier request was in the way; try again")
	}
	return stored, err
}

func (s memoStore) Get(ctx context.Context, name memo.Name) ([]byte, error) {
	return s.read(ctx, memoQuery(name))
}

func memoQuery(name memo.Name) statement {
	return cql(`SELECT body FROM memos WHERE name = ?`, name[:])
}

func (s memoStore) read(ctx context.Context, query statement) ([]byte, error) {
	body, _, err := selectOne(ctx, s.local, "get_memo", query, oneColumn[[]byte])
	return body, err
}
