package redis

import (
	"context"

	"github.com/redis/go-redis/v9"

	"ginnel/pkg/link"
)

// readers is how many round trips for Get can be under way. Calls that arrive meanwhile share the next one.
const readers = 2

// read is one Get that waits for its round trip.
type read struct {
	key   string
	entry string
	err   error
	done  chan struct{}
}

// Get implements link.Cache. An entry that can't be read is a miss.
func (c *Cache) Get(ctx context.Context, ref link.Ref) (link.Target, error) {
	if err := c.redis.admit(); err != nil {
		return link.Target{}, err
	}
	wanted := &read{key: c.key(ref), done: make(chan struct{})}
	// The queue is offered the read until it takes it.
	for queue := c.reads; ; {
		select {
		case queue <- wanted:
			queue = nil
		case <-wanted.done:
			return wanted.result(ref)
		case <-ctx.Done():
			return link.Target{}, unavailable(ctx.Err())
		case <-c.closed:
			return link.Target{}, unavailable(redis.ErrClosed)
		}
	}
}

func (r *read) result(ref link.Ref) (link.Target, error) {
	if r.err != nil {
		return link.Target{}, r.err
	}
	target, ok := decodeEntry(ref, r.entry)
	if !ok {
		return link.Target{}, link.ErrNotFound
	}
	return target, nil
}

func (c *Cache) serveReads(ctx context.Context) {
	batch := make([]*read, 0, maxPipeline)
	for {
		select {
		case first := <-c.reads:
			c.fetch(ctx, c.gather(append(batch, first)))
		case <-ctx.Done():
			return
		}
	}
}

func (c *Cache) gather(batch []*read) []*read {
	for len(batch) < maxPipeline {
		select {
		case next := <-c.reads:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

func (c *Cache) fetch(ctx context.Context, batch []*read) {
	err := c.redis.call(ctx, "get", c.redis.options.Timeout, func(ctx context.Context) error {
		pipeline := c.redis.client.Pipeline()
		for _, wanted := range batch {
			pipeline.Get(ctx, wanted.key)
		}
		replies, err := pipeline.Exec(ctx)
		if err != nil && !isRefusal(err) {
			return err
		}
		for i, reply := range replies {
			if batch[i].entry, err = reply.(*redis.StringCmd).Result(); err != nil && !isRefusal(err) {
				return err
			}
		}
		return nil
	})
	for _, wanted := range batch {
		wanted.err = err
		close(wanted.done)
	}
}
