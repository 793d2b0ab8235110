// Package topology names the regions of a cluster, and says which is home to each key.
package topology

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"ginnel/pkg/domain/link"
)

// Region is a place that runs the services. Its name is that of its Cassandra datacenter.
type Region string

// ParseRegion checks a name, which ends up in CQL, topic names and metric labels.
func ParseRegion(text string) (Region, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,47}$`).MatchString(text) {
		return "", fmt.Errorf("%q is not a region: use up to 48 letters, digits, '-', '_' and '.'", text)
	}
	return Region(text), nil
}

// SlotCount is how finely keys can be shared among regions.
const SlotCount = 256

// Slot is a fixed share of all keys.
type Slot uint8

// SlotOf must never change for a key. It leaves out the domain, so that one pool serves every domain.
func SlotOf(key link.Key) Slot { return Slot(xxhash.Sum64String(string(key)) % SlotCount) }

// SlotMap gives each slot its home: the one region that orders the conditional writes of its keys.
type SlotMap [SlotCount]Region

// SingleRegion returns the map that has one home for everything.
func SingleRegion(region Region) SlotMap {
	var slots SlotMap
	for i := range slots {
		slots[i] = region
	}
	return slots
}

// ParseSlotMap reads the form east=0-127,west=128-255. A region may have several ranges.
func ParseSlotMap(text string) (SlotMap, error) {
	var slots SlotMap
	for part := range strings.SplitSeq(text, ",") {
		name, span, _ := strings.Cut(strings.TrimSpace(part), "=")
		region, err := ParseRegion(name)
		if err != nil {
			return slots, err
		}
		firstText, lastText, isRange := strings.Cut(span, "-")
		if !isRange {
			lastText = firstText
		}
		first, firstErr := strconv.ParseUint(firstText, 10, 8)
		last, lastErr := strconv.ParseUint(lastText, 10, 8)
		if firstErr != nil || lastErr != nil || first > last {
			return slots, fmt.Errorf("%q is not a region with a range of slots from 0 to %d", part, SlotCount-1)
		}
		for slot := first; slot <= last; slot++ {
			if slots[slot] != "" {
				return slots, fmt.Errorf("slot %d has two homes", slot)
			}
			slots[slot] = region
		}
	}
	if slot := slices.Index(slots[:], ""); slot >= 0 {
		return slots, fmt.Errorf("slot %d has no home", slot)
	}
	return slots, nil
}

// Home returns the key's home region.
func (m *SlotMap) Home(key link.Key) Region { return m[SlotOf(key)] }

// Regions returns the homes, sorted.
func (m *SlotMap) Regions() []Region { return slices.Compact(slices.Sorted(slices.Values(m[:]))) }

// String writes the form that ParseSlotMap reads. Equal maps give equal text.
func (m *SlotMap) String() string {
	var parts []string
	first := 0
	for slot, region := range m {
		if slot == SlotCount-1 || m[slot+1] != region {
			parts = append(parts, fmt.Sprintf("%s=%d-%d", region, first, slot))
			first = slot + 1
		}
	}
	return strings.Join(parts, ",")
}
