package core

import (
	"context"
	"maps"
	"slices"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/audit"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
)

func (c Caller) actor() audit.Actor {
	return audit.Actor{Name: c.Account.Name, Account: c.Account.ID, Key: c.Key.ID}
}

func (s *Service) linkRecord(caller Caller, action audit.Action, l link.Link) audit.Record {
	return audit.OnLink(caller.actor(), action, l, s.options.Sites, s.now())
}

func (s *Service) auditAccount(ctx context.Context, caller Caller, action audit.Action, account link.AccountID, note string, fields ...string) {
	s.options.Audit.Record(ctx, audit.Record{
		ID: journal.NewEntryID(), At: s.now(), Actor: caller.actor(), Action: action, Account: account, Note: note, Fields: fields,
	})
}

func (s *Service) auditEdit(ctx context.Context, caller Caller, before, after link.Link) {
	record := s.linkRecord(caller, audit.LinkEdited, after)
	switch {
	case !after.DeletedAt.IsZero():
		record.Action = audit.LinkDeleted
	case !before.DeletedAt.IsZero():
		record.Action = audit.LinkRestored
	default:
		record.Fields = changedFields(before, after)
	}
	s.options.Audit.Record(ctx, record)
}

// changedFields names, as the API does, all that an edit can change and did.
func changedFields(a, b link.Link) []string {
	return namesOf(map[string]bool{
		"url": a.URL != b.URL, "title": a.Title != b.Title, "tags": !slices.Equal(a.Tags, b.Tags), "metadata": a.Metadata != b.Metadata,
		"expires_at": !a.ExpiresAt.Equal(b.ExpiresAt), "deleted_at": !a.DeletedAt.Equal(b.DeletedAt),
		"not_before":      !a.Controls.NotBefore.Equal(b.Controls.NotBefore),
		"max_clicks":      a.Controls.MaxClicks != b.Controls.MaxClicks,
		"password":        a.Controls.Password != b.Controls.Password,
		"redirect_status": a.Controls.RedirectStatus != b.Controls.RedirectStatus,
		"forward_query":   a.Controls.ForwardQuery != b.Controls.ForwardQuery,
		"expired_url":     a.Controls.ExpiredURL != b.Controls.ExpiredURL,
	})
}

func changedAccountFields(a, b identity.Account) []string {
	return namesOf(map[string]bool{"name": a.Name != b.Name, "quota": a.Quota != b.Quota, "domains": !slices.Equal(a.Domains, b.Domains)})
}

func namesOf(changed map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(changed)), func(name string) bool { return !changed[name] })
}

// Audit returns a page of every change to the install, newest first.
func (s *Service) Audit(ctx context.Context, caller Caller, paging Paging) (api.AuditPage, error) {
	if err := caller.Require(identity.ScopeAdmin); err != nil {
		return api.AuditPage{}, err
	}
	return s.auditPage(ctx, link.ID{}, paging)
}

// History returns a page of the changes to a link since it was made. Its owner isn't told which admin made one.
func (s *Service) History(ctx context.Context, caller Caller, ref link.Ref, paging Paging) (api.AuditPage, error) {
	l, err := s.Find(ctx, caller, ref)
	if err != nil {
		return api.AuditPage{}, err
	}
	page, err := s.auditPage(ctx, l.ID, paging)
	for i, record := range page.Entries {
		if !record.Actor.Account.IsZero() && !caller.reaches(record.Actor.Account) {
			page.Entries[i].Actor = audit.Actor{Name: "an admin"}
		}
	}
	return page, err
}

func (s *Service) auditPage(ctx context.Context, about link.ID, paging Paging) (page api.AuditPage, err error) {
	before, size, err := paging.entries()
	if err != nil {
		return page, err
	}
	if page.Entries, err = s.options.Audit.Before(ctx, about, before, size+1); len(page.Entries) > size {
		page.Entries, page.NextCursor = page.Entries[:size], entryCursor(page.Entries[size-1].ID)
	}
	return page, err
}
