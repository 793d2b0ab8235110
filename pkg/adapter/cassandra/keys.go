package cassandra

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/gocql/gocql"

	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
)

const (
	// batchLanes is how many partitions list a region's batches.
	batchLanes = 8
	// batchCandidates is how many batches a taker learns of at once, in case others get some first.
	batchCandidates = 8
	// maxTakeRounds bounds the tries of a taker that keeps losing to others.
	maxTakeRounds = 32
)

// Keys is this region's share of the pool.
type Keys struct{ db *DB }

var (
	_ keypool.StoredKeys  = Keys{}
	_ keypool.SourceStops = Keys{}
)

// Keys returns the lower tier of this region's pool, and its collision stops.
func (db *DB) Keys() Keys { return Keys{db} }

func errPoolBusy() error {
	return link.Errorf(link.ErrUnavailable, "the key pool is being emptied by many takers at once")
}

// AddBatch stores the keys, and then lists the batch.
func (k Keys) AddBatch(ctx context.Context, keys []link.Key) error {
	if len(keys) == 0 || len(keys) > keypool.MaxBatch {
		return fmt.Errorf("a batch must have 1 to %d keys, and has %d", keypool.MaxBatch, len(keys))
	}
	local, batch := k.db.local, gocql.MustRandomUUID()
	// It is conditional only because the delete is, and the two kinds of write must not meet.
	insert := cql(`INSERT INTO available_keys (region, batch_id, short_keys) VALUES (?, ?, ?) IF NOT EXISTS`, local.region, batch, keys)
	if _, err := local.writeIf(ctx, "add_batch", insert); err != nil {
		return harmless(err)
	}
	return local.write(ctx, "add_batch",
		cql(`INSERT INTO key_batches (region, lane, batch_id, size) VALUES (?, ?, ?, ?)`, local.region, rand.N(batchLanes), batch, len(keys)))
}

// TakeBatch takes a batch at random, so that takers seldom meet and tombstones don't pile up at one end.
func (k Keys) TakeBatch(ctx context.Context) ([]link.Key, error) {
	for _, lane := range rand.Perm(batchLanes) {
		if keys, err := k.takeFromLane(ctx, lane); err != nil || len(keys) > 0 {
			return keys, err
		}
	}
	return nil, nil
}

func (k Keys) takeFromLane(ctx context.Context, lane int) ([]link.Key, error) {
	local := k.db.local
	candidates := func(comparison string, start gocql.UUID) ([]gocql.UUID, error) {
		query := cql(`SELECT batch_id FROM key_batches WHERE region = ? AND lane = ? AND batch_id `+comparison+` ? LIMIT ?`,
			local.region, lane, start, batchCandidates)
		return selectAll(ctx, local, "take_batch", query, oneColumn[gocql.UUID])
	}
	for range maxTakeRounds {
		start := gocql.MustRandomUUID()
		batches, err := candidates(">=", start)
		if err == nil && len(batches) == 0 {
			batches, err = candidates("<", start)
		}
		if err != nil || len(batches) == 0 {
			return nil, err
		}
		for _, batch := range batches {
			if keys, err := k.take(ctx, lane, batch); err != nil || len(keys) > 0 {
				return keys, err
			}
		}
	}
	return nil, errPoolBusy()
}

// take returns no keys unless the delete was surely its own. A batch in doubt is lost, which costs nothing.
func (k Keys) take(ctx context.Context, lane int, batch gocql.UUID) ([]link.Key, error) {
	local := k.db.local
	query := cql(`SELECT short_keys FROM available_keys WHERE region = ? AND batch_id = ?`, local.region, batch)
	keys, _, err := selectOne(ctx, local, "take_batch", query, oneColumn[[]link.Key])
	if err != nil {
		return nil, err
	}
	result, err := k.deleteBatch(ctx, batch)
	if err != nil {
		return nil, err
	}
	err = local.write(ctx, "take_batch", cql(`DELETE FROM key_batches WHERE region = ? AND lane = ? AND batch_id = ?`, local.region, lane, batch))
	if result != applied {
		return nil, harmless(err)
	}
	return keys, nil // If it is still listed, the next taker finds it gone.
}

func (k Keys) deleteBatch(ctx context.Context, batch gocql.UUID) (verdict, error) {
	local := k.db.local
	result, err := local.writeIf(ctx, "take_batch", cql(`DELETE FROM available_keys WHERE region = ? AND batch_id = ? IF EXISTS`, local.region, batch))
	return result, harmless(err)
}

// Depth reads the list of batches, and none of their keys.
func (k Keys) Depth(ctx context.Context) (int64, error) {
	var depth atomic.Int64
	err := inParallel(batchLanes, func(lane int) error {
		query := cql(`SELECT SUM(CAST(size AS bigint)) FROM key_batches WHERE region = ? AND lane = ?`, k.db.local.region, lane)
		query.pageSize = 10 * defaultPageSize // It sizes only the server's own reads.
		keys, _, err := selectOne(ctx, k.db.local, "depth", query, oneColumn[int64])
		depth.Add(keys)
		return err
	})
	return depth.Load(), err
}

// Unused keeps the keys' order. A row that holds only a takedown counts as a use.
func (k Keys) Unused(ctx context.Context, keys []link.Key) ([]link.Key, error) {
	unused := make([]link.Key, len(keys))
	err := inParallel(len(keys), func(i int) error {
		query := cql(`SELECT version FROM short_urls WHERE domain = ? AND short_key = ?`, link.DefaultDomain, keys[i])
		_, used, err := selectOne(ctx, k.db.local, "unused", query, oneColumn[link.Version])
		if !used {
			unused[i] = keys[i]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(unused, func(key link.Key) bool { return key == "" }), nil
}

// Discard drops this region's batches and reclaimed keys. Other regions keep theirs.
func (k Keys) Discard(ctx context.Context) error {
	local := k.db.local
	for lane := range batchLanes {
		query := cql(`SELECT batch_id FROM key_batches WHERE region = ? AND lane = ?`, local.region, lane)
		batches, err := selectAll(ctx, local, "discard", query, oneColumn[gocql.UUID])
		if err != nil {
			return err
		}
		err = inParallel(len(batches), func(i int) error {
			_, err := k.deleteBatch(ctx, batches[i])
			return err
		})
		if err != nil {
			return err
		}
		if err := local.write(ctx, "discard", cql(`DELETE FROM key_batches WHERE region = ? AND lane = ?`, local.region, lane)); err != nil {
			return err
		}
	}
	return k.discardRecycled(ctx)
}

func (k Keys) stopsTopic() string { return "stops " + string(k.db.local.region) }

// Stopped returns the sources that are stopped in this region.
func (k Keys) Stopped(ctx context.Context) ([]keypool.Source, error) {
	return selectAll(ctx, k.db.local, "stops", cql(`SELECT name FROM cluster_state WHERE topic = ?`, k.stopsTopic()), oneColumn[keypool.Source])
}

// SetStopped stops a source in this region, or lets it go on.
func (k Keys) SetStopped(ctx context.Context, source keypool.Source, stopped bool) error {
	text := `DELETE FROM cluster_state WHERE topic = ? AND name = ?`
	if stopped {
		text = `INSERT INTO cluster_state (topic, name) VALUES (?, ?)`
	}
	return k.db.local.write(ctx, "stops", cql(text, k.stopsTopic(), source))
}
