package gate

import (
	"testing"
	"testing/synctest"
	"time"

	"ginnel/pkg/domain/link"
)

func TestAFloodOfWritesIsRefusedAtOnceForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWrites()
		var inside []func()
		fill := func(want int, wantWait time.Duration) {
			t.Helper()
			for _, leave := range inside {
				leave()
			}
			inside = nil
			start := time.Now()
			leave, err := g.Enter(t.Context())
			for ; err == nil; leave, err = g.Enter(t.Context()) {
				inside = append(inside, leave)
			}
			if waited := time.Since(start); len(inside) != want || waited != wantWait || link.KindOf(err) != link.ErrUnavailable {
				t.Fatalf("%d got in, and the next got %v after %s; want %d and %s", len(inside), err, waited, want, wantWait)
			}
		}
		fill(maxWrites, writePatience)
		time.Sleep(shedPeriod - time.Millisecond)
		fill(placesWhileShedding, 0)
		time.Sleep(time.Millisecond)
		fill(maxWrites, writePatience)
	})
}
