//go:build !unix

package datadir

// HandOver has nothing to do where files take their folder's permissions.
func HandOver(string) error { return nil }

// IsRoots is false where there is no root.
func IsRoots(string) bool { return false }
