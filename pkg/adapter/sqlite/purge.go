package sqlite

import (
	"context"
	"time"
)

const (
	// purgeEvery spaces purges out, since each writes the whole search index again.
	purgeEvery = 24 * time.Hour
	// purgeStep is how many pages of it one job writes.
	purgeStep = 64
)

// purgeIndex rids the search index of erased links, and reports whether it had any. FTS5 only marks an entry as deleted
// until it merges that part, and a destination could be put together again from its pieces.
func (db *DB) purgeIndex(ctx context.Context) (purged bool, err error) {
	erased, err := scanValue[int64](queries{ctx: ctx, statements: db.lookups}.row(`SELECT erased FROM search_progress`))
	if err != nil || erased == 0 {
		return false, err
	}
	for done := 1; done > 0; {
		if done, err = db.indexSome(ctx); err != nil {
			return true, err
		}
	}
	// A negative number starts a merge of all parts, and a positive one goes on with it.
	for pages, more := -purgeStep, true; more; pages = purgeStep {
		err := db.writer.do(ctx, func(q queries) (err error) {
			if more, err = mergeStep(q, pages); err == nil && !more {
				err = q.exec(`UPDATE search_progress SET erased = erased - ?`, erased)
			}
			return err
		}).err
		if err == nil {
			err = db.catchUp(ctx, maxStepLinks)
		}
		if err != nil {
			return true, err
		}
	}
	return true, nil
}

// mergeStep reports whether it found work, which FTS5 shows only by changing two rows or more.
func mergeStep(q queries, pages int) (worked bool, err error) {
	before, err := scanValue[int64](q.row(`SELECT total_changes()`))
	if err == nil {
		err = q.exec(`INSERT INTO search (search, rank) VALUES ('merge', ?)`, pages)
	}
	if err != nil {
		return false, err
	}
	return scanValue[bool](q.row(`SELECT total_changes() - ? >= 2`, before))
}
