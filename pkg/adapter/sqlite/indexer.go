package sqlite

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ginnel/pkg/platform/clock"
)

const (
	// indexEvery is how many writes may wait to be indexed. Searches read those from the links themselves, and
	// indexing them together costs a fraction of doing it in each write.
	indexEvery = 256
	// One step holds the writer for at most this many links, or bytes of terms.
	maxStepLinks, maxStepBytes = 1000, 1 << 20
	// indexPause is how often the backlog is looked at.
	indexPause = time.Second

	selectBacklog = `SELECT (SELECT coalesce(max(row), 0) FROM links) - indexed_through + (SELECT count(*) FROM
		(SELECT 1 FROM search_changes LIMIT ?)) FROM search_progress`
	selectUnindexed = `SELECT row FROM links WHERE row > (SELECT indexed_through FROM search_progress)
		UNION ALL SELECT row FROM search_changes`
)

// backlog counts the links whose latest write the search index lacks. It may count too few above maxWindow.
func backlog(q queries) (int, error) { return scanValue[int](q.row(selectBacklog, maxWindow+1)) }

func (db *DB) keepIndexed(ctx context.Context) {
	var nextPurge time.Time
	for failing := false; clock.Sleep(ctx, indexPause); {
		err := db.catchUp(ctx, lastRow)
		if err == nil && time.Now().After(nextPurge) {
			var purged bool
			if purged, err = db.purgeIndex(ctx); purged {
				nextPurge = time.Now().Add(purgeEvery)
			}
		}
		if err != nil && !failing && ctx.Err() == nil {
			db.logger.Warn("the search index is falling behind, so searches get slower", "error", err)
		}
		failing = err != nil
	}
}

// catchUp indexes about as many links as asked, or until few wait. Other writes go between its steps.
func (db *DB) catchUp(ctx context.Context, links int) error {
	for links > 0 {
		waiting, err := backlog(queries{ctx: ctx, statements: db.lookups})
		if err != nil || waiting < indexEvery {
			return err
		}
		done, err := db.indexSome(ctx)
		if err != nil || done == 0 {
			return err
		}
		links -= done
	}
	return nil
}

// indexSome takes one step, and returns how many links it indexed.
func (db *DB) indexSome(ctx context.Context) (done int, _ error) {
	result := db.writer.do(ctx, func(q queries) (err error) {
		done, err = indexStep(q)
		return err
	})
	return done, result.err
}

// indexing is one step's work.
type indexing struct {
	links   int
	bytes   int
	last    int64
	entries []indexed
}

type indexed struct {
	entry entry
	terms string
}

// read takes links in order of row until the step is full.
func (x *indexing) read(q queries, from string) error {
	x.last = 0
	return q.each(func(row scanner) error {
		if x.links >= maxStepLinks || x.bytes >= maxStepBytes {
			return errEnough
		}
		// A link that can't be understood is still indexed by its text, and must not hold up the rest.
		l, err := scanLink(row)
		if l.row == 0 {
			return err
		}
		if x.links, x.last = x.links+1, l.row; !l.IsTombstone() {
			terms := termsOf(l.Link)
			x.bytes += len(terms)
			x.entries = append(x.entries, indexed{entryOf(l.CreatedAt.UnixMilli(), l.row), terms})
		}
		return nil
	}, selectLinks+from)
}

// indexStep indexes changed links, then new ones, and returns how many.
func indexStep(q queries) (int, error) {
	var x indexing
	if err := x.read(q, `FROM search_changes c CROSS JOIN links l ON l.row = c.row ORDER BY c.row`); err != nil {
		return 0, err
	}
	if err := forgetChanged(q, x.last); err != nil {
		return 0, err
	}
	if err := x.read(q, `FROM links l WHERE l.row > (SELECT indexed_through FROM search_progress) ORDER BY l.row`); err != nil {
		return 0, err
	}
	if err := q.exec(`UPDATE search_progress SET indexed_through = ?1 WHERE indexed_through < ?1`, x.last); err != nil {
		return 0, err
	}
	// FTS5 writes a segment each time that the order of entries breaks.
	slices.SortFunc(x.entries, func(a, b indexed) int { return cmp.Compare(a.entry, b.entry) })
	for _, next := range x.entries {
		if err := q.exec(`INSERT INTO search (rowid, terms) VALUES (?, ?)`, int64(next.entry), next.terms); err != nil {
			return 0, err
		}
	}
	return x.links, nil
}

// forgetChanged removes what the index had for the changed links up to a row.
func forgetChanged(q queries, through int64) error {
	stale, err := collect(q, func(row scanner) (entry, error) {
		var createdAt, number int64
		err := row.Scan(&createdAt, &number)
		return entryOf(createdAt, number), err
	}, `DELETE FROM search_changes WHERE row <= ? RETURNING created_at, row`, through)
	if err != nil {
		return err
	}
	slices.Sort(stale)
	for _, e := range stale {
		if err := q.exec(`DELETE FROM search WHERE rowid = ?`, int64(e)); err != nil {
			return err
		}
	}
	return nil
}
