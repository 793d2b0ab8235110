package cassandra

import (
	"context"

	"ginnel/pkg/domain/link"
)

// MarkInPrint needs no other region: a mark has the cooldown in which to reach them.
func (s linkStore) MarkInPrint(ctx context.Context, ids ...link.ID) error {
	inserts := make([]statement, len(ids))
	for i, id := range ids {
		inserts[i] = cql(`INSERT INTO links_in_print (id) VALUES (?)`, id)
	}
	return harmless(s.local.write(ctx, "mark_in_print", inserts...))
}

func (s linkStore) InPrint(ctx context.Context, id link.ID) (bool, error) {
	_, marked, err := selectOne(ctx, s.local, "in_print", cql(`SELECT id FROM links_in_print WHERE id = ?`, id), oneColumn[[]byte])
	return marked, err
}

func (s tallies) MarkInPrint(ctx context.Context, ids ...link.ID) error {
	return s.db.Links().MarkInPrint(ctx, ids...)
}
