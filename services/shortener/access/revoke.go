package access

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

// Revoke ends a key, unless that would leave nobody to administer the install.
func (s *Service) Revoke(ctx context.Context, key identity.APIKey, at time.Time) error {
	if s.options.AdminKey == "" && key.Allows(identity.ScopeAdmin) {
		// Two admins who revoke each other must not both succeed. The zero ID stands for all accounts.
		done, err := s.TakeTurn(ctx, link.AccountID{})
		if err != nil {
			return err
		}
		defer done()
		if err := s.requireAnotherAdmin(ctx, key); err != nil {
			return err
		}
	}
	// A write that fails may still have been applied.
	defer s.callers.invalidate()
	if err := s.options.Accounts.RevokeAPIKey(ctx, key.Account, key.ID, at); err != nil {
		return fmt.Errorf("revoking an API key: %w", err)
	}
	return nil
}

func (s *Service) requireAnotherAdmin(ctx context.Context, key identity.APIKey) error {
	for account, err := range s.AllAccounts(ctx) {
		if err != nil {
			return err
		}
		keys, err := s.options.Accounts.ListAPIKeys(ctx, account.ID)
		if err != nil || slices.ContainsFunc(keys, func(other identity.APIKey) bool { return other.Hash != key.Hash && other.Allows(identity.ScopeAdmin) }) {
			return err
		}
	}
	return link.Errorf(link.ErrConflict, "this is the last admin key; make another with the admin scope, and then revoke this one")
}
