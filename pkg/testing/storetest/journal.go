package storetest

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
)

func journalPages(r rig) {
	ctx, series := r.t.Context(), journal.Series(r.owner.String())
	var entries []journal.Entry
	for i, age := range []time.Duration{200 * link.Day, link.Day, link.Day, time.Hour, 0, 0, 0} {
		id := journal.NewEntryID()
		copy(id[:6], binary.BigEndian.AppendUint64(nil, uint64(id.Time().Add(-age).UnixMilli())<<16))
		entries = append(entries, journal.Entry{Series: series, ID: id, Body: fmt.Append(nil, i)})
	}
	must(r.t, r.Journal.Put(ctx, entries...))
	entries[1].Body = []byte("replaced")
	must(r.t, r.Journal.Put(ctx, entries[1], journal.Entry{Series: series + "/other", ID: journal.NewEntryID(), Body: []byte("x")}))

	got, err := r.Journal.Get(ctx, series, entries[1].ID)
	must(r.t, err)
	wantSame(r.t, "the entry", got, entries[1])
	_, err = r.Journal.Get(ctx, series+"/other", entries[1].ID)
	wantKind(r.t, "an entry of another series", err, link.ErrNotFound)

	slices.Reverse(entries)
	var before journal.EntryID
	for want := range slices.Chunk(entries, 2) {
		page, err := r.Journal.Before(ctx, series, before, 2)
		must(r.t, err)
		wantSame(r.t, "a page", page, want)
		before = page[len(page)-1].ID
	}
}
