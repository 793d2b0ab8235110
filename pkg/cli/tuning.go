package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"ginnel/pkg/platform/clock"
)

const (
	// garbageBudget is about how much garbage may gather between collections, each of which slows visitors.
	garbageBudget = 112 << 20
	// A large heap is mostly cache, which Go would let double. A small one shouldn't take the whole budget.
	minGCPercent, maxGCPercent = 50, 200
	// gcPercentStep keeps changes rare, since each briefly stops the program.
	gcPercentStep  = 25
	tuningInterval = time.Second
)

// tuneRuntime suits Go's defaults to an embedded server until the context ends, unless Go's own variables are set.
func tuneRuntime(ctx context.Context) {
	// With one thread, every visitor would wait out each sync of the disk. Even one core does better with two.
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == 1 {
		runtime.GOMAXPROCS(2)
	}
	if os.Getenv("GOGC") == "" {
		go paceCollections(ctx)
	}
}

func paceCollections(ctx context.Context) {
	live, current := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	for clock.Sleep(ctx, tuningInterval) {
		metrics.Read(live)
		if percent := gcPercent(live[0].Value.Uint64()); percent != current {
			current = percent
			debug.SetGCPercent(percent)
		}
	}
}

func gcPercent(liveBytes uint64) int {
	percent := min(max(100*garbageBudget/max(liveBytes, 1), minGCPercent), maxGCPercent)
	return int(percent - percent%gcPercentStep)
}
