package cassandra

import (
	"context"
	"math/rand/v2"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const (
	// maxSpendRounds bounds the tries of a process that keeps losing to others, and maxSpendPause spreads them out.
	maxSpendRounds = 16
	maxSpendPause  = 20 * time.Millisecond
)

func (s linkStore) Spend(ctx context.Context, ref link.Ref, id link.ID, wanted int64) (link.Spending, error) {
	ctx, cancel := context.WithTimeout(ctx, s.options.writeBudget())
	defer cancel()
	reach := link.AtHome
	for range maxSpendRounds {
		l, err := s.Get(ctx, ref, reach)
		if err != nil {
			return link.Spending{}, err
		}
		result, spent := l.Spend(id, wanted)
		if spent == l.SpentClicks {
			return result, nil
		}
		// A write that is rejected in doubt may have been made. Its clicks are wasted, and others are asked for.
		if verdict, err := s.writeSpent(ctx, l, spent); err != nil {
			return link.Spending{}, err
		} else if verdict == applied {
			return result, nil
		}
		if reach = link.Settled; !clock.Sleep(ctx, rand.N(maxSpendPause)) {
			break
		}
	}
	return link.Spending{}, link.Errorf(link.ErrUnavailable, "the link is being visited from many places at once")
}

// writeSpent is conditional on the version too, so that it holds to the limit that was read.
func (s linkStore) writeSpent(ctx context.Context, l link.Link, spent int64) (verdict, error) {
	home, err := s.writeHome(ctx, l.Key)
	if err != nil {
		return 0, err
	}
	condition, expected := `spent = ?`, any(l.SpentClicks)
	if l.SpentClicks == 0 {
		// The column is null, or has the count of an earlier link.
		condition, expected = `spent_by != ?`, l.ID
	}
	return home.writeIf(ctx, "spend", cql(`UPDATE short_urls SET spent = ?, spent_by = ? WHERE domain = ? AND short_key = ?
		IF version = ? AND `+condition, spent, l.ID, l.Domain, l.Key, l.Version, expected))
}
