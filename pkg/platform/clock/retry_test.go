package clock_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cenkalti/backoff/v7"

	"ginnel/pkg/platform/clock"
)

func TestRetryKeepsItsBounds(t *testing.T) {
	down := errors.New("down")
	for name, test := range map[string]struct {
		retry   clock.Retry
		failure error
		// minutes are when each try starts. The context ends after an hour.
		minutes []int
	}{
		"doubling":  {clock.Retry{Pause: time.Minute, MaxPause: 20 * time.Minute}, down, []int{0, 1, 3, 7, 15, 31, 51}},
		"tries":     {clock.Retry{Pause: time.Minute, Tries: 3}, down, []int{0, 1, 2}},
		"patience":  {clock.Retry{Pause: 2 * time.Minute, Patience: 5 * time.Minute}, down, []int{0, 2, 4}},
		"permanent": {clock.Retry{Pause: time.Minute}, backoff.Permanent(down), []int{0}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			var minutes []int
			start := time.Now()
			err := test.retry.Do(ctx, func(number int) error {
				if minutes = append(minutes, int(time.Since(start).Minutes())); number != len(minutes) {
					t.Errorf("%s: try %d has the number %d", name, len(minutes), number)
				}
				return test.failure
			})
			if !errors.Is(err, down) || err.Error() != "down" || !slices.Equal(minutes, test.minutes) {
				t.Errorf("%s: tried at minutes %v, want %v, and ended with %v", name, minutes, test.minutes, err)
			}
		})
	}
}
