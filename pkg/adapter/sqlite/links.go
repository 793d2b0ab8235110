package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"ginnel/pkg/domain/link"
)

const (
	// scanStep is how many links Scan holds at once. No snapshot stays open while they are visited.
	scanStep = 500
	// maxReuseCandidates bounds the live links to one URL that FindLive looks at.
	maxReuseCandidates = 2000
)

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

func (s links) FindLive(ctx context.Context, query link.LiveQuery) (found link.Link, err error) {
	enough := errors.New("found")
	err = s.db.read(ctx, "find_live", func(q queries) error {
		err := q.each(func(row scanner) error {
			stored, err := scanLink(row)
			if found = stored.Link; err == nil && query.Matches(found) {
				return enough
			}
			return err
		}, selectLinks+`FROM links l INDEXED BY links_by_destination WHERE reuse_hash = ?
			AND NOT takedown AND (expires_at IS NULL OR expires_at > ?) ORDER BY row DESC LIMIT ?`,
			reuseHash(query.Owner, query.Domain, query.URL), query.Now.UnixMilli(), maxReuseCandidates)
		if errors.Is(err, enough) {
			return nil
		}
		return orNotFound(cmp.Or(err, sql.ErrNoRows), "link")
	})
	return found, err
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
