package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"ginnel/pkg/domain/link"
)

// insertion is a link that is ready to be written, and its place in the caller's list.
type insertion struct {
	place int
	state []any
}

func (s links) Insert(ctx context.Context, fresh []link.Link) []link.Inserted {
	results := make([]link.Inserted, len(fresh))
	ready := make([]insertion, 0, len(fresh))
	for i, l := range fresh {
		state, err := stateOf(l)
		if results[i].Err = err; err == nil {
			ready = append(ready, insertion{place: i, state: state})
		}
	}
	if len(ready) == 0 {
		return results
	}
	// In order of key each index page is visited once. Of two links with one key, the earlier wins.
	slices.SortFunc(ready, func(a, b insertion) int {
		return cmp.Or(cmp.Compare(fresh[a.place].Key, fresh[b.place].Key), cmp.Compare(a.place, b.place))
	})
	if len(ready) >= indexEvery {
		// An import would outrun the indexer, so it does its share. A failure here is the indexer's to report.
		_ = s.db.catchUp(ctx, len(ready))
	}
	err := s.db.write(ctx, "insert", func(q queries) error { return s.insertAll(q, fresh, ready, results) })
	if err != nil {
		for _, next := range ready {
			results[next.place] = link.Inserted{Err: err}
		}
	}
	return results
}

// insertAll fills one table at a time, each in the order that is cheapest for it.
func (s links) insertAll(q queries, fresh []link.Link, ready []insertion, results []link.Inserted) error {
	at := link.Instant(s.db.clock.Now().Add(announceDelay + time.Duration(len(ready)-1)*announceDelayPerLink))
	counts := activeCounts{}
	var firstRow int64
	var tags []tagRow
	for _, next := range ready {
		l := &fresh[next.place]
		row, err := insertRow(q, next.state)
		if err != nil {
			return err
		}
		if row == 0 {
			results[next.place] = link.Inserted{Err: link.Errorf(link.ErrConflict, "the key is already taken")}
			continue
		}
		firstRow = cmp.Or(firstRow, row)
		counts.add(*l, 1)
		for _, tag := range l.Tags {
			tags = append(tags, tagRow{link: l, tag: tag, createdAt: l.CreatedAt.UnixMilli(), row: row})
		}
		results[next.place] = link.Inserted{Wakeup: link.Wakeup{At: at, Ref: l.Ref, ID: l.ID, Version: l.Version, Task: link.TaskAnnounce}}
	}
	if firstRow == 0 {
		return nil
	}
	if err := addTags(q, tags); err != nil {
		return err
	}
	if err := counts.store(q); err != nil {
		return err
	}
	return fileAnnouncementsFrom(q, firstRow, at)
}

// insertRow returns the new row's number, which is higher than any before it, or 0 if the key is taken.
func insertRow(q queries, state []any) (int64, error) {
	// OR IGNORE, unlike ON CONFLICT, spares SQLite a journal for each statement. No value can break another constraint.
	result, err := q.result(`INSERT OR IGNORE INTO links (`+stateColumns+`, key, domain) VALUES (`+statePlaces+`, ?, ?)`, state...)
	if err != nil {
		return 0, err
	}
	if added, err := result.RowsAffected(); err != nil || added == 0 {
		return 0, err
	}
	return result.LastInsertId()
}

type tagRow struct {
	link           *link.Link
	tag            link.Tag
	createdAt, row int64
}

func addTags(q queries, tags []tagRow) error {
	slices.SortFunc(tags, func(a, b tagRow) int { return cmp.Or(cmp.Compare(a.tag, b.tag), cmp.Compare(a.createdAt, b.createdAt)) })
	for _, t := range tags {
		if err := q.exec(addTag, t.link.Owner[:], string(t.tag), t.createdAt, t.link.ID[:], t.row); err != nil {
			return err
		}
	}
	return nil
}

func (s links) Replace(ctx context.Context, previous, next link.Link) (link.Wakeup, error) {
	if next.Ref != previous.Ref || next.Version <= previous.Version {
		return link.Wakeup{}, fmt.Errorf("version %d can't replace %d: the key must stay and the version rise",
			next.Version, previous.Version)
	}
	state, err := stateOf(next)
	if err != nil {
		return link.Wakeup{}, err
	}
	return resultOf(ctx, s.db.write, "replace", func(q queries) (link.Wakeup, error) {
		stored, err := loadLink(q, previous.Ref)
		if errors.Is(err, sql.ErrNoRows) || (err == nil && stored.Version != previous.Version) {
			return link.Wakeup{}, link.Errorf(link.ErrStale, "the link has changed")
		}
		if err != nil {
			return link.Wakeup{}, err
		}
		if err := replace(q, stored, next, state); err != nil {
			return link.Wakeup{}, err
		}
		return s.db.fileAnnouncement(q, next, link.TaskAnnounce)
	})
}

func replace(q queries, stored storedLink, next link.Link, state []any) error {
	if archived, ok := link.Archived(stored.Link, next); ok {
		if err := putArchived(q, archived); err != nil {
			return err
		}
	}
	if err := q.exec(`UPDATE links SET (`+stateColumns+`) = (`+statePlaces+`) WHERE key = ? AND domain = ?`, state...); err != nil {
		return err
	}
	if stored.SpentClicks > 0 && (next.ID != stored.ID || next.IsTombstone()) {
		if err := q.exec(setSpent, 0, stored.row); err != nil {
			return err
		}
	}
	if err := forEachTag(q, removeTag, stored); err != nil {
		return err
	}
	if err := forEachTag(q, addTag, storedLink{Link: next, row: stored.row}); err != nil {
		return err
	}
	counts := activeCounts{}
	counts.add(stored.Link, -1)
	counts.add(next, 1)
	if err := counts.store(q); err != nil {
		return err
	}
	return dropSuperseded(q, next)
}

func (s links) SetTakedown(ctx context.Context, l link.Link) (link.Wakeup, error) {
	return resultOf(ctx, s.db.write, "set_takedown", func(q queries) (link.Wakeup, error) {
		stored, err := loadLink(q, l.Ref)
		if err != nil {
			return link.Wakeup{}, orNotFound(err, "link")
		}
		if l.Takedown.Supersedes(stored.Takedown) {
			err = q.exec(`UPDATE links SET takedown = ?, takedown_at = ?, takedown_reason = ? WHERE row = ?`,
				l.Takedown.Active, millis(l.Takedown.At), l.Takedown.Reason, stored.row)
			if err != nil {
				return link.Wakeup{}, err
			}
		}
		return s.db.fileAnnouncement(q, l, link.TaskAnnounceTakedown)
	})
}

const (
	addTag    = `INSERT OR IGNORE INTO link_tags (owner, tag, created_at, id, row) VALUES (?, ?, ?, ?, ?)`
	removeTag = `DELETE FROM link_tags WHERE (owner, tag, created_at, id, row) = (?, ?, ?, ?, ?)`
)

func forEachTag(q queries, statement string, l storedLink) error {
	owner, id := l.Owner, l.ID
	for _, tag := range l.Tags {
		if err := q.exec(statement, owner[:], string(tag), l.CreatedAt.UnixMilli(), id[:], l.row); err != nil {
			return err
		}
	}
	return nil
}

// activeCounts is how one write changes each owner's count of active links.
type activeCounts map[link.AccountID]int64

func (c activeCounts) add(l link.Link, change int64) {
	if l.TakesRoom() {
		c[l.Owner] += change
	}
}

func (c activeCounts) store(q queries) error {
	for owner, change := range c {
		if change == 0 {
			continue
		}
		err := q.exec(`INSERT INTO active_counts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET active = active + ?2`, owner[:], change)
		if err != nil {
			return err
		}
	}
	return nil
}
