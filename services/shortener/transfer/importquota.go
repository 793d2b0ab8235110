package transfer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/links"
)

func (e *entry) needsRoom() bool { return !e.exempt && !e.link.IsTombstone() }

func (e *entry) needsRoomThoughEnded() bool {
	return e.needsRoom() && !e.link.TakesRoom()
}

// countEnded starts to set the account's expired, deleted and archived links against its quota, at the first such row of
// a file. The store doesn't count those that lead nowhere, so those rows would otherwise take keys without limit.
func (im *importer) countEnded(ctx context.Context, entries []*entry) error {
	if im.account.Quota == 0 || im.countsEnded || !slices.ContainsFunc(entries, (*entry).needsRoomThoughEnded) {
		return nil
	}
	im.countsEnded = true
	ended := []link.Status{link.StatusExpired, link.StatusDeleted, link.StatusReclaimable}
	return cmp.Or(im.countIn(ctx, im.options.Store, ended), im.countIn(ctx, im.options.Store.Archive(), nil))
}

// countIn counts no further than the quota.
func (im *importer) countIn(ctx context.Context, source linkSource, statuses []link.Status) error {
	query := link.ListQuery{Owner: im.account.ID, Statuses: statuses, Limit: api.MaxPageSize, Lifecycle: im.options.Lifecycle, Now: im.now()}
	for more := true; more && im.ended < im.account.Quota; more = !query.Before.IsZero() {
		page, err := source.List(ctx, query)
		if err != nil {
			return fmt.Errorf("counting links for a quota: %w", err)
		}
		im.ended, query.Before = im.ended+int64(len(slices.DeleteFunc(page.Links, link.Link.TakesRoom))), page.Next
	}
	return nil
}

// withinQuota returns the entries that there is room for. The rest are refused only when there is none:
// until then one may repeat an entry that is about to be written.
func (im *importer) withinQuota(ctx context.Context, free []*entry) (admitted []*entry, release func(), err error) {
	wanted := 0
	for _, e := range free {
		if e.needsRoom() {
			wanted++
		}
	}
	room, release, account := 0, func() {}, im.account
	if account.Quota -= im.ended; im.account.Quota == 0 || account.Quota > 0 {
		room, release, err = im.links.Reserve(ctx, account, wanted)
	}
	if err != nil || room == wanted {
		return free, release, err
	}
	full := room == 0
	for _, e := range free {
		switch {
		case !e.needsRoom():
			admitted = append(admitted, e)
		case full:
			e.refuse(im.quotaFull())
		case room == 0:
			return admitted, release, nil
		default:
			admitted, room = append(admitted, e), room-1
		}
	}
	return admitted, release, nil
}

func (im *importer) quotaFull() error {
	if !im.countsEnded {
		return links.QuotaFull(im.account)
	}
	message := fmt.Sprintf("the account may have %d links, and has no room for more; ended ones count too for a file that has some", im.account.Quota)
	return &link.Error{Kind: link.ErrForbidden, Field: "quota", Message: message}
}

// addEnded counts the expired and deleted links that a round has stored.
func (im *importer) addEnded(round []*entry) {
	for _, e := range round {
		if im.countsEnded && !im.dryRun && e.outcome == api.ImportCreated && e.needsRoomThoughEnded() {
			im.ended++
		}
	}
}
