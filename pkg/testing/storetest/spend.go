package storetest

import "ginnel/pkg/domain/link"

func limitedTo(clicks int64) func(*link.Link) {
	return func(l *link.Link) { l.Controls.MaxClicks = clicks }
}

func (r rig) wantSpending(l link.Link, wanted int64, want link.Spending) {
	r.t.Helper()
	got, err := r.Links.Spend(r.t.Context(), l.Ref, l.ID, wanted)
	must(r.t, err)
	wantSame(r.t, "the spending", got, want)
}

func racingSpends(r rig) {
	const limit = 25
	l := r.add(limitedTo(limit))
	type tally struct{ granted, inDoubt int64 }
	var sum tally
	for _, one := range race(func(racer int) (own tally) {
		for wanted := int64(1 + racer%3); own.inDoubt < limit; {
			result, err := r.Links.Spend(r.t.Context(), l.Ref, l.ID, wanted)
			if own.granted += result.Granted; err != nil {
				own.inDoubt += wanted
			} else if result.UsedUp {
				break
			}
		}
		return own
	}) {
		sum.granted, sum.inDoubt = sum.granted+one.granted, sum.inDoubt+one.inDoubt
	}
	if sum.granted > limit || sum.granted+sum.inDoubt < limit {
		r.t.Fatalf("of %d clicks, %+v", limit, sum)
	}
	r.wantSpending(l, 1, link.Spending{UsedUp: true})
}

func spentClicksFollowTheLink(r rig) {
	l := r.add(limitedTo(4), func(l *link.Link) { l.Controls.ImportedSpent = 1 })
	r.wantSpending(l, 0, link.Spending{})
	r.wantSpending(l, 2, link.Spending{Granted: 2})
	r.wantSpending(l, 2, link.Spending{Granted: 1, UsedUp: true})

	l, _ = r.edit(l, limitedTo(6))
	l.SpentClicks = 3
	r.wantStored(l)
	r.wantSpending(l, 1, link.Spending{Granted: 1})
	l, _ = r.edit(l, limitedTo(0))
	r.wantSpending(l, 9, link.Spending{Granted: 9})

	tombstone, _ := r.edit(l, r.erased)
	r.wantStored(tombstone)
	reissued, _ := r.edit(tombstone, func(next *link.Link) {
		r.reissuedTo(link.NewAccountID())(next)
		limitedTo(2)(next)
	})
	r.wantStored(reissued)
	r.wantSpending(l, 1, link.Spending{UsedUp: true})
	r.wantSpending(reissued, 5, link.Spending{Granted: 2, UsedUp: true})
}
