//go:build !unix

package datadir

// HandOver has nothing to do where files take their folder's permissions.
func HandOver(string) error { return nil }
