package sqlite

import (
	"context"

	"ginnel/pkg/platform/clock"
)

// testimonies is the clock.Testimonies.
type testimonies struct{ db *DB }

// Testimonies returns the record of the time that the server has seen pass.
func (db *DB) Testimonies() clock.Testimonies { return testimonies{db} }

func (s testimonies) Load(ctx context.Context) (t clock.Testimony, err error) {
	err = s.db.read(ctx, "testimony", func(q queries) error {
		return q.each(func(row scanner) error { return row.Scan(timeColumn{&t.Reached}, &t.Lead, &t.Watched, &t.Known) },
			`SELECT reached, lead, watched, known FROM testimony`)
	})
	return t, err
}

// Save avoids db.write: a write that needs no new page would make a full disk look healthy.
func (s testimonies) Save(ctx context.Context, t clock.Testimony) error {
	return s.db.writer.do(ctx, func(q queries) error {
		return q.exec(`INSERT OR REPLACE INTO testimony VALUES (1, ?, ?, ?, ?)`,
			t.Reached.UnixMilli(), int64(t.Lead), int64(t.Watched), int64(t.Known))
	}).err
}
