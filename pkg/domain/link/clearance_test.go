package link

import (
	"testing"
	"time"
)

func TestALiftWithNoClearanceHoldsUntilTheNextChange(t *testing.T) {
	made := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	l := Link{URL: "https://example.com/", CreatedAt: made, UpdatedAt: made, Takedown: Takedown{At: made.Add(time.Hour)}}
	if !l.IsCleared(l.URL) {
		t.Error("the lift doesn't hold")
	}
	if l.UpdatedAt = made.Add(2 * time.Hour); l.IsCleared(l.URL) {
		t.Error("the lift holds after an edit")
	}
	l.Takedown.Reason = l.Clearance()
	if l.CreatedAt = l.UpdatedAt; l.IsCleared(l.URL) {
		t.Error("the lift holds for the key's next link")
	}
}
