package analytics

import (
	"context"
	"iter"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

// maxStep bounds the links whose rows are in memory at once.
const maxStep = 160

// paced yields a flush's links in steps, each at its time. Steps grow when the store falls behind, and are as
// large and as quick as can be while urgent says so.
func (l limits) paced(ctx context.Context, ids []link.ID, urgent func() bool) iter.Seq[[]link.ID] {
	return func(yield func([]link.ID) bool) {
		start, perLink := time.Now(), min(l.spreadPerLink, l.maxSpread/time.Duration(max(len(ids), 1)))
		for done := 0; done < len(ids); {
			step := maxStep
			if !urgent() {
				ahead := time.Duration(done)*perLink - time.Since(start)
				if step = min(max(int(-ahead/perLink), l.minStep), maxStep); ahead > 0 {
					clock.Sleep(ctx, ahead)
				}
			}
			step = min(step, len(ids)-done)
			if !yield(ids[done : done+step]) {
				return
			}
			done += step
		}
	}
}
