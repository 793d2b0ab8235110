// Package keypool is the pool of generated keys: its two tiers, and how a create draws from it.
package keypool

import (
	"context"

	"ginnel/pkg/domain/link"
)

// Source is where a create got its key.
type Source string

// The sources of keys. The first two can be stopped for collisions.
const (
	SourcePool     Source = "pool"
	SourceFallback Source = "fallback"
	SourceAlias    Source = "alias"
)

// MaxBatch is the most keys in one stored batch.
const MaxBatch = 1000

// StoredKeys is the lower tier of a region's pool. Losing keys from it costs nothing.
type StoredKeys interface {
	// AddBatch stores 1 to MaxKeyBatch generated keys as one row.
	AddBatch(ctx context.Context, keys []link.Key) error
	// TakeBatch removes a batch and gives it to exactly one caller. It returns no keys when there is none.
	TakeBatch(ctx context.Context) ([]link.Key, error)
	// Depth counts the stored keys. It is cheap enough to call every few seconds.
	Depth(ctx context.Context) (int64, error)
	// Unused returns those of the keys that have no row on the default domain, in this region's copy.
	Unused(ctx context.Context, keys []link.Key) ([]link.Key, error)

	// Recycle sets a reclaimed key aside for its home region's next batches.
	Recycle(ctx context.Context, key link.Key) error
	// TakeRecycled removes up to limit of this region's reclaimed keys and gives them to exactly one caller.
	TakeRecycled(ctx context.Context, limit int) ([]link.Key, error)

	// Discard drops the region's batches and reclaimed keys.
	Discard(ctx context.Context) error
}

// HotKeys is the upper tier of a region's pool: a set that keys are handed out from.
type HotKeys interface {
	Add(ctx context.Context, keys []link.Key) error
	// Pop removes and returns up to limit keys, in no predictable order.
	Pop(ctx context.Context, limit int) ([]link.Key, error)
	Depth(ctx context.Context) (int64, error)
	Discard(ctx context.Context) error
}

// SourceStops records, for a whole region, which sources of keys were stopped for too many collisions.
type SourceStops interface {
	// Stopped returns the sources in order of name.
	Stopped(ctx context.Context) ([]Source, error)
	SetStopped(ctx context.Context, source Source, stopped bool) error
}

// Leaser hands out keys from the pool: keygen in this process, or a client of one elsewhere.
type Leaser interface {
	// Lease returns 1 to limit keys, or an error.
	Lease(ctx context.Context, limit int) ([]link.Key, error)
}

// DrawnKey is a key for one attempt at a create.
type DrawnKey struct {
	Key    link.Key
	Source Source
}

// Supply gives a shortener keys that this region is home to.
type Supply interface {
	// Draw fails, with ErrUnavailable, only when no sound source is left.
	Draw(ctx context.Context) (DrawnKey, error)
	// Report tells the supply how a claim of a drawn key ended, so that it can count creates and collisions.
	Report(source Source, claimErr error)
}

// Status is what an operator sees of a region's pool.
type Status struct {
	Store, Hot TierStatus
	Stopped    []Source
}

// TierStatus is the depth of one tier beside its marks. Err says why the depth is unknown.
type TierStatus struct {
	Depth, LowMark, Target int64
	Err                    error
}

// Admin is what an operator can do to a region's pool.
type Admin interface {
	Status(ctx context.Context) (Status, error)
	// Resume clears every collision stop.
	Resume(ctx context.Context) error
}
