package access

import (
	"context"
	"fmt"
	"slices"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/audit"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

// ListKeys returns an account's API keys, revoked ones too.
func (s *Service) ListKeys(ctx context.Context, caller identity.Caller, account link.AccountID) (list api.KeyList, err error) {
	if err := caller.Require(identity.ScopeRead); err != nil {
		return list, err
	}
	keys, err := s.keysOf(ctx, caller, account)
	for _, key := range keys {
		list.Keys = append(list.Keys, describeKey(key))
	}
	return list, err
}

func (s *Service) keysOf(ctx context.Context, caller identity.Caller, account link.AccountID) ([]identity.APIKey, error) {
	if _, err := s.accountFor(ctx, caller, account); err != nil {
		return nil, err
	}
	return s.options.Accounts.ListAPIKeys(ctx, account)
}

// CreateKey gives an account another API key, with no scope that the caller lacks.
func (s *Service) CreateKey(ctx context.Context, caller identity.Caller, account link.AccountID, request api.CreateKey) (api.CreatedKey, error) {
	leave, err := s.BeginWrite(ctx, caller, identity.ScopeManage)
	if err != nil {
		return api.CreatedKey{}, err
	}
	defer leave()
	if err := link.CheckText("name", request.Name, identity.MaxNameLength); err != nil {
		return api.CreatedKey{}, err
	}
	scopes, err := GrantedScopes(caller, request.Scopes)
	if err != nil {
		return api.CreatedKey{}, err
	}
	done, err := s.TakeTurn(ctx, account)
	if err != nil {
		return api.CreatedKey{}, err
	}
	defer done()
	keys, err := s.keysOf(ctx, caller, account)
	if err != nil {
		return api.CreatedKey{}, err
	}
	if len(keys) >= identity.MaxAPIKeys {
		return api.CreatedKey{}, link.Errorf(link.ErrConflict, "an account can have at most %d API keys, revoked ones included", identity.MaxAPIKeys)
	}
	key, token := identity.NewAPIKey(account, request.Name, scopes, s.now())
	if err := s.options.Accounts.PutAPIKey(ctx, key); err != nil {
		return api.CreatedKey{}, fmt.Errorf("storing an API key: %w", err)
	}
	s.Record(ctx, caller, audit.KeyCreated, account, key.ID.String())
	return api.CreatedKey{Key: describeKey(key), APIKey: token}, nil
}

// GrantedScopes checks the scopes asked for a new key. Nil asks for those of read and write that the caller has.
func GrantedScopes(caller identity.Caller, asked []identity.Scope) ([]identity.Scope, error) {
	all := []identity.Scope{identity.ScopeRead, identity.ScopeWrite, identity.ScopeManage, identity.ScopeAdmin}
	if asked == nil {
		asked = slices.DeleteFunc([]identity.Scope{identity.ScopeRead, identity.ScopeWrite}, func(scope identity.Scope) bool { return !caller.Key.Allows(scope) })
	}
	if len(asked) == 0 || slices.ContainsFunc(asked, func(scope identity.Scope) bool { return !slices.Contains(all, scope) }) {
		return nil, link.Invalidf("scopes", "must list one or more of read, write, manage and admin")
	}
	granted := slices.DeleteFunc(all, func(scope identity.Scope) bool { return !slices.Contains(asked, scope) })
	return granted, checkHolds(caller, granted, "grant")
}

func checkHolds(caller identity.Caller, scopes []identity.Scope, verb string) error {
	for _, scope := range scopes {
		if !caller.Key.Allows(scope) {
			message := fmt.Sprintf("this API key doesn't have the %s scope, so it can't %s it", scope, verb)
			return &link.Error{Kind: link.ErrForbidden, Field: "scopes", Message: message}
		}
	}
	return nil
}

// RevokeKey ends an API key that has no scope that the caller lacks. Any key but the last admin key may
// Revoke itself. It is safe to repeat, and doesn't queue behind other writes.
func (s *Service) RevokeKey(ctx context.Context, caller identity.Caller, account link.AccountID, id identity.APIKeyID) error {
	if err := caller.Require(identity.ScopeManage); err != nil && id != caller.Key.ID {
		return err
	}
	keys, err := s.keysOf(ctx, caller, account)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(keys, func(key identity.APIKey) bool { return key.ID == id })
	if i < 0 {
		return link.Errorf(link.ErrNotFound, "the account has no such API key")
	}
	if err := checkHolds(caller, keys[i].Scopes, "revoke"); err != nil {
		return err
	}
	if err := s.Revoke(ctx, keys[i], s.now()); err != nil {
		return err
	}
	s.Record(ctx, caller, audit.KeyRevoked, account, id.String())
	return nil
}

func describeKey(k identity.APIKey) api.Key {
	return api.Key{ID: k.ID, Name: k.Name, Prefix: k.Prefix, Scopes: k.Scopes, CreatedAt: k.CreatedAt, RevokedAt: k.RevokedAt}
}
