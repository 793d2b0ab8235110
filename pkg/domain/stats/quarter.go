package stats

import (
	"math"
	"time"

	"ginnel/pkg/domain/link"
)

const (
	// QuartersPerDay is the length of a UTC day.
	QuartersPerDay Quarter = 96

	secondsPerQuarter = 15 * 60
)

// Quarter numbers the quarters of an hour since 1970. Every zone's hours and days begin on one.
type Quarter int32

// QuarterOf returns the quarter that a time falls in, or the nearest that there is.
func QuarterOf(t time.Time) Quarter {
	return Quarter(min(max(t.Unix()/secondsPerQuarter, 0), math.MaxInt32))
}

// Time returns the start of the quarter, in UTC.
func (q Quarter) Time() time.Time { return time.Unix(int64(q)*secondsPerQuarter, 0).UTC() }

// Day returns the first quarter of the UTC day.
func (q Quarter) Day() Quarter { return q - q%QuartersPerDay }

// Horizon returns the first quarter that is still kept. A UTC day goes whole, once all of it is too old.
func Horizon(retention link.TTL, now time.Time) Quarter {
	if retention == link.Never {
		return 0
	}
	return QuarterOf(now.Add(-time.Duration(retention))).Day()
}
