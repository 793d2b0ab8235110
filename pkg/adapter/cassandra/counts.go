package cassandra

import (
	"context"

	"ginnel/pkg/domain/link"
)

// countChanges are what to add to owners' counts of active links.
type countChanges map[link.AccountID]int64

func (c countChanges) add(l link.Link, change int64) {
	if l.TakesRoom() {
		c[l.Owner] += change
	}
}

// applyCounts tries each change once, since an increment can't be repeated. Sweep corrects those that are lost.
func (s linkStore) applyCounts(ctx context.Context, counts countChanges) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.options.Timeout)
	defer cancel()
	for owner, change := range counts {
		if change != 0 {
			_ = s.addToCount(ctx, owner, change)
		}
	}
}

func (s linkStore) addToCount(ctx context.Context, owner link.AccountID, change int64) error {
	return s.local.writeOnce(ctx, "count", cql(`UPDATE active_counts SET links = links + ? WHERE owner = ?`, change, owner))
}

func (s linkStore) CountActive(ctx context.Context, owner link.AccountID) (int64, error) {
	count, _, err := selectOne(ctx, s.local, "count_active", cql(`SELECT links FROM active_counts WHERE owner = ?`, owner), oneColumn[int64])
	return max(count, 0), err
}

func (s linkStore) storedCounts(ctx context.Context) (map[link.AccountID]int64, error) {
	type count struct {
		owner link.AccountID
		links int64
	}
	counts := map[link.AccountID]int64{}
	fields := func(c *count) []any { return []any{bytesColumn(c.owner[:]), &c.links} }
	for c, err := range selectEach(ctx, s.local, "scan", cql(`SELECT owner, links FROM active_counts`), fields) {
		if err != nil {
			return nil, err
		}
		counts[c.owner] = c.links
	}
	return counts, nil
}
