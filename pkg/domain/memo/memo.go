// Package memo keeps short-lived facts that processes must agree on.
package memo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"
)

// Name is a hash, so that the store never holds what a memo is about.
type Name [sha256.Size]byte

// NewName names a memo by its kind and by what it is about.
func NewName(kind string, about ...string) Name {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", kind, about))
}

// Memo is a short-lived fact that processes must agree on, such as that a session has ended.
type Memo struct {
	Name Name
	// Body is not empty.
	Body []byte
	// Lifetime is at least a second.
	Lifetime time.Duration
}

// Store keeps each memo unchanged for its lifetime. No method needs another region.
type Store interface {
	// Add stores the memo unless one has its name, and returns the body that is then stored. It is atomic within
	// a region, and may fail with ErrUncertain.
	Add(ctx context.Context, memo Memo) ([]byte, error)
	// Get returns a memo's body, or nil if there is none.
	Get(ctx context.Context, name Name) ([]byte, error)
}
