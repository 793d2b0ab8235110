package links

import (
	"context"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/audit"
	"ginnel/pkg/domain/field"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/paging"
)

func (s *Service) linkRecord(caller identity.Caller, action audit.Action, l link.Link) audit.Record {
	return audit.OnLink(audit.By(caller), action, l, s.options.Sites, s.now())
}

func (s *Service) auditEdit(ctx context.Context, caller identity.Caller, before, after link.Link) {
	record := s.linkRecord(caller, audit.LinkEdited, after)
	switch {
	case !after.DeletedAt.IsZero():
		record.Action = audit.LinkDeleted
	case !before.DeletedAt.IsZero():
		record.Action = audit.LinkRestored
	default:
		record.Fields = field.Changed(before, after)
	}
	s.options.Audit.Record(ctx, record)
}

// History returns a page of the changes to a link since it was made. Its owner isn't told which admin made one.
func (s *Service) History(ctx context.Context, caller identity.Caller, ref link.Ref, asked paging.Request) (api.AuditPage, error) {
	l, err := s.Find(ctx, caller, ref)
	if err != nil {
		return api.AuditPage{}, err
	}
	page, err := s.access.AuditPage(ctx, l.ID, asked)
	for i, record := range page.Entries {
		if !record.Actor.Account.IsZero() && !caller.Reaches(record.Actor.Account) {
			page.Entries[i].Actor = audit.Actor{Name: "an admin"}
		}
	}
	return page, err
}
