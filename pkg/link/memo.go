package link

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"
)

// MemoName is a hash, so that the store never holds what a memo is about.
type MemoName [sha256.Size]byte

// NewMemoName names a memo by its kind and by what it is about.
func NewMemoName(kind string, about ...string) MemoName {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", kind, about))
}

// Memo is a short-lived fact that processes must agree on, such as that a session has ended.
type Memo struct {
	Name MemoName
	// Body is not empty.
	Body []byte
	// Lifetime is at least a second.
	Lifetime time.Duration
}

// Memos keeps each memo unchanged for its lifetime. No method needs another region.
type Memos interface {
	// Add stores the memo unless one has its name, and returns the body that is then stored. It is atomic within
	// a region, and may fail with ErrUncertain.
	Add(ctx context.Context, memo Memo) ([]byte, error)
	// Get returns a memo's body, or nil if there is none.
	Get(ctx context.Context, name MemoName) ([]byte, error)
}
