package audit

import (
	"maps"
	"slices"

	"ginnel/pkg/domain/identity"
)

// By returns the actor that stands for a caller.
func By(c identity.Caller) Actor {
	return Actor{Name: c.Account.Name, Account: c.Account.ID, Key: c.Key.ID}
}

// Changed returns the sorted names of the fields that are marked.
func Changed[Name ~string](changed map[Name]bool) []Name {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(changed)), func(name Name) bool { return !changed[name] })
}
