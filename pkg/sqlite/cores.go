package sqlite

import "runtime"

// usableCores is how many goroutines can truly run at once. Go may have more threads than cores, or fewer.
func usableCores() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }
