package analytics

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
	"ginnel/pkg/platform/unreadable"
)

// rowsPerCall bounds one call to the store, so that other writers wait for milliseconds only.
const rowsPerCall = 512

// flush is one attempt to store a window. The order is links, accounts, checkpoint: whatever is stored at one
// stage implies that the stages before it are.
type flush struct {
	store      stats.Store
	unreadable unreadable.Alarm
	window     *window
	retention  link.TTL
	now        time.Time
	horizon    stats.Quarter
	// accounts gather over all the steps.
	accounts drafts
}

// draft is a row on its way from Load to Put. Until then it keeps the offset that it was loaded with.
type draft struct {
	stats.Row
	stored, changed bool
}

type drafts map[stats.Key]*draft

// run is some clicks on one link in one quarter.
type run struct {
	link, owner stats.Subject
	at          stats.Quarter
	places      []int32
}

func (s *Service) flush(ctx context.Context, w *window, checkpoint stats.Checkpoint) error {
	f := flush{
		store: s.options.Store, unreadable: s.unreadable, window: w, retention: s.options.Retention, now: s.options.Clock.Now(), accounts: drafts{},
	}
	f.horizon = stats.Horizon(f.retention, f.now)
	for ids := range slices.Chunk(slices.Collect(maps.Keys(w.inPrint)), rowsPerCall) {
		if err := s.options.Store.MarkInPrint(ctx, ids...); err != nil {
			return err
		}
	}
	// In order of ID, neighbours in the store are written together.
	ids := slices.SortedFunc(maps.Keys(w.links), func(a, b link.ID) int { return bytes.Compare(a[:], b[:]) })
	for step := range s.limits.paced(ctx, ids, w.urgent.Load) {
		if err := f.storeLinks(ctx, f.runsOf(step)); err != nil {
			return err
		}
	}
	if err := f.put(ctx, slices.Collect(maps.Keys(f.accounts)), f.accounts); err != nil {
		return err
	}
	return f.store.PutCheckpoint(ctx, w.stream, checkpoint)
}

func (f *flush) runsOf(ids []link.ID) []run {
	var runs []run
	for _, id := range ids {
		c := f.window.links[id]
		for at, places := range f.window.runs(c) {
			runs = append(runs, run{link: stats.Subject(id), owner: stats.Subject(c.owner), at: at, places: places})
		}
	}
	return runs
}

func (f *flush) storeLinks(ctx context.Context, runs []run) error {
	links := make(drafts, 3*len(runs))
	var linkKeys, accountKeys []stats.Key
	for _, r := range runs {
		linkKeys = links.want(linkKeys, stats.LinkTotal.Key(r.link, r.at))
		if r.at >= f.horizon {
			linkKeys = links.want(linkKeys, stats.LinkDay.Key(r.link, r.at), stats.LinkQuarter.Key(r.link, r.at))
			accountKeys = f.accounts.want(accountKeys, stats.AccountDay.Key(r.owner, r.at), stats.AccountQuarter.Key(r.owner, r.at))
		}
	}
	if err := f.load(ctx, linkKeys, links); err != nil {
		return err
	}
	if err := f.load(ctx, accountKeys, f.accounts); err != nil {
		return err
	}
	for _, r := range runs {
		f.apply(links[stats.LinkTotal.Key(r.link, r.at)], r)
		if r.at >= f.horizon {
			f.applyBoth(links[stats.LinkDay.Key(r.link, r.at)], f.accounts[stats.AccountDay.Key(r.owner, r.at)], r)
			f.applyBoth(links[stats.LinkQuarter.Key(r.link, r.at)], f.accounts[stats.AccountQuarter.Key(r.owner, r.at)], r)
		}
	}
	return f.put(ctx, linkKeys, links)
}

func (f *flush) apply(d *draft, r run) {
	if f.window.apply(&d.Row, r.places) {
		d.changed = true
	}
}

func (f *flush) applyBoth(ofLink, ofAccount *draft, r run) {
	f.apply(ofLink, r)
	f.apply(ofAccount, r)
	ofAccount.Tally.Rank(stats.LinkClicks{ID: link.ID(r.link), Clicks: ofLink.Tally.Clicks})
}

// want reserves a place for each key that has none, and appends those keys to missing.
func (d drafts) want(missing []stats.Key, keys ...stats.Key) []stats.Key {
	for _, key := range keys {
		if _, known := d[key]; !known {
			d[key], missing = nil, append(missing, key)
		}
	}
	return missing
}

func (f *flush) load(ctx context.Context, keys []stats.Key, into drafts) error {
	for part := range slices.Chunk(keys, rowsPerCall) {
		rows, err := f.store.Load(ctx, f.window.stream, part)
		if err != nil {
			return err
		}
		stats.RaiseUnreadable(ctx, f.unreadable, rows)
		for i, key := range part {
			if into[key], err = f.draftOf(ctx, rows[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// draftOf leaves a row that can't be read as it is. A spare row takes the clicks that come after its offset.
func (f *flush) draftOf(ctx context.Context, row stats.Row) (*draft, error) {
	counted := stats.NoOffset
	for row.Unreadable != nil {
		spares, err := f.store.Load(ctx, stats.Spare(row.Stream), []stats.Key{row.Key})
		if err != nil {
			return nil, err
		}
		counted, row = max(counted, row.Through), spares[0]
	}
	d := &draft{Row: row, stored: row.Through != stats.NoOffset}
	d.Through = max(d.Through, counted)
	return d, nil
}

func (f *flush) put(ctx context.Context, keys []stats.Key, from drafts) error {
	for part := range slices.Chunk(keys, rowsPerCall) {
		writes := make([]stats.Write, 0, len(part))
		for _, key := range part {
			if d := from[key]; d.changed {
				write := stats.Write{Row: d.Row, First: !d.stored, Keep: f.keep(key)}
				write.Through = f.window.through
				writes = append(writes, write)
			}
		}
		if err := f.store.Put(ctx, writes); err != nil {
			return err
		}
	}
	return nil
}

// keep is the time until a row falls behind the horizon.
func (f *flush) keep(key stats.Key) time.Duration {
	if key.Kind == stats.LinkTotal || f.retention == link.Never {
		return 0
	}
	return key.Start.Day().Time().Add(link.Day).Add(time.Duration(f.retention)).Sub(f.now)
}
