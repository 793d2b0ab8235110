package sqlite

import (
	"context"

	"ginnel/pkg/domain/link"
)

const setSpent = `UPDATE links SET spent = ? WHERE row = ?`

func (s links) Spend(ctx context.Context, ref link.Ref, id link.ID, wanted int64) (result link.Spending, err error) {
	run := s.db.write
	if wanted == 0 {
		run = s.db.read
	}
	err = run(ctx, "spend", func(q queries) error {
		stored, err := loadLink(q, ref)
		if err != nil {
			return orNotFound(err, "link")
		}
		var spent int64
		if result, spent = stored.Spend(id, wanted); spent != stored.SpentClicks {
			_, err = q.exec(setSpent, spent, stored.row)
		}
		return err
	})
	if err != nil {
		return link.Spending{}, err
	}
	return result, nil
}
