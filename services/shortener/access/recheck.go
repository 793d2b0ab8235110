package access

import (
	"context"
	"time"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

// recheckFreshness is well under callerFreshness, to leave time for the step that is under way.
const recheckFreshness = time.Second

// Recheck is for work that can outlast its grant. It fails once the caller's key is revoked or its account is taken down.
func (s *Service) Recheck(ctx context.Context, caller identity.Caller) error {
	now, err := s.callers.within(ctx, recheckFreshness, caller.Key.Hash, s.loadCaller)
	if err == nil && !now.IsAdmin() && now.Account.TakenDownAt.After(caller.Account.TakenDownAt) {
		return link.Errorf(link.ErrForbidden, "an admin has taken this account down, which stops its imports and exports")
	}
	return err
}
