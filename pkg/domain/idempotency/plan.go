// Package idempotency is what is remembered of a request with an Idempotency-Key, so that a repeat makes nothing new.
package idempotency

import (
	"context"
	"crypto/sha256"
	"time"

	"ginnel/pkg/domain/link"
)

// PlanLifetime is how long an Idempotency-Key is remembered.
const PlanLifetime = 24 * time.Hour

// PlanName is an account's Idempotency-Key.
type PlanName struct {
	Owner link.AccountID
	Key   string
}

// Plan fixes the keys and IDs of a request's links before any is stored. Every try of the request then makes
// the same links, and takes one that exists with its ID as made, so a crash or a race needs no lock.
type Plan struct {
	Name PlanName
	// Fingerprint is a hash of the request, by which another body under the same name is refused.
	Fingerprint [sha256.Size]byte
	CreatedAt   time.Time
	// Revision starts at 1, and rises when a planned key turns out to be taken and is changed.
	Revision int
	Links    []PlannedLink
}

// PlannedLink is one link of a plan. It is zero for an item of a batch that was refused.
type PlannedLink struct {
	link.Ref
	ID link.ID
	// Reused marks a link that existed already.
	Reused bool
}

// Plans keeps plans for PlanLifetime from their CreatedAt, by the store's clock.
// Each method is atomic within a region, needs no other region, and may fail with ErrUncertain.
type Plans interface {
	// BeginPlan stores the plan unless one has its name, and returns whichever is then stored.
	BeginPlan(ctx context.Context, plan Plan) (Plan, error)
	// RevisePlan replaces every field of the stored plan if its revision is one lower, and returns whichever
	// is then stored.
	RevisePlan(ctx context.Context, plan Plan) (Plan, error)
}
