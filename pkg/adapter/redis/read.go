package redis

import (
	"context"

	"github.com/redis/go-redis/v9"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/gather"
)

// readers is how many round trips for Get can be under way. Calls that arrive meanwhile share the next one.
const readers = 2

// read asks for a key's entry.
type read = gather.Call[string, string]

// Get implements link.Cache. An entry that can't be read is a miss.
func (c *Cache) Get(ctx context.Context, ref link.Ref) (link.Target, error) {
	if err := c.redis.admit(); err != nil {
		return link.Target{}, err
	}
	entry, err := c.reads.Ask(ctx, c.key(ref))
	if err != nil {
		return link.Target{}, unavailable(err)
	}
	target, ok := decodeEntry(ref, entry)
	if !ok {
		return link.Target{}, link.ErrNotFound
	}
	return target, nil
}

func (c *Cache) serveReads(ctx context.Context) {
	c.reads.Work(func(batch []*read) {
		err := c.redis.call(ctx, "get", c.redis.options.Timeout, func(ctx context.Context) error { return c.fetch(ctx, batch) })
		for _, wanted := range batch {
			wanted.Err = err
		}
	})
}

// fetch asks in one command, which costs both ends less than a pipeline does.
func (c *Cache) fetch(ctx context.Context, batch []*read) error {
	if c.redis.options.Mode == Cluster {
		return c.fetchEach(ctx, batch)
	}
	keys := make([]string, len(batch))
	for i, wanted := range batch {
		keys[i] = wanted.Question
	}
	entries, err := c.redis.client.MGet(ctx, keys...).Result()
	if err != nil && !isRefusal(err) {
		return err
	}
	for i, entry := range entries {
		batch[i].Answer, _ = entry.(string) // It is nil for a miss.
	}
	return nil
}

// fetchEach is for a Cluster, where one command can't name keys of different slots.
func (c *Cache) fetchEach(ctx context.Context, batch []*read) error {
	pipeline := c.redis.client.Pipeline()
	for _, wanted := range batch {
		pipeline.Get(ctx, wanted.Question)
	}
	replies, err := pipeline.Exec(ctx)
	if err != nil && !isRefusal(err) {
		return err
	}
	for i, reply := range replies {
		if batch[i].Answer, err = reply.(*redis.StringCmd).Result(); err != nil && !isRefusal(err) {
			return err
		}
	}
	return nil
}
