package drill

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ginnel/pkg/testing/drill/faults"
	"ginnel/pkg/testing/drill/ledger"
)

// The parts of a drill that come before its faults.
const (
	partGrow    = "grow"
	partHealthy = "healthy"
)

// plan is the size of a drill.
type plan struct {
	grow, healthy bool
	faults        []faults.Fault
	dose          faults.Dose
	// A story is about one and a third writes. Six Cassandra nodes on two cores are saturated by about
	// 9 a second, since each brings its indexes, its wake-ups and the later steps of a short life.
	storiesPerSecond, visitsPerSecond int
	// limit is several times the usual length, for a slow machine and a first download of the servers.
	limit time.Duration
}

func newPlan(options Options) (plan, error) {
	p := plan{
		grow: true, healthy: true, faults: faults.Full(), storiesPerSecond: 6, visitsPerSecond: 100, limit: 2 * time.Hour,
		dose: faults.Dose{Duration: 10 * time.Second, Counts: ledger.Counts{AcknowledgedWrites: 500, Visits: 5000}},
	}
	if options.Short {
		p.faults, p.storiesPerSecond, p.limit = faults.Short(), 4, 30*time.Minute
		p.dose = faults.Dose{Duration: 6 * time.Second, Counts: ledger.Counts{AcknowledgedWrites: 40, Visits: 1000}}
	}
	if len(options.Only) == 0 {
		return p, nil
	}
	p.grow, p.healthy, p.faults = false, false, nil
	known := slices.Concat(faults.Full(), faults.Short())
	for _, name := range options.Only {
		switch i := slices.IndexFunc(known, func(f faults.Fault) bool { return f.Name == name }); {
		case name == partGrow:
			p.grow = true
		case name == partHealthy:
			p.healthy = true
		case i >= 0:
			p.faults = append(p.faults, known[i])
		default:
			return p, fmt.Errorf("%q is not a part of the drill, which has: %s", name, strings.Join(Parts(), ", "))
		}
	}
	return p, nil
}

// Parts returns the names that Options.Only takes.
func Parts() []string {
	names := []string{partGrow, partHealthy}
	for _, fault := range slices.Concat(faults.Full(), faults.Short()) {
		if !slices.Contains(names, fault.Name) {
			names = append(names, fault.Name)
		}
	}
	return names
}
