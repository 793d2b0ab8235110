package identity

import "ginnel/pkg/domain/link"

// Caller is who is asking.
type Caller struct {
	Account Account
	// Key has no ID when it is the admin key in the server's settings.
	Key APIKey
}

// Require fails with ErrForbidden unless the caller has the scope.
func (c Caller) Require(scope Scope) error {
	if !c.Key.Allows(scope) {
		return link.Errorf(link.ErrForbidden, "this needs an API key with the %s scope", scope)
	}
	if scope != ScopeRead && !c.Account.TakenDownAt.IsZero() && !c.IsAdmin() {
		return link.Errorf(link.ErrForbidden, "an admin has taken this account down, so it can change nothing")
	}
	return nil
}

// IsAdmin reports whether the caller has the admin scope.
func (c Caller) IsAdmin() bool { return c.Key.Allows(ScopeAdmin) }

// Reaches reports whether the caller may know of an account and what it owns.
func (c Caller) Reaches(account link.AccountID) bool { return c.Account.ID == account || c.IsAdmin() }
