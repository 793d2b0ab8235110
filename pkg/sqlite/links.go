package sqlite

import (
	"context"
	"time"

	"ginnel/pkg/destination"
	"ginnel/pkg/link"
)

// scanStep is how many links Scan holds at once. No snapshot stays open while they are visited.
const scanStep = 500

// links is the link.Store.
type links struct{ db *DB }

func (s links) IsHome(link.Key) bool { return true }

func (s links) Get(ctx context.Context, ref link.Ref, _ link.Reach) (link.Link, error) {
	found, err := s.db.byKey.Ask(ctx, ref)
	if err != nil && link.KindOf(err) == "" {
		return link.Link{}, unavailable(err)
	}
	return found, err
}

func (s links) FindLive(
	ctx context.Context, owner link.AccountID, domain link.Domain, url destination.URL, now time.Time,
) (link.Link, error) {
	var found storedLink
	err := s.db.read(ctx, "find_live", func(q queries) (err error) {
		found, err = scanLink(q.row(selectLinks+`FROM links l INDEXED BY links_by_destination
			WHERE reuse_hash = ? AND owner = ? AND domain = ? AND url = ?
			AND NOT takedown AND (expires_at IS NULL OR expires_at > ?) ORDER BY row DESC LIMIT 1`,
			reuseHash(owner, domain, url), owner[:], string(domain), string(url), now.UnixMilli()))
		return orNotFound(err, "link")
	})
	return found.Link, err
}

func (s links) CountActive(ctx context.Context, owner link.AccountID) (count int64, err error) {
	err = s.db.read(ctx, "count_active", func(q queries) error {
		return q.row(`SELECT coalesce(sum(active), 0) FROM active_counts WHERE owner = ?`, owner[:]).Scan(&count)
	})
	return count, err
}

func (s links) Scan(ctx context.Context, visit func(link.Link) error) error {
	for after := int64(0); ; {
		var step []storedLink
		err := s.db.survey(ctx, "scan", func(q queries) (err error) {
			step, err = collect(q, scanLink, selectLinks+`FROM links l WHERE row > ? ORDER BY row LIMIT ?`, after, scanStep)
			return err
		})
		if err != nil || len(step) == 0 {
			return err
		}
		for _, l := range step {
			if err := visit(l.Link); err != nil {
				return err
			}
			after = l.row
		}
	}
}
