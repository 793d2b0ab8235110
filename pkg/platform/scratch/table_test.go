package scratch

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"
)

func TestTableKeepsEveryKeyAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	table := NewTable(dir)
	// These keys share few buckets, so they fill several levels.
	keyOf := func(i int) Key {
		sum := sha256.Sum256(fmt.Append(nil, i))
		sum[7], sum[6] = 0, sum[6]&0x1f
		return Key(sum[:])
	}
	const keys = 5000
	for round := range uint64(2) {
		for i := range keys {
			before, err := table.Update(keyOf(i), func(before uint64) uint64 { return before + uint64(i) + 1 })
			if want := round * uint64(i+1); err != nil || before != want {
				t.Fatalf("key %d had %d, %v; want %d", i, before, err, want)
			}
		}
	}
	for i, want := range map[int]uint64{0: 2, keys - 1: 2 * keys, keys: 0} {
		if got, err := table.Get(keyOf(i)); err != nil || got != want {
			t.Errorf("key %d has %d, %v; want %d", i, got, err, want)
		}
	}
	if err := table.Close(); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
