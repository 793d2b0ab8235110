package cassandra

import (
	"context"

	"ginnel/pkg/domain/link"
)

// soleLane marks a series that is one small partition, and so needs no directory.
const soleLane = -1

// idList has the keys that one link has claimed: one, unless its create collided.
func idList(id link.ID) series { return seriesOf("id", id.String()) }

func (s linkStore) FindByID(ctx context.Context, id link.ID) (link.Link, error) {
	list := idList(id)
	query := cql(`SELECT domain, short_key FROM link_lists WHERE list = ? AND bucket = 0 AND lane = ?`, list[:], soleLane)
	refs, err := selectAll(ctx, s.local, "find_by_id", query, func(ref *link.Ref) []any { return []any{&ref.Domain, &ref.Key} })
	if err != nil {
		return link.Link{}, err
	}
	for _, ref := range refs {
		l, err := s.Get(ctx, ref, link.Nearby)
		if err != nil && link.KindOf(err) != link.ErrNotFound {
			return link.Link{}, err
		}
		if l.ID == id && !l.IsTombstone() {
			return l, nil
		}
	}
	return link.Link{}, link.Errorf(link.ErrNotFound, "no link has that ID")
}
