package topology_test

import (
	"strings"
	"testing"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
)

// Stored links depend on the hash. These are the low bytes of XXH64's published test values.
func TestSlotsNeverChange(t *testing.T) {
	for key, want := range map[link.Key]topology.Slot{"a": 0x5b, "abc": 0x99} {
		if got := topology.SlotOf(key); got != want {
			t.Errorf("%q is in slot %d, want %d", key, got, want)
		}
	}
}

func TestParseSlotMap(t *testing.T) {
	slots, err := topology.ParseSlotMap("west=100-254, east=0-49,east=50-99,east=255")
	if want := "east=0-99,west=100-254,east=255-255"; err != nil || slots.String() != want {
		t.Fatalf("got %s, %v, want %s", &slots, err, want)
	}
	if slots.Home("a") != "east" || slots.Home("abc") != "west" || len(slots.Regions()) != 2 {
		t.Errorf("homes are %s and %s among %v", slots.Home("a"), slots.Home("abc"), slots.Regions())
	}
	for text, reason := range map[string]string{
		"east=0-254": "255 has no home", "east=0-255,west=7": "7 has two homes", "east=0-256": "0 to 255",
		"east=9-1": "0 to 255", "east": "0 to 255", "ea'st=0-255": "not a region",
	} {
		if _, err := topology.ParseSlotMap(text); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("ParseSlotMap(%q) = %v, want %q", text, err, reason)
		}
	}
}
