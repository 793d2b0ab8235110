package api

import (
	"cmp"
	"time"

	"ginnel/pkg/domain/link"
)

// DescribeLink returns a link as its owner sees it, with only its imported clicks. It never shows the password's hash.
func DescribeLink(l link.Link, sites *link.Sites, lifecycle link.Lifecycle, now time.Time) Link {
	controls := l.Controls
	view := Link{
		ID: l.ID, Key: l.Key, Domain: sites.Site(l.Domain).Host, ShortURL: sites.ShortURL(l.Ref),
		URL: l.URL, Title: l.Title, Tags: l.Tags, Metadata: []byte(cmp.Or(l.Metadata, "{}")), Account: l.Owner,
		Status: lifecycle.StatusAt(l, now), TakenDown: l.Takedown.Active, Version: l.Version,
		CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, ExpiresAt: unlessZero(l.ExpiresAt), DeletedAt: l.DeletedAt,
		NotBefore: unlessZero(controls.NotBefore), Protected: controls.Password != "", RedirectStatus: controls.RedirectStatus.Code(),
		ForwardQuery: controls.ForwardQuery, ExpiredURL: controls.ExpiredURL, Clicks: l.ImportedClicks,
	}
	if controls.MaxClicks > 0 {
		view.MaxClicks, view.RemainingClicks = new(controls.MaxClicks), new(l.RemainingClicks())
	}
	if l.Takedown.Active {
		view.TakedownReason = l.Takedown.Reason
	}
	if view.Status == link.StatusExpired || view.Status == link.StatusDeleted {
		view.RestorableUntil = lifecycle.GraceEnd(l)
	}
	return view
}

func unlessZero(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
