package cassandra

import (
	"context"

	"ginnel/pkg/domain/link"
)

// maxReplayRounds bounds the tries of a replay that keeps losing to other writers of the key.
const maxReplayRounds = 8

// Replay writes a state taken from an event, with its indexes and wake-up, if its version is newer than the stored
// one or the key has no link. Apart from that, it records the state's takedown if that is the later decision.
// It reports whether it did either. States may come in any order, and more than once.
func (db *DB) Replay(ctx context.Context, l link.Link) (applied bool, err error) {
	store := linkStore{db}
	for range maxReplayRounds {
		stored, err := store.row(ctx, l.Ref, link.Settled)
		if err != nil {
			return applied, err
		}
		// The takedown goes first, so that a blocked link is never live in between.
		if !l.Takedown.At.IsZero() && l.Takedown.Supersedes(stored.Takedown) {
			if _, err := store.SetTakedown(ctx, l); err != nil {
				return applied, err
			}
			applied = true
		}
		if l.Version <= stored.Version {
			return applied, nil
		}
		// IF NOT EXISTS would fail on a row that holds only a takedown. IF version = null doesn't.
		if _, err = store.replace(ctx, newLinkWrite("replay", updateLink, stored, l, nullIfZero(stored.Version))); link.KindOf(err) != link.ErrStale {
			return applied || err == nil, err
		}
	}
	return applied, link.Errorf(link.ErrUnavailable, "the link is being changed by many requests at once")
}
