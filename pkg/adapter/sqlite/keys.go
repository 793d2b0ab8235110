package sqlite

import (
	"context"
	"fmt"

	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
)

// Keys is the keypool.StoredKeys and the keypool.SourceStops.
type Keys struct{ db *DB }

// AddBatch stores 1 to keypool.MaxBatch keys as one row.
func (s Keys) AddBatch(ctx context.Context, keys []link.Key) error {
	if len(keys) == 0 || len(keys) > keypool.MaxBatch {
		return fmt.Errorf("a batch has 1 to %d keys, not %d", keypool.MaxBatch, len(keys))
	}
	return s.db.exec(ctx, "add_batch", `INSERT INTO key_batches (size, keys) VALUES (?, ?)`, len(keys), listText(keys))
}

// TakeBatch removes and returns the oldest batch, or no keys if there is none.
func (s Keys) TakeBatch(ctx context.Context) ([]link.Key, error) {
	return resultOf(ctx, s.db.write, "take_batch", func(q queries) (keys []link.Key, _ error) {
		err := q.row(`DELETE FROM key_batches WHERE batch = (SELECT min(batch) FROM key_batches) RETURNING keys`).
			Scan(listColumn[link.Key]{&keys})
		return keys, orNothing(err)
	})
}

// Depth counts the keys in batches.
func (s Keys) Depth(ctx context.Context) (int64, error) {
	return selectOne(ctx, s.db.survey, "pool_depth", scanValue[int64], `SELECT coalesce(sum(size), 0) FROM key_batches`)
}

// Unused returns those of the keys that have no row on the default domain.
func (s Keys) Unused(ctx context.Context, keys []link.Key) ([]link.Key, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return selectAll(ctx, s.db.survey, "unused", scanValue[link.Key], `SELECT asked.value FROM json_each(?) asked
		WHERE NOT EXISTS (SELECT 1 FROM links l WHERE l.key = asked.value AND l.domain = ?)`,
		listText(keys), string(link.DefaultDomain))
}

// Recycle sets a reclaimed key aside for the next batches.
func (s Keys) Recycle(ctx context.Context, key link.Key) error {
	return s.db.exec(ctx, "recycle", `INSERT OR IGNORE INTO recycled_keys VALUES (?)`, string(key))
}

// TakeRecycled removes and returns up to limit reclaimed keys.
func (s Keys) TakeRecycled(ctx context.Context, limit int) ([]link.Key, error) {
	return selectAll(ctx, s.db.write, "take_recycled", scanValue[link.Key],
		`DELETE FROM recycled_keys WHERE key IN (SELECT key FROM recycled_keys LIMIT ?) RETURNING key`, max(limit, 0))
}

// Discard drops the batches and the reclaimed keys.
func (s Keys) Discard(ctx context.Context) error { return s.db.write(ctx, "discard_pool", discardPool) }

func discardPool(q queries) error {
	if err := q.exec(`DELETE FROM key_batches`); err != nil {
		return err
	}
	return q.exec(`DELETE FROM recycled_keys`)
}

// Stopped returns the sources that were stopped for collisions, in order of name.
func (s Keys) Stopped(ctx context.Context) ([]keypool.Source, error) {
	return selectAll(ctx, s.db.read, "stopped", scanValue[keypool.Source],
		`SELECT source FROM stopped_sources ORDER BY source`)
}

// SetStopped stops a source of keys, or lets it go on.
func (s Keys) SetStopped(ctx context.Context, source keypool.Source, stopped bool) error {
	statement := `DELETE FROM stopped_sources WHERE source = ?`
	if stopped {
		statement = `INSERT OR IGNORE INTO stopped_sources VALUES (?)`
	}
	return s.db.exec(ctx, "set_stopped", statement, string(source))
}
