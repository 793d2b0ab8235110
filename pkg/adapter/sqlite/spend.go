package sqlite

import (
	"context"

	"ginnel/pkg/domain/link"
)

const setSpent = `UPDATE links SET spent = ? WHERE row = ?`

func (s links) Spend(ctx context.Context, ref link.Ref, id link.ID, wanted int64) (link.Spending, error) {
	run := s.db.write
	if wanted == 0 {
		run = s.db.read
	}
	return resultOf(ctx, run, "spend", func(q queries) (link.Spending, error) {
		stored, err := loadLink(q, ref)
		if err != nil {
			return link.Spending{}, orNotFound(err, "link")
		}
		result, spent := stored.Spend(id, wanted)
		if spent != stored.SpentClicks {
			err = q.exec(setSpent, spent, stored.row)
		}
		return result, err
	})
}
