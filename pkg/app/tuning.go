package app

import (
	"os"
	"runtime"
	"runtime/debug"
)

// embeddedGCPercent trades a little CPU for memory. Most of the heap is the cache, which Go would let double.
const embeddedGCPercent = 50

// tuneRuntime suits Go's defaults to an embedded server, unless its own variables are set.
func tuneRuntime() {
	// With one thread, every visitor would wait out each sync of the disk. Even one core does better with two.
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == 1 {
		runtime.GOMAXPROCS(2)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(embeddedGCPercent)
	}
}
