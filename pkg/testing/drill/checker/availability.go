package checker

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/testing/drill/ledger"
)

const (
	// visitsPerFailure is 99.9%.
	visitsPerFailure = 1000
	// createsPerFailure lets a few creates time out on a busy machine, and no more.
	createsPerFailure = 10
)

// Availability counts, for one fault and one surviving region, the visits to live links that the region held.
type Availability struct {
	Phase            string
	Region           topology.Region
	Visits, Failures int
}

func regionsOf(record ledger.Record) []topology.Region {
	regions := map[topology.Region]bool{}
	for _, write := range record.Writes {
		regions[write.Region] = true
	}
	return slices.Sorted(maps.Keys(regions))
}

func measureAvailability(record ledger.Record, histories map[link.Key]*history) []Availability {
	var counts []Availability
	regions := regionsOf(record)
	for _, phase := range record.Phases {
		for _, region := range regions {
			if region == phase.Lost {
				continue
			}
			count := Availability{Phase: phase.Name, Region: region}
			for _, h := range histories {
				h.countHeld(phase, &count)
			}
			counts = append(counts, count)
		}
	}
	return counts
}

func (h *history) countHeld(phase ledger.Phase, count *Availability) {
	for _, visit := range h.visits {
		// A 410 is the key's earlier link, still cached, or else has no cause. The rule for stale answers judges both.
		if visit.Region != count.Region || !phase.Has(visit.Start) || visit.Status == http.StatusGone {
			continue
		}
		if claim, live := h.liveClaim(visit.Span); live && h.held(claim, visit, phase) {
			count.Visits++
			if visit.Status != http.StatusFound {
				count.Failures++
			}
		}
	}
}

// held reports whether the visit's region had a link: it has had time to get it, is its home, or has served it.
// A first visit that comes within the life of a cached miss isn't counted.
func (h *history) held(claim ledger.Write, visit ledger.Visit, phase ledger.Phase) bool {
	if claim.End.Before(phase.Start.Add(-replicationWindow)) {
		return true
	}
	if visit.Start.Sub(claim.End) <= HealthyBound || h.unreplicatedBefore(visit.End) {
		return false
	}
	return claim.Home == visit.Region || slices.ContainsFunc(h.visits, func(earlier ledger.Visit) bool {
		return earlier.Region == visit.Region && earlier.Status == http.StatusFound &&
			earlier.Start.After(claim.End) && earlier.End.Before(visit.Start)
	})
}

func checkAvailability(counts []Availability) []Finding {
	var findings []Finding
	for _, count := range counts {
		if count.Visits == 0 || count.Failures*visitsPerFailure > count.Visits {
			findings = append(findings, Finding{Kind: Unavailable, Detail: fmt.Sprintf(
				"%s: %s failed %d of %d visits to links that it held", count.Phase, count.Region, count.Failures, count.Visits)})
		}
	}
	return findings
}

func checkPartitions(record ledger.Record) []Finding {
	var findings []Finding
	for _, phase := range record.Phases {
		if !phase.Divided {
			continue
		}
		for _, region := range regionsOf(record) {
			var sent, failed int
			var example string
			for _, w := range record.Writes {
				if w.Op == ledger.Create && !w.Alias && w.Region == region && phase.Held.Has(w.Start) && phase.Held.Has(w.End) {
					if sent++; w.Outcome != ledger.Acknowledged {
						failed, example = failed+1, cmp.Or(example, ": "+w.Error)
					}
				}
			}
			if sent == 0 || failed*createsPerFailure > sent {
				findings = append(findings, Finding{Kind: CreatesStopped, Detail: fmt.Sprintf(
					"%s: %s failed %d of %d generated creates%s", phase.Name, region, failed, sent, example)})
			}
		}
	}
	return findings
}
