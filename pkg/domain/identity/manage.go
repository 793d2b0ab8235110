package identity

import "slices"

// InheritsManage reports whether a key that was made with no thought of ScopeManage gets it. Only the oldest
// of its account's keys that can read and write does, and only if none of them has ever had the scope.
func (k APIKey) InheritsManage(all []APIKey) bool {
	qualifies := func(key APIKey) bool { return key.Allows(ScopeRead) && key.Allows(ScopeWrite) }
	precedes := func(other APIKey) bool {
		older := other.CreatedAt.Before(k.CreatedAt) || (other.CreatedAt.Equal(k.CreatedAt) && slices.Compare(other.ID[:], k.ID[:]) < 0)
		return slices.Contains(other.Scopes, ScopeManage) || (older && qualifies(other))
	}
	return qualifies(k) && !k.Allows(ScopeManage) && !slices.ContainsFunc(all, precedes)
}

// SplitManage takes ScopeManage out of a list, for a format that keeps it apart from the scopes that older releases know.
func SplitManage(scopes []Scope) (others []Scope, manages bool) {
	others = slices.DeleteFunc(slices.Clone(scopes), func(scope Scope) bool { return scope == ScopeManage })
	return others, len(others) < len(scopes)
}

// WithManage undoes SplitManage.
func WithManage(scopes []Scope) []Scope {
	at := slices.Index(scopes, ScopeAdmin)
	if at < 0 {
		at = len(scopes)
	}
	return slices.Insert(slices.Clone(scopes), at, ScopeManage)
}
