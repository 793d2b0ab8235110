package change

import (
	"context"
	"fmt"
	"slices"

	"ginnel/pkg/domain/link"
)

// Load stores links from elsewhere exactly as given, each under a key that has no row, and answers in order.
// It takes no key over. It announces them itself, so a long load can't outrun its events.
//
// Unless cached is set it leaves the cache to the links in demand. A key without a row can only have been
// cached as missing, which lapses in under a second.
func (w *Writer) Load(ctx context.Context, arrivals []Arrival, cached bool) []error {
	errs := make([]error, len(arrivals))
	stored := make([]written, 0, len(arrivals))
	inserts, _ := w.insert(ctx, arrivals)
	for i, inserted := range inserts {
		if errs[i] = inserted.Err; inserted.Err == nil {
			stored = append(stored, written{arrivals[i].Link, inserted.Wakeup})
		}
	}
	if cached {
		w.spread(ctx, stored...)
	} else {
		w.announceAll(ctx, stored)
	}
	return errs
}

// announceAll ends the wake-ups in one call. Whatever it fails to publish is left to them.
func (w *Writer) announceAll(ctx context.Context, changes []written) {
	outcomes := make([]link.Outcome, 0, len(changes))
	for batch := range slices.Chunk(changes, maxAnnounceBatch) {
		events, done := w.announcements(batch)
		call, cancel := context.WithTimeout(ctx, announceTimeout)
		err := w.options.Publisher.Publish(call, events)
		cancel()
		if err != nil {
			w.options.Logger.WarnContext(ctx, "events are left to the outbox", "events", len(changes)-len(outcomes), "error", err)
			break
		}
		outcomes = append(outcomes, done...)
	}
	if err := w.options.Schedule.Finish(ctx, outcomes); err != nil {
		w.options.Logger.WarnContext(ctx, "events will be published again", "events", len(outcomes), "error", err)
	}
}

// RecordTakedown stores l.Takedown with the time that it has, unless the key has a later decision.
func (w *Writer) RecordTakedown(ctx context.Context, l link.Link) error {
	wakeup, err := w.options.Store.SetTakedown(ctx, l)
	if err != nil {
		return fmt.Errorf("recording a takedown: %w", err)
	}
	w.spread(ctx, written{l, wakeup})
	return nil
}
