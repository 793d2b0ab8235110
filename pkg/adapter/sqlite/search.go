package sqlite

import (
	"math"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

const minPrefixWindow = 2048

// advance moves a search on. The index names candidates, so that the links between them are never read.
// Where it has nothing to skip, the search reads a window of links in order.
func (s *search) advance(q queries, window int) error {
	// FTS5 gathers every match of a prefix before it gives the first, so a short text that is common is found sooner without it.
	if s.match == "" || (strings.Contains(s.match, "*") && window < minPrefixWindow) {
		return s.examine(q, window)
	}
	// These come first: a link that is indexed between the two statements is then in both answers, not in neither.
	rows, err := collect(q, scanValue[int64], selectUnindexed+` LIMIT ?`, max(window, 2*indexEvery)+1)
	if err != nil {
		return err
	}
	if len(rows) > max(window, 2*indexEvery) {
		return s.examine(q, window)
	}
	top := s.from.lastEntry()
	entries, err := collect(q, scanValue[entry], `SELECT rowid FROM search WHERE search MATCH ? AND rowid <= ?
		ORDER BY rowid DESC LIMIT ?`, s.match, int64(top), window)
	if err != nil {
		return err
	}
	bottom := cursor{createdAt: math.MinInt64}
	if len(entries) == window {
		// The last second may have more candidates, which could come before those that are here.
		cut := entries[window-1].second()
		if cut == top.second() {
			return s.examine(q, window)
		}
		bottom.createdAt = (cut + 1) * 1000
	}
	for _, e := range entries {
		rows = append(rows, e.row())
	}
	s.ended = len(entries) < window
	return s.examineRows(q, rows, bottom)
}

// examineRows looks at those of the rows that lie between the search's place and bottom, and moves it there.
func (s *search) examineRows(q queries, rows []int64, bottom cursor) error {
	slices.Sort(rows)
	wanted, _ := json.Marshal(slices.Compact(rows)) // Integers always marshal.
	from := s.from
	s.from = bottom
	// Only positions are sorted, since whole links may be large.
	return q.each(s.consider, selectLinks+`FROM (
			SELECT l.row, l.created_at, l.id FROM json_each(?2) c CROSS JOIN links l ON l.row = c.value
			WHERE l.owner = ?1 AND (l.created_at, l.id) < (?3, ?4) AND (l.created_at, l.id) >= (?5, ?6)`+sieve+`
			ORDER BY l.created_at DESC, l.id DESC LIMIT -1
		) c CROSS JOIN links l ON l.row = c.row ORDER BY c.created_at DESC, c.id DESC`,
		slices.Concat([]any{s.query.Owner[:], string(wanted), from.createdAt, from.id[:], bottom.createdAt, bottom.id[:]}, s.sieveValues())...)
}

// entry is a link's number in the search index: the second of its creation, then its row. So the index gives
// candidates in the order of lists, to within a second, whatever order they were imported in.
type entry int64

const (
	rowBits = 31
	lastRow = 1<<rowBits - 1
)

func entryOf(createdAt, row int64) entry {
	return entry(min(max(createdAt/1000, 0), math.MaxUint32)<<rowBits | row)
}

func (e entry) second() int64 { return int64(e) >> rowBits }

func (e entry) row() int64 { return int64(e) & lastRow }

// lastEntry is the highest that a link below the cursor can have.
func (c cursor) lastEntry() entry {
	if c.id.IsZero() {
		return entryOf(c.createdAt-1, lastRow)
	}
	return entryOf(c.createdAt, lastRow)
}
