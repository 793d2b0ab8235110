package redis

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/gather"
)

// maxPipeline bounds the commands of one round trip, which keeps it far inside the timeout.
const maxPipeline = 128

//go:embed merge.lua
var mergeSource string

// Cache is a link.Cache. Every entry has a lifetime, so Redis may evict it.
type Cache struct {
	redis  *Redis
	prefix string
	script *redis.Script
	reads  *gather.Queue[string, string]
	missed missedWrites
}

func newCache(r *Redis, closed <-chan struct{}) *Cache {
	return &Cache{
		redis: r, prefix: r.key("link:"), script: redis.NewScript(mergeSource),
		reads:  gather.NewQueue[string, string](maxPipeline, closed),
		missed: missedWrites{lifetime: r.options.CacheLifetime},
	}
}

// key is unambiguous because a domain has no slash.
func (c *Cache) key(ref link.Ref) string {
	return c.prefix + string(ref.Domain) + "/" + string(ref.Key)
}

// Put implements link.Cache. What it fails to write it remembers, and corrects when Redis is back.
func (c *Cache) Put(ctx context.Context, targets ...link.Target) error {
	for start := 0; start < len(targets); start += maxPipeline {
		group := targets[start:min(start+maxPipeline, len(targets))]
		if err := c.merge(ctx, "put", group, c.redis.options.CacheLifetime); err != nil {
			c.missed.add(targets[start:], time.Now())
			return err
		}
	}
	return nil
}

// repair corrects the entries that failed writes left behind. It makes no entry and extends none, since what
// it remembers may have been overtaken.
func (c *Cache) repair(ctx context.Context) {
	for group := range slices.Chunk(c.missed.list(time.Now()), maxPipeline) {
		if c.merge(ctx, "mend", group, 0) != nil {
			return
		}
		c.missed.remove(group)
	}
}

func (c *Cache) merge(ctx context.Context, operation string, targets []link.Target, lifetime time.Duration) error {
	type evaluate func(context.Context, redis.Scripter, []string, ...any) *redis.Cmd
	send := func(ctx context.Context, eval evaluate) ([]redis.Cmder, error) {
		pipeline := c.redis.client.Pipeline()
		for _, target := range targets {
			eval(ctx, pipeline, []string{c.key(target.Ref)}, encodeEntry(target), lifetime.Milliseconds())
		}
		return pipeline.Exec(ctx)
	}
	return c.redis.call(ctx, operation, c.redis.options.Timeout, func(ctx context.Context) error {
		replies, err := send(ctx, c.script.EvalSha)
		if slices.ContainsFunc(replies, isScriptMissing) {
			replies, err = send(ctx, c.script.Eval)
		}
		if _, answered := errors.AsType[redis.Error](err); answered {
			c.deleteFailed(ctx, targets, replies)
		}
		return err
	})
}

func isScriptMissing(reply redis.Cmder) bool {
	return errors.Is(reply.Err(), redis.ErrNoScript) || redis.HasErrorPrefix(reply.Err(), "NOSCRIPT")
}

// deleteFailed drops the entries that a server refused to update. If that fails too, repair comes back to them.
func (c *Cache) deleteFailed(ctx context.Context, targets []link.Target, replies []redis.Cmder) {
	pipeline := c.redis.client.Pipeline()
	for i, reply := range replies {
		if reply.Err() != nil {
			pipeline.Del(ctx, c.key(targets[i].Ref))
		}
	}
	_, _ = pipeline.Exec(ctx)
}

// Discard drops every cache entry of this prefix and region, and nothing else. It ignores the breaker.
func (c *Cache) Discard(ctx context.Context) error {
	return unavailable(c.redis.eachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
		for cursor := uint64(0); ; {
			keys, next, err := master.Scan(ctx, cursor, c.prefix+"*", 8*maxPipeline).Result()
			if err != nil {
				return err
			}
			// One command can't name keys of different slots.
			pipeline := master.Pipeline()
			for _, key := range keys {
				pipeline.Unlink(ctx, key)
			}
			if _, err := pipeline.Exec(ctx); err != nil || next == 0 {
				return err
			}
			cursor = next
		}
	}))
}
