package sqlite

import (
	"context"

	"ginnel/pkg/domain/link"
)

func (s links) FindByID(ctx context.Context, id link.ID) (link.Link, error) {
	var found storedLink
	err := s.db.read(ctx, "find_by_id", func(q queries) (err error) {
		found, err = scanLink(q.row(selectLinks+`FROM links l WHERE id = ? AND erased_at IS NULL`, id[:]))
		return orNotFound(err, "link")
	})
	return found.Link, err
}
