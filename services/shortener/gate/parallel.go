package gate

import "golang.org/x/sync/errgroup"

// maxParallel bounds the calls to the store that one batch or bulk change makes at once.
const maxParallel = 16

// InParallel calls do for each item, and waits for them all.
func InParallel[T any](items []T, do func(int, T)) {
	if len(items) <= 1 {
		for i, item := range items {
			do(i, item)
		}
		return
	}
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, item := range items {
		group.Go(func() error {
			do(i, item)
			return nil
		})
	}
	_ = group.Wait()
}
