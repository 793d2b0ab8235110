package identity

import (
	"cmp"
	"fmt"
	"slices"

	"ginnel/pkg/domain/link"
)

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

// MayChange reports whether the caller may edit or restore a link that it reaches. A takedown leaves that to admins.
func (c Caller) MayChange(takenDown bool) bool {
	return c.Key.Allows(ScopeWrite) && (!takenDown || c.IsAdmin())
}

// CheckRevoke fails with ErrForbidden unless a key is the caller's own, or one that it manages and has the scopes of.
func (c Caller) CheckRevoke(id APIKeyID, scopes []Scope) error {
	if id == c.Key.ID {
		return nil
	}
	return cmp.Or(c.Require(ScopeManage), c.checkHolds(scopes, "revoke"))
}

// Grant checks the scopes asked for a new key. Nil asks for those of read and write that the caller has.
func (c Caller) Grant(asked []Scope) ([]Scope, error) {
	all := []Scope{ScopeRead, ScopeWrite, ScopeManage, ScopeAdmin}
	if asked == nil {
		asked = slices.DeleteFunc([]Scope{ScopeRead, ScopeWrite}, func(scope Scope) bool { return !c.Key.Allows(scope) })
	}
	if len(asked) == 0 || slices.ContainsFunc(asked, func(scope Scope) bool { return !slices.Contains(all, scope) }) {
		return nil, link.Invalidf("scopes", "must list one or more of read, write, manage and admin")
	}
	granted := slices.DeleteFunc(all, func(scope Scope) bool { return !slices.Contains(asked, scope) })
	return granted, c.checkHolds(granted, "grant")
}

func (c Caller) checkHolds(scopes []Scope, verb string) error {
	for _, scope := range scopes {
		if !c.Key.Allows(scope) {
			message := fmt.Sprintf("this API key doesn't have the %s scope, so it can't %s it", scope, verb)
			return &link.Error{Kind: link.ErrForbidden, Field: "scopes", Message: message}
		}
	}
	return nil
}
