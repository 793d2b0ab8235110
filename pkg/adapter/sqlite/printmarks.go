package sqlite

import (
	"context"

	"ginnel/pkg/domain/link"
)

func (s links) MarkInPrint(ctx context.Context, ids ...link.ID) error {
	return s.db.write(ctx, "mark_in_print", func(q queries) error {
		for _, id := range ids {
			if _, err := q.exec(`INSERT OR IGNORE INTO links_in_print VALUES (?)`, id[:]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s links) InPrint(ctx context.Context, id link.ID) (marked bool, err error) {
	err = s.db.read(ctx, "in_print", func(q queries) error {
		return q.row(`SELECT EXISTS (SELECT 1 FROM links_in_print WHERE id = ?)`, id[:]).Scan(&marked)
	})
	return marked, err
}

func (s tallies) MarkInPrint(ctx context.Context, ids ...link.ID) error {
	return s.db.Links().MarkInPrint(ctx, ids...)
}
