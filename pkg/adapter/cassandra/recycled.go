package cassandra

import (
	"bytes"
	"context"
	"iter"
	"math"
	"time"

	"github.com/google/uuid"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
)

const (
	// reclaimedBucket bounds a partition of the log of reclaimed keys.
	reclaimedBucket = time.Minute
	// reclaimedLifetime bounds the log, which grows while keys are reclaimed faster than batches take them in.
	// A key that drops out can still be claimed by name.
	reclaimedLifetime = 90 * link.Day
)

// reclaimedEntry is a row of the log. Its ID starts with the real time at which it was written.
type reclaimedEntry struct {
	id  link.ID
	key link.Key
}

func reclaimedSeries(region topology.Region) series { return seriesOf("reclaimed", string(region)) }

func entryBucket(id link.ID) int64 {
	return timeBucket(time.Unix(uuid.UUID(id).Time().UnixTime()), reclaimedBucket)
}

// Recycle appends to the log of the key's home, by a write in this region. An entry that lands behind the
// cursor is lost, which costs nothing.
func (k Keys) Recycle(ctx context.Context, key link.Key) error {
	home, id := k.db.recordedSlots().Home(key), link.NewID()
	bucket := entryBucket(id)
	return k.db.directory.file(ctx, "recycle", filing{place{reclaimedSeries(home), part{bucket: bucket}},
		cql(`INSERT INTO reclaimed_keys (region, bucket, entry, short_key) VALUES (?, ?, ?, ?) USING TTL ?`,
			home, bucket, id, key, int(reclaimedLifetime.Seconds()))})
}

// TakeRecycled gives the next entries to the caller that moves the cursor past them.
func (k Keys) TakeRecycled(ctx context.Context, limit int) ([]link.Key, error) {
	for range maxTakeRounds {
		cursor, err := k.recycledCursor(ctx)
		if err != nil {
			return nil, err
		}
		keys, last, err := k.recycledAfter(ctx, cursor, limit)
		if err != nil || len(keys) == 0 {
			return nil, err
		}
		moved, err := k.moveRecycledCursor(ctx, cursor, last)
		if err != nil {
			return nil, err
		}
		if moved {
			return keys, nil
		}
	}
	return nil, errPoolBusy()
}

// recycledAfter returns up to limit different keys, since a worker that is retried recycles a key twice.
func (k Keys) recycledAfter(ctx context.Context, cursor link.ID, limit int) (keys []link.Key, last link.ID, err error) {
	local, seen := k.db.local, map[link.Key]bool{}
	// Starting after the entries that have expired avoids reading their tombstones.
	first := timeBucket(time.Now().Add(-reclaimedLifetime), reclaimedBucket) + 1
	if !cursor.IsZero() {
		first = max(first, entryBucket(cursor))
	}
	parts := k.db.directory.walk(ctx, reclaimedSeries(local.region), first, math.MaxInt64, oldestFirst)
	for entry, err := range within(parts, func(p part) iter.Seq2[reclaimedEntry, error] {
		query := cql(`SELECT entry, short_key FROM reclaimed_keys WHERE region = ? AND bucket = ? AND entry > ?`, local.region, p.bucket, cursor)
		return selectEach(ctx, local, "take_recycled", query, func(e *reclaimedEntry) []any { return []any{bytesColumn(e.id[:]), &e.key} })
	}) {
		if err != nil || (len(keys) >= limit && !seen[entry.key]) {
			return keys, last, err
		}
		if last = entry.id; !seen[entry.key] {
			seen[entry.key], keys = true, append(keys, entry.key)
		}
	}
	return keys, last, nil
}

// recycledCursor returns the last entry taken, or zero.
func (k Keys) recycledCursor(ctx context.Context) (link.ID, error) {
	query := cql(`SELECT entry FROM reclaimed_cursors WHERE region = ?`, k.db.local.region)
	cursor, _, err := selectOne(ctx, k.db.local, "take_recycled", query, func(id *link.ID) []any { return []any{bytesColumn(id[:])} })
	return cursor, err
}

func (k Keys) moveRecycledCursor(ctx context.Context, from, to link.ID) (moved bool, err error) {
	result, err := k.db.local.writeIf(ctx, "take_recycled",
		cql(`UPDATE reclaimed_cursors SET entry = ? WHERE region = ? IF entry = ?`, to, k.db.local.region, nullIfZero(from)))
	return result == applied, harmless(err)
}

func (k Keys) discardRecycled(ctx context.Context) error {
	end := link.NewID()
	for range maxTakeRounds {
		cursor, err := k.recycledCursor(ctx)
		if err != nil || bytes.Compare(cursor[:], end[:]) >= 0 {
			return err
		}
		if moved, err := k.moveRecycledCursor(ctx, cursor, end); err != nil || moved {
			return err
		}
	}
	return errPoolBusy()
}
