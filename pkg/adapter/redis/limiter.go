package redis

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"time"

	"github.com/redis/go-redis/v9"

	"ginnel/pkg/domain/identity"
)

//go:embed take.lua
var takeSource string

// Limiter returns rate limits that the region's processes share. While Redis fails, fallback answers.
func (r *Redis) Limiter(fallback identity.Limiter) identity.Limiter {
	return limiter{redis: r, script: redis.NewScript(takeSource), fallback: fallback}
}

type limiter struct {
	redis    *Redis
	script   *redis.Script
	fallback identity.Limiter
}

func (l limiter) Take(ctx context.Context, bucket identity.Bucket, rate identity.Rate) time.Duration {
	wait, err := l.charge(ctx, bucket, rate, 1)
	if err != nil {
		return l.fallback.Take(ctx, bucket, rate)
	}
	return wait
}

func (l limiter) Refund(ctx context.Context, bucket identity.Bucket, rate identity.Rate) {
	if _, err := l.charge(ctx, bucket, rate, -1); err != nil {
		l.fallback.Refund(ctx, bucket, rate)
	}
}

func (l limiter) charge(ctx context.Context, bucket identity.Bucket, rate identity.Rate, tokens int) (time.Duration, error) {
	// The hash bounds the key's length, and keeps a client's address out of it.
	name := sha256.Sum256([]byte(bucket))
	key := l.redis.key("rate:" + hex.EncodeToString(name[:16]))
	var micros int64
	err := l.redis.call(ctx, "rate_limit", l.redis.options.Timeout, func(ctx context.Context) (err error) {
		micros, err = l.script.Run(ctx, l.redis.client, []string{key}, rate.PerSecond, rate.Burst, tokens).Int64()
		return err
	})
	return time.Duration(micros) * time.Microsecond, err
}
