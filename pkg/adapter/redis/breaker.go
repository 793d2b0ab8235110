package redis

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/sony/gobreaker/v2"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const (
	// The breaker opens on failuresInARow. It also opens on failuresInWindow among successes, as when one
	// shard of a Cluster is down.
	failuresInARow   = 3
	failuresInWindow = 20
	failureWindow    = 5 * time.Second
	// watchInterval is how often Redis is pinged, and so how soon its return is seen.
	watchInterval = 250 * time.Millisecond
)

func newBreaker() *gobreaker.TwoStepCircuitBreaker[struct{}] {
	return gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Interval: failureWindow,
		Timeout:  watchInterval / 2,
		ReadyToTrip: func(counts gobreaker.Counts) bool {
			return counts.ConsecutiveFailures >= failuresInARow || counts.TotalFailures >= failuresInWindow
		},
		IsExcluded: func(err error) bool { return errors.Is(err, context.Canceled) },
	})
}

// admit fails unless the breaker is closed. Only watch tries a server that has failed, so that no request
// waits to learn that it is still frozen.
func (r *Redis) admit() error {
	if r.breaker.State() != gobreaker.StateClosed {
		return unavailable(gobreaker.ErrOpenState)
	}
	return nil
}

// call runs one round trip under the breaker and a timeout. Errors are link.ErrUnavailable.
func (r *Redis) call(ctx context.Context, operation string, timeout time.Duration, run func(context.Context) error) error {
	if err := r.admit(); err != nil {
		return err
	}
	return unavailable(r.attempt(ctx, operation, timeout, run))
}

func (r *Redis) attempt(ctx context.Context, operation string, timeout time.Duration, run func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	report, err := r.breaker.Allow()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	err = run(ctx)
	failure := err
	if isRefusal(err) {
		failure = nil
	}
	report(failure)
	if !errors.Is(failure, context.Canceled) {
		r.probe.Observe(operation, start, failure)
	}
	return err
}

// isRefusal reports whether an error is a working server's answer about one key or one write.
func isRefusal(err error) bool {
	return err != nil && (errors.Is(err, redis.Nil) || redis.IsOOMError(err) || redis.HasErrorPrefix(err, "WRONGTYPE"))
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return link.Wrap(link.ErrUnavailable, "the shared cache is unavailable", err)
}

// watch opens the breaker of an idle process, closes it when Redis is back, and then repairs the cache.
func (r *Redis) watch(ctx context.Context) {
	for clock.Sleep(ctx, watchInterval) {
		_ = r.attempt(ctx, "ping", r.options.Timeout, r.ping) // The breaker and the probe take the result.
		r.cache.repair(ctx)
	}
}

func (r *Redis) ping(ctx context.Context) error {
	err := r.eachMaster(ctx, func(ctx context.Context, master *redis.Client) error { return master.Ping(ctx).Err() })
	if cluster, ok := r.client.(*redis.ClusterClient); ok && err != nil {
		// A replica may have taken over, and no other call gets through to find that out.
		cluster.ReloadState(ctx)
	}
	return err
}
