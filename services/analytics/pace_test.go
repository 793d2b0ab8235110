package analytics

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"ginnel/pkg/domain/link"
)

func TestAFlushIsSpreadOutAndStillEndsInTime(t *testing.T) {
	shared := limitsFor(true)
	if longest := shared.age + shared.maxSpread; longest >= time.Minute {
		t.Errorf("a click may take %s to show", longest)
	}
	for name, test := range map[string]struct {
		links, largestStep int
		stepTakes, want    time.Duration
		urgent             bool
	}{
		"few links":    {links: 1000, largestStep: shared.minStep, want: 3 * time.Second},
		"many links":   {links: 22_000, largestStep: shared.minStep, want: shared.maxSpread},
		"a slow store": {links: 22_000, largestStep: 50, stepTakes: 50 * time.Millisecond, want: shared.maxSpread},
		"urgent":       {links: 22_000, largestStep: maxStep, urgent: true},
		"no links":     {},
	} {
		synctest.Test(t, func(t *testing.T) {
			ids := make([]link.ID, test.links)
			for i := range ids {
				ids[i] = link.NewID()
			}
			var given []link.ID
			start, largest := time.Now(), 0
			for step := range shared.paced(t.Context(), ids, func() bool { return test.urgent }) {
				given, largest = append(given, step...), max(largest, len(step))
				time.Sleep(test.stepTakes)
			}
			if took := time.Since(start).Round(time.Second); took != test.want || largest != test.largestStep || !slices.Equal(given, ids) {
				t.Errorf("%s: %d links in %s, at most %d at once; want %+v", name, len(given), took, largest, test)
			}
		})
	}
}
