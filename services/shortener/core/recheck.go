package core

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

// recheckFreshness is well under callerFreshness, to leave time for the step that is under way.
const recheckFreshness = time.Second

// recheck is for work that can outlast its grant. It fails once the caller's key is revoked or its account is taken down.
func (s *Service) recheck(ctx context.Context, caller Caller) error {
	now, err := s.callers.within(ctx, recheckFreshness, caller.Key.Hash, s.loadCaller)
	if err == nil && !now.isAdmin() && now.Account.TakenDownAt.After(caller.Account.TakenDownAt) {
		return link.Errorf(link.ErrForbidden, "an admin has taken this account down, which stops its imports and exports")
	}
	return err
}

// guardedWriter passes nothing on once allowed fails.
type guardedWriter struct {
	to      io.Writer
	allowed func() error
}

func (w guardedWriter) Write(data []byte) (int, error) {
	if err := w.allowed(); err != nil {
		return 0, err
	}
	return w.to.Write(data)
}

// followTakedown takes down a batch's links if their account was taken down while they were being stored.
// The admin's pass over the account may have been too early to see them.
func (im *importer) followTakedown(ctx context.Context, entries []*entry) error {
	if im.dryRun || im.caller.isAdmin() {
		return nil
	}
	account, err := im.Service.account(ctx, im.account.ID)
	if err != nil || account.TakenDownAt.IsZero() {
		return err
	}
	errs := make([]error, len(entries))
	inParallel(entries, func(i int, e *entry) {
		if l := e.link; e.outcome == api.ImportCreated {
			l.Takedown = link.Takedown{Active: true, At: account.TakenDownAt}
			errs[i] = im.options.Writer.RecordTakedown(ctx, l)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("taking imported links down: %w", err)
	}
	return nil
}
