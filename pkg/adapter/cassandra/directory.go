package cassandra

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"time"

	"github.com/cespare/xxhash/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"ginnel/pkg/domain/link"
)

const (
	// eraBits puts 4,096 buckets in an era, which bounds a partition of the directory.
	eraBits = 12
	// maxKnownParts bounds the memory of directory entries that needn't be written again.
	maxKnownParts = 50_000
	// directoryPageSize is small because most walks stop early.
	directoryPageSize = 128
)

// series names rows in order of time that are spread over many partitions.
type series [16]byte

func seriesOf(names ...string) series {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return series(sum[:len(series{})])
}

// part is one partition of a series: a stretch of time, and a share of the rows in it.
type part struct {
	bucket int64
	lane   int
}

func (p part) before(other part) bool {
	return p.bucket < other.bucket || (p.bucket == other.bucket && p.lane < other.lane)
}

// timeBucket rounds down, also before 1970.
func timeBucket(t time.Time, width time.Duration) int64 {
	bucket := t.UnixMilli() / width.Milliseconds()
	if t.UnixMilli()%width.Milliseconds() < 0 {
		bucket--
	}
	return bucket
}

func bucketStart(bucket int64, width time.Duration) time.Time {
	return time.UnixMilli(bucket * width.Milliseconds()).UTC()
}

func laneOf(id link.ID, lanes uint64) int { return int(xxhash.Sum64(id[:]) % lanes) }

// place is a part of a given series.
type place struct {
	series series
	part
}

// filing is a row to write, and where it goes.
type filing struct {
	place
	insert statement
}

// directory records which parts of each series have rows, so that a reader skips years of nothing in a query or two.
type directory struct {
	local *datacenter
	// known has the entries that needn't be written again.
	known *lru.Cache[place, struct{}]
}

func newDirectory(local *datacenter) *directory {
	known, _ := lru.New[place, struct{}](maxKnownParts) // Only a size under 1 fails.
	return &directory{local: local, known: known}
}

// file writes rows and their directory entries. Nothing depends on such rows until it has returned,
// so a failure is never ErrUncertain.
func (d *directory) file(ctx context.Context, operation string, filings ...filing) error {
	var statements []statement
	fresh := map[place]bool{}
	for _, f := range filings {
		statements = append(statements, f.insert)
		if f.lane == soleLane {
			continue
		}
		for _, listed := range [...]place{f.era(), f.place} {
			if _, known := d.known.Get(listed); !known && !fresh[listed] {
				fresh[listed] = true
				statements = append(statements, listed.entry())
			}
		}
	}
	if err := d.local.write(ctx, operation, statements...); err != nil {
		return harmless(err)
	}
	for written := range fresh {
		d.known.Add(written, struct{}{})
	}
	return nil
}

// eraLane marks a place that stands for a whole era, whose number is its bucket.
const eraLane = -2

func (p place) era() place { return place{p.series, part{p.bucket >> eraBits, eraLane}} }

func (p place) entry() statement {
	if p.lane == eraLane {
		return cql(`INSERT INTO directory_eras (series, era) VALUES (?, ?)`, p.series[:], p.bucket)
	}
	return cql(`INSERT INTO directory_parts (series, era, bucket, lane) VALUES (?, ?, ?, ?)`, p.series[:], p.era().bucket, p.bucket, p.lane)
}

// lists reports whether a walk would come to the place.
func (d *directory) lists(ctx context.Context, p place) (bool, error) {
	if p.lane == soleLane {
		return true, nil
	}
	for listed, err := range d.walk(ctx, p.series, p.bucket, p.bucket, oldestFirst) {
		if err != nil || listed == p.part {
			return err == nil, err
		}
	}
	return false, nil
}

type direction string

const (
	oldestFirst direction = "ASC"
	newestFirst direction = "DESC"
)

// walk yields the parts whose buckets are from first to last, and then an error if there is one.
func (d *directory) walk(ctx context.Context, s series, first, last int64, order direction) iter.Seq2[part, error] {
	eras := cql(`SELECT era FROM directory_eras WHERE series = ? AND era >= ? AND era <= ? ORDER BY era `+string(order),
		s[:], first>>eraBits, last>>eraBits)
	return within(selectEach(ctx, d.local, "directory", eras, oneColumn[int64]), func(era int64) iter.Seq2[part, error] {
		parts := cql(`SELECT bucket, lane FROM directory_parts WHERE series = ? AND era = ? AND bucket >= ? AND bucket <= ?
			ORDER BY bucket `+string(order), s[:], era, first, last)
		parts.pageSize = directoryPageSize
		return selectEach(ctx, d.local, "directory", parts, func(p *part) []any { return []any{&p.bucket, &p.lane} })
	})
}
