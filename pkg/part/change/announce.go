package change

import (
	"context"
	"slices"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const (
	// maxPending bounds the changes that wait to be published. Past it they go out through their wake-ups.
	maxPending = 4096
	// maxAnnounceBatch bounds one call to the publisher.
	maxAnnounceBatch = 500
	// announcePause lets changes gather after a small batch, since each batch costs a write of its own.
	announcePause = 50 * time.Millisecond
	// announceTimeout bounds one batch, and also the last flush at a stop.
	announceTimeout = 3 * time.Second
)

// Run publishes changes as they are written, until the context ends. This is only the quick way: whatever
// it fails to publish still has its wake-up, which the expiration service works through.
func (w *Writer) Run(ctx context.Context) {
	for {
		select {
		case first := <-w.pending:
			w.announce(context.WithoutCancel(ctx), w.gather([]written{first}))
			if len(w.pending) < maxAnnounceBatch {
				clock.Sleep(ctx, announcePause)
			}
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceTimeout)
			defer cancel()
			for len(w.pending) > 0 && last.Err() == nil {
				w.announce(last, w.gather(nil))
			}
			return
		}
	}
}

func (w *Writer) gather(batch []written) []written {
	batch = slices.Grow(batch, min(len(w.pending), maxAnnounceBatch))
	for len(batch) < maxAnnounceBatch && len(w.pending) > 0 {
		batch = append(batch, <-w.pending)
	}
	return batch
}

func (w *Writer) announce(ctx context.Context, batch []written) {
	ctx, cancel := context.WithTimeout(ctx, announceTimeout)
	defer cancel()
	events, outcomes := w.announcements(batch)
	err := w.options.Publisher.Publish(ctx, events)
	if err == nil {
		err = w.options.Schedule.Finish(ctx, outcomes)
	}
	if err != nil {
		w.options.Logger.WarnContext(ctx, "events are left to the outbox", "events", len(events), "error", err)
	}
}

// announcements returns the events of changes, and the outcomes that follow once those are published.
func (w *Writer) announcements(batch []written) ([]link.Event, []link.Outcome) {
	now := w.options.Clock.Now()
	events := make([]link.Event, len(batch))
	outcomes := make([]link.Outcome, len(batch))
	for i, change := range batch {
		events[i] = link.Announcement(change.wakeup.Task, change.link, now)
		outcomes[i] = link.Outcome{Done: change.wakeup, Next: w.options.Lifecycle.After(change.wakeup.Task, change.link)}
	}
	return events, outcomes
}
