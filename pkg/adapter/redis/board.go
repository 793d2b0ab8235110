package redis

import (
	"context"
	_ "embed"
	"time"

	"github.com/redis/go-redis/v9"
)

//go:embed board.lua
var boardSource string

// Board holds the latest note of each of a region's processes. A note that isn't renewed disappears, so the
// board is no bigger than the number of processes that run.
type Board struct {
	redis    *Redis
	script   *redis.Script
	lifetime time.Duration
}

// Board returns the board in the cache's Redis, on which a note lasts for the given time.
func (c *Cache) Board(lifetime time.Duration) *Board {
	return &Board{redis: c.redis, script: redis.NewScript(boardSource), lifetime: lifetime}
}

// Pin replaces a process's note.
func (b *Board) Pin(ctx context.Context, process, note string) error {
	_, err := b.run(ctx, "board_pin", b.lifetime.Milliseconds(), process, note)
	return err
}

// Notes returns those that haven't lapsed, in no order.
func (b *Board) Notes(ctx context.Context) ([]string, error) {
	return b.run(ctx, "board_read", b.lifetime.Milliseconds())
}

func (b *Board) run(ctx context.Context, operation string, args ...any) (notes []string, err error) {
	err = b.redis.call(ctx, operation, patience*b.redis.options.Timeout, func(ctx context.Context) (err error) {
		notes, err = b.script.Run(ctx, b.redis.client, []string{b.redis.key("board")}, args...).StringSlice()
		return err
	})
	return notes, err
}
