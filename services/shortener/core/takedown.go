package core

import (
	"context"
	"fmt"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/audit"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/part/change"
)

// maxReasonLength bounds the reason for a takedown, in characters.
const maxReasonLength = 512

func checkTakedown(caller Caller, reason string) error {
	if err := caller.Require(identity.ScopeAdmin); err != nil {
		return err
	}
	return link.CheckText("reason", reason, maxReasonLength)
}

// SetTakedown blocks a link for abuse, or lifts the block. It needs no other region for a link that this
// one holds, and it doesn't queue behind other writes.
func (s *Service) SetTakedown(ctx context.Context, caller Caller, ref link.Ref, active bool, reason string) (api.Link, error) {
	if err := checkTakedown(caller, reason); err != nil {
		return api.Link{}, err
	}
	l, err := s.Find(ctx, caller, ref)
	if err != nil {
		return api.Link{}, err
	}
	l, err = s.setTakedown(ctx, caller, l, active, reason)
	return s.viewOrError(ctx, l, err)
}

// setTakedown writes even if this region agrees already: another may hold a decision that hasn't arrived.
func (s *Service) setTakedown(ctx context.Context, caller Caller, l link.Link, active bool, reason string) (link.Link, error) {
	if !active {
		reason = l.Clearance()
	}
	l, err := s.options.Writer.SetTakedown(ctx, l, active, reason)
	if err == nil {
		s.auditTakedown(ctx, caller, l)
	}
	return l, err
}

func (s *Service) auditTakedown(ctx context.Context, caller Caller, l link.Link) {
	action := audit.LinkReinstated
	if l.Takedown.Active {
		action = audit.LinkTakenDown
	}
	s.options.Audit.Record(ctx, s.linkRecord(caller, action, l))
}

// TakeDownAccount stops an account from writing, and takes down the next of its links. Those get the account's
// time of takedown, by which ReinstateAccount tells them from links that were taken down on their own.
func (s *Service) TakeDownAccount(ctx context.Context, caller Caller, id link.AccountID, request api.AccountTakedown) (BulkResult, error) {
	if err := checkTakedown(caller, request.Reason); err != nil {
		return BulkResult{}, err
	}
	at, err := s.markAccount(ctx, caller, id, true, request.Reason)
	if err != nil {
		return BulkResult{}, err
	}
	return s.eachOfAccount(ctx, caller, id, request.Cursor, func(l link.Link) error {
		decision := link.Takedown{Active: true, At: at, Reason: request.Reason}
		switch {
		case l.Takedown.Active:
			return change.ErrUnchanged
		case !decision.Supersedes(l.Takedown):
			_, err := s.setTakedown(ctx, caller, l, true, request.Reason)
			return err
		}
		l.Takedown = decision
		if err := s.options.Writer.RecordTakedown(ctx, l); err != nil {
			return err
		}
		s.auditTakedown(ctx, caller, l)
		return nil
	})
}

// ReinstateAccount lifts the next of the takedowns that TakeDownAccount made. After the last, the account can write
// again. A step fails as a whole if any link does, because afterwards nothing would tell which are left.
func (s *Service) ReinstateAccount(ctx context.Context, caller Caller, id link.AccountID, cursor api.Cursor) (BulkResult, error) {
	if err := caller.Require(identity.ScopeAdmin); err != nil {
		return BulkResult{}, err
	}
	account, err := s.account(ctx, id)
	if err != nil || account.TakenDownAt.IsZero() {
		return BulkResult{}, err
	}
	result, err := s.eachOfAccount(ctx, caller, id, cursor, func(l link.Link) error {
		if !l.Takedown.Active || !l.Takedown.At.Equal(account.TakenDownAt) {
			return change.ErrUnchanged
		}
		_, err := s.setTakedown(ctx, caller, l, false, "")
		return err
	})
	switch {
	case len(result.Failures) > 0:
		return BulkResult{}, result.Failures[0].Err
	case err == nil && result.Next == "":
		_, err = s.markAccount(ctx, caller, id, false, "")
	}
	return result, err
}

// markAccount returns the account's time of takedown.
func (s *Service) markAccount(ctx context.Context, caller Caller, id link.AccountID, down bool, reason string) (time.Time, error) {
	done, err := s.accountEdits.take(ctx, id)
	if err != nil {
		return time.Time{}, err
	}
	defer done()
	account, err := s.account(ctx, id)
	if err != nil || account.TakenDownAt.IsZero() != down {
		return account.TakenDownAt, err
	}
	action := audit.AccountReinstated
	if account.TakenDownAt = (time.Time{}); down {
		action, account.TakenDownAt = audit.AccountTakenDown, s.now()
	}
	defer s.callers.invalidate()
	if err := s.options.Accounts.PutAccount(ctx, account, identity.AccountTakedown); err != nil {
		return time.Time{}, fmt.Errorf("storing an account: %w", err)
	}
	s.auditAccount(ctx, caller, action, id, reason)
	return account.TakenDownAt, nil
}

// eachOfAccount includes deleted links, which their owner could otherwise restore later.
func (s *Service) eachOfAccount(ctx context.Context, caller Caller, id link.AccountID, cursor api.Cursor, do func(link.Link) error) (BulkResult, error) {
	_, page, err := s.list(ctx, caller, Filter{Account: id.String(), Status: "all"}, Paging{Limit: bulkStep, Cursor: cursor})
	if err != nil {
		return BulkResult{}, err
	}
	return s.eachListed(page, do), nil
}
