package redis

import (
	"context"
	"slices"

	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
)

// HotKeys returns the region's set of keys. It has no lifetime, so a volatile eviction policy spares it.
func (r *Redis) HotKeys() keypool.HotKeys { return hotKeys{redis: r, set: r.key("pool")} }

type hotKeys struct {
	redis *Redis
	set   string
}

func (h hotKeys) Add(ctx context.Context, keys []link.Key) error {
	for group := range slices.Chunk(keys, keypool.MaxBatch) {
		members := make([]string, len(group))
		for i, key := range group {
			members[i] = string(key)
		}
		err := h.redis.call(ctx, "pool_add", patience*h.redis.options.Timeout, func(ctx context.Context) error {
			return h.redis.client.SAdd(ctx, h.set, members).Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (h hotKeys) Pop(ctx context.Context, limit int) (keys []link.Key, err error) {
	if limit <= 0 {
		return nil, nil
	}
	err = h.redis.call(ctx, "pool_pop", h.redis.options.Timeout, func(ctx context.Context) error {
		members, err := h.redis.client.SPopN(ctx, h.set, int64(limit)).Result()
		for _, member := range members {
			keys = append(keys, link.Key(member))
		}
		return err
	})
	return keys, err
}

func (h hotKeys) Depth(ctx context.Context) (depth int64, err error) {
	err = h.redis.call(ctx, "pool_depth", h.redis.options.Timeout, func(ctx context.Context) (err error) {
		depth, err = h.redis.client.SCard(ctx, h.set).Result()
		return err
	})
	return depth, err
}

func (h hotKeys) Discard(ctx context.Context) error {
	return h.redis.call(ctx, "pool_discard", patience*h.redis.options.Timeout, func(ctx context.Context) error {
		return h.redis.client.Unlink(ctx, h.set).Err()
	})
}
