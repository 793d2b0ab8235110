package sqlite

import (
	"context"

	"ginnel/pkg/domain/link"
)

func (s links) MarkInPrint(ctx context.Context, ids ...link.ID) error {
	return writeEach(ctx, s.db, "mark_in_print", ids, func(q queries, id link.ID) error {
		return q.exec(`INSERT OR IGNORE INTO links_in_print VALUES (?)`, id[:])
	})
}

func (s links) InPrint(ctx context.Context, id link.ID) (bool, error) {
	return selectOne(ctx, s.db.read, "in_print", scanValue[bool], `SELECT EXISTS (SELECT 1 FROM links_in_print WHERE id = ?)`, id[:])
}

func (s tallies) MarkInPrint(ctx context.Context, ids ...link.ID) error {
	return s.db.Links().MarkInPrint(ctx, ids...)
}
