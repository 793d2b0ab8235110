package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"ginnel/pkg/click"
	"ginnel/pkg/link"
	"ginnel/pkg/stats"
)

// talliesPerDelete bounds one step of an erasure or a sweep, so that other writes wait for milliseconds only.
const talliesPerDelete = 500

// Stats returns the store of click statistics.
func (db *DB) Stats() stats.Store { return tallies{db} }

type tallies struct{ db *DB }

func (s tallies) Totals(ctx context.Context, ids []link.ID) ([]int64, error) {
	return stats.Totals(ctx, s, ids)
}

// surveyMany is for many brief statements. The driver starts a goroutine for each one that can be cancelled,
// which costs more than the statement, so the context is checked between them.
func (s tallies) surveyMany(ctx context.Context, operation string, count int, step func(q queries, i int) error) error {
	return s.db.survey(ctx, operation, func(q queries) error {
		q.ctx = context.WithoutCancel(ctx)
		for i := range count {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := step(q, i); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s tallies) Read(ctx context.Context, spans []stats.Span) ([]stats.Row, error) {
	var rows []stats.Row
	err := s.surveyMany(ctx, "read_stats", len(spans), func(q queries, i int) error {
		span := spans[i]
		return q.each(func(found scanner) (err error) {
			row := stats.Row{Key: stats.Key{Subject: span.Subject, Kind: span.Kind}}
			var tally []byte
			err = found.Scan(&row.Start, &row.Stream.Region, &row.Stream.Epoch, &row.Stream.Partition, &row.Through, &tally)
			if err == nil {
				row.Tally, err = stats.DecodeTally(tally)
				rows = append(rows, row)
			}
			return err
		}, `SELECT start, region, epoch, partition, t.through, tally FROM click_tallies t JOIN click_streams USING (stream)
			WHERE subject = ? AND kind = ? AND start >= ? AND start < ?`, span.Subject[:], span.Kind, span.From, span.To)
	})
	return rows, err
}

// streamNumber returns 0, which no row has, for a stream that isn't known.
func streamNumber(q queries, stream click.StreamID) (int64, error) {
	return scanValue[int64](q.row(
		`SELECT coalesce(max(stream), 0) FROM click_streams WHERE region = ? AND epoch = ? AND partition = ?`,
		stream.Region, stream.Epoch, stream.Partition))
}

func addStream(q queries, stream click.StreamID) (int64, error) {
	if _, err := q.exec(`INSERT OR IGNORE INTO click_streams (region, epoch, partition) VALUES (?, ?, ?)`,
		stream.Region, stream.Epoch, stream.Partition); err != nil {
		return 0, err
	}
	return streamNumber(q, stream)
}

func (s tallies) Load(ctx context.Context, stream click.StreamID, keys []stats.Key) ([]stats.Row, error) {
	rows := make([]stats.Row, len(keys))
	var number int64
	err := s.surveyMany(ctx, "load_stats", len(keys), func(q queries, i int) (err error) {
		if i == 0 {
			if number, err = streamNumber(q, stream); err != nil {
				return err
			}
		}
		row := &rows[i]
		*row = stats.Row{Key: keys[i], Stream: stream, Through: stats.NoOffset}
		var tally []byte
		err = q.row(`SELECT through, tally FROM click_tallies WHERE subject = ? AND kind = ? AND start = ? AND stream = ?`,
			row.Subject[:], int64(row.Kind), int64(row.Start), number).Scan(&row.Through, &tally)
		if err == nil {
			row.Tally, err = stats.DecodeTally(tally)
		} else if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return rows, err
}

func (s tallies) Put(ctx context.Context, writes []stats.Write) error {
	if len(writes) == 0 {
		return nil
	}
	encoded := make([][]byte, len(writes))
	for i := range writes {
		encoded[i] = writes[i].Tally.Encode()
	}
	return s.db.write(ctx, "put_stats", func(q queries) (err error) {
		var number int64
		for i := range writes {
			w := &writes[i]
			if i == 0 || w.Stream != writes[i-1].Stream {
				if number, err = addStream(q, w.Stream); err != nil {
					return err
				}
			}
			if _, err := q.exec(`INSERT INTO click_tallies (subject, kind, start, stream, through, tally)
				SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (SELECT 1 FROM click_erasures WHERE link = ?1)
				ON CONFLICT DO UPDATE SET through = ?5, tally = ?6 WHERE through < ?5`,
				w.Subject[:], int64(w.Kind), int64(w.Start), number, int64(w.Through), encoded[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s tallies) Checkpoint(ctx context.Context, stream click.StreamID) (stats.Checkpoint, error) {
	checkpoint := stats.Checkpoint{Through: stats.NoOffset}
	err := s.db.read(ctx, "checkpoint", func(q queries) error {
		return q.each(func(found scanner) (err error) {
			var sources []byte
			if err = found.Scan(&checkpoint.Through, &sources); err == nil {
				checkpoint.Sources, err = stats.DecodeSources(sources)
			}
			return err
		}, `SELECT through, sources FROM click_streams WHERE region = ? AND epoch = ? AND partition = ? AND through NOT NULL`,
			stream.Region, stream.Epoch, stream.Partition)
	})
	return checkpoint, err
}

func (s tallies) PutCheckpoint(ctx context.Context, stream click.StreamID, checkpoint stats.Checkpoint) error {
	return s.db.write(ctx, "put_checkpoint", func(q queries) error {
		_, err := q.exec(`INSERT INTO click_streams (region, epoch, partition, through, sources) VALUES (?1, ?2, ?3, ?4, ?5)
			ON CONFLICT DO UPDATE SET through = ?4, sources = ?5 WHERE through IS NULL OR through < ?4`,
			stream.Region, stream.Epoch, stream.Partition, checkpoint.Through, checkpoint.Sources.Encode())
		return err
	})
}

func (s tallies) Erase(ctx context.Context, id link.ID) error {
	for deleted := int64(talliesPerDelete); deleted == talliesPerDelete; {
		if err := s.db.write(ctx, "erase_stats", func(q queries) (err error) {
			if _, err := q.exec(`INSERT OR IGNORE INTO click_erasures VALUES (?)`, id[:]); err != nil {
				return err
			}
			deleted, err = q.change(`DELETE FROM click_tallies WHERE row IN
				(SELECT row FROM click_tallies WHERE subject = ? LIMIT ?)`, id[:], talliesPerDelete)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s tallies) Sweep(ctx context.Context, before stats.Quarter) (more bool, err error) {
	var deleted int64
	err = s.db.write(ctx, "sweep_stats", func(q queries) (err error) {
		deleted, err = q.change(`DELETE FROM click_tallies WHERE row IN
			(SELECT row FROM click_tallies WHERE kind > 0 AND start < ? LIMIT ?)`, before, talliesPerDelete)
		return err
	})
	return err == nil && deleted == talliesPerDelete, err
}
