package cli

import "testing"

func TestGarbageKeepsToItsBudgetBetweenTwoShares(t *testing.T) {
	for liveMB, want := range map[uint64]int{0: 200, 10: 200, 60: 175, 100: 100, 140: 75, 250: 50, 8000: 50} {
		if got := gcPercent(liveMB << 20); got != want {
			t.Errorf("a heap of %d MB may grow by %d%%, want %d%%", liveMB, got, want)
		}
	}
}
