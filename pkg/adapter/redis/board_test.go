//go:build cluster

package redis

import (
	"slices"
	"testing"
	"time"
)

func TestTheBoardKeepsTheLatestNoteOfEachProcess(t *testing.T) {
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		board := fresh(t).Cache().Board(time.Minute)
		for _, pin := range [][2]string{{"a", "old"}, {"b", "two words"}, {"a", "new"}} {
			must(t, board.Pin(t.Context(), pin[0], pin[1]))
		}
		notes, err := board.Notes(t.Context())
		if slices.Sort(notes); err != nil || !slices.Equal(notes, []string{"new", "two words"}) {
			t.Errorf("Notes = %q, %v", notes, err)
		}
	})
}

func TestANoteLapsesWhileOthersAreRenewed(t *testing.T) {
	inEachMode(t, func(t *testing.T, fresh func(*testing.T) *Redis) {
		board := fresh(t).Cache().Board(time.Second)
		must(t, board.Pin(t.Context(), "stopped", "stopped"))
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
			must(t, board.Pin(t.Context(), "running", "running"))
			notes, err := board.Notes(t.Context())
			must(t, err)
			if slices.Equal(notes, []string{"running"}) {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("the notes are still %q", notes)
			}
		}
	})
}
