package clock

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASharedTimeoutIsNeverLateAndBarelyEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timeouts := Timeouts{Length: 160 * time.Millisecond}
		distinct := map[<-chan struct{}]bool{}
		for range 1000 {
			ctx := timeouts.Next()
			distinct[ctx.Done()] = true
			if deadline, _ := ctx.Deadline(); time.Until(deadline) > timeouts.Length || time.Until(deadline) < 150*time.Millisecond {
				t.Fatalf("a context has %s left", time.Until(deadline))
			}
			time.Sleep(time.Millisecond)
		}
		if len(distinct) != 100 {
			t.Errorf("a second of callers had %d contexts, want 100", len(distinct))
		}
		<-timeouts.Next().Done()
	})
}
