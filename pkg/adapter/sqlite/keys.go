package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
)

// Keys is the link.StoredKeys and the link.SourceStops.
type Keys struct{ db *DB }

// AddBatch stores 1 to link.MaxKeyBatch keys as one row.
func (s Keys) AddBatch(ctx context.Context, keys []link.Key) error {
	if len(keys) == 0 || len(keys) > keypool.MaxBatch {
		return fmt.Errorf("a batch has 1 to %d keys, not %d", keypool.MaxBatch, len(keys))
	}
	text := listText(keys)
	return s.db.write(ctx, "add_batch", func(q queries) error {
		_, err := q.exec(`INSERT INTO key_batches (size, keys) VALUES (?, ?)`, len(keys), text)
		return err
	})
}

// TakeBatch removes and returns the oldest batch, or no keys if there is none.
func (s Keys) TakeBatch(ctx context.Context) ([]link.Key, error) {
	var keys []link.Key
	err := s.db.write(ctx, "take_batch", func(q queries) error {
		return q.row(`DELETE FROM key_batches WHERE batch = (SELECT min(batch) FROM key_batches) RETURNING keys`).
			Scan(listColumn[link.Key]{&keys})
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return keys, nil
}

// Depth counts the keys in batches.
func (s Keys) Depth(ctx context.Context) (depth int64, err error) {
	err = s.db.survey(ctx, "pool_depth", func(q queries) error {
		return q.row(`SELECT coalesce(sum(size), 0) FROM key_batches`).Scan(&depth)
	})
	return depth, err
}

// Unused returns those of the keys that have no row on the default domain.
func (s Keys) Unused(ctx context.Context, keys []link.Key) (unused []link.Key, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	err = s.db.survey(ctx, "unused", func(q queries) error {
		unused, err = collect(q, scanValue[link.Key], `SELECT asked.value FROM json_each(?) asked
			WHERE NOT EXISTS (SELECT 1 FROM links l WHERE l.key = asked.value AND l.domain = ?)`,
			listText(keys), string(link.DefaultDomain))
		return err
	})
	return unused, err
}

// Recycle sets a reclaimed key aside for the next batches.
func (s Keys) Recycle(ctx context.Context, key link.Key) error {
	return s.db.write(ctx, "recycle", func(q queries) error {
		_, err := q.exec(`INSERT OR IGNORE INTO recycled_keys VALUES (?)`, string(key))
		return err
	})
}

// TakeRecycled removes and returns up to limit reclaimed keys.
func (s Keys) TakeRecycled(ctx context.Context, limit int) ([]link.Key, error) {
	var keys []link.Key
	err := s.db.write(ctx, "take_recycled", func(q queries) (err error) {
		keys, err = collect(q, scanValue[link.Key],
			`DELETE FROM recycled_keys WHERE key IN (SELECT key FROM recycled_keys LIMIT ?) RETURNING key`, max(limit, 0))
		return err
	})
	if err != nil {
		return nil, err
	}
	return keys, nil
}

// Discard drops the batches and the reclaimed keys.
func (s Keys) Discard(ctx context.Context) error { return s.db.write(ctx, "discard_pool", discardPool) }

func discardPool(q queries) error {
	if _, err := q.exec(`DELETE FROM key_batches`); err != nil {
		return err
	}
	_, err := q.exec(`DELETE FROM recycled_keys`)
	return err
}

// Stopped returns the sources that were stopped for collisions, in order of name.
func (s Keys) Stopped(ctx context.Context) (sources []keypool.Source, err error) {
	err = s.db.read(ctx, "stopped", func(q queries) error {
		sources, err = collect(q, scanValue[keypool.Source], `SELECT source FROM stopped_sources ORDER BY source`)
		return err
	})
	return sources, err
}

// SetStopped stops a source of keys, or lets it go on.
func (s Keys) SetStopped(ctx context.Context, source keypool.Source, stopped bool) error {
	statement := `DELETE FROM stopped_sources WHERE source = ?`
	if stopped {
		statement = `INSERT OR IGNORE INTO stopped_sources VALUES (?)`
	}
	return s.db.write(ctx, "set_stopped", func(q queries) error {
		_, err := q.exec(statement, string(source))
		return err
	})
}
