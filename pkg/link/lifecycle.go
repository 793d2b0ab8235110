package link

import (
	"errors"
	"time"
)

const (
	// ExpiryWarning is how far ahead url_expiring goes out.
	ExpiryWarning = 24 * time.Hour
	// OwnerHold is how long after grace a key's previous owner still matters to who may claim it.
	OwnerHold = Year
)

// ErrHeldBack is in the chain of an ErrConflict for a key that has no link but isn't free for this claim.
// A pool key that is refused so is not a collision.
var ErrHeldBack = errors.New("the key is held back")

// Lifecycle is the operator's rules for what follows the end of a link.
type Lifecycle struct {
	// Grace is how long an expired or deleted link can be brought back.
	Grace time.Duration
	// Cooldown is how long a generated key then rests before it returns to the pool.
	Cooldown time.Duration
	// Reclaim lets keys pass to other owners. Without it links are still erased after grace.
	Reclaim bool
}

// graceEnd is zero for a link that never ends.
func (c Lifecycle) graceEnd(l Link) time.Time {
	if l.IsTombstone() {
		return l.ErasedAt
	}
	if l.EndsAt().IsZero() {
		return time.Time{}
	}
	return l.EndsAt().Add(c.Grace)
}

func (c Lifecycle) returnsToPool(l Link) bool {
	return c.Reclaim && l.Kind == KindGenerated && !l.Takedown.Active
}

// StatusAt returns the stage that the clock has brought a link to, whether or not a worker has written it.
func (c Lifecycle) StatusAt(l Link, now time.Time) Status {
	graceEnd := c.graceEnd(l)
	switch {
	case l.Status == StatusReclaimed:
		return StatusReclaimed
	case graceEnd.IsZero():
		return StatusActive
	case c.returnsToPool(l) && !now.Before(graceEnd.Add(c.Cooldown)):
		return StatusReclaimed
	case l.IsTombstone() || !now.Before(graceEnd):
		return StatusReclaimable
	case !l.DeletedAt.IsZero():
		return StatusDeleted
	case !now.Before(l.ExpiresAt):
		return StatusExpired
	default:
		return StatusActive
	}
}

// PastGrace reports whether the link is gone for its owner: erased, or due to be.
func (c Lifecycle) PastGrace(l Link, now time.Time) bool {
	status := c.StatusAt(l, now)
	return status == StatusReclaimable || status == StatusReclaimed
}

// InGrace reports whether a visit to a link that has ended is still recorded for audit.
func (c Lifecycle) InGrace(t Target, now time.Time) bool {
	return !t.EndsAt.IsZero() && !t.Takedown.Active && !t.LiveAt(now) && now.Before(t.EndsAt.Add(c.Grace))
}

// MayBeSucceeded reports whether the key may have a new link by now, whether or not a worker has erased this one.
func (c Lifecycle) MayBeSucceeded(t Target, now time.Time) bool {
	return t.IsTombstone() || (!t.EndsAt.IsZero() && !now.Before(t.EndsAt.Add(c.Grace)))
}

// nextStepAt is when the stored status next falls behind the clock, or zero for never.
func (c Lifecycle) nextStepAt(l Link) time.Time {
	switch {
	case l.Status == StatusActive:
		return l.ExpiresAt
	case !l.IsTombstone():
		return c.graceEnd(l)
	case l.Status == StatusReclaimable && c.returnsToPool(l):
		return l.ErasedAt.Add(c.Cooldown)
	default:
		return time.Time{}
	}
}

// Step moves the stored status one stage towards the clock. It reports false if no step is due.
func (c Lifecycle) Step(l Link, now time.Time) (Link, bool) {
	due := c.nextStepAt(l)
	switch {
	case due.IsZero() || now.Before(due):
		return l, false
	case l.Status == StatusActive:
		l.Status, l.Change = StatusExpired, EventExpired
	case !l.IsTombstone():
		l = Link{
			Ref: l.Ref, ID: l.ID, Owner: l.Owner, Kind: l.Kind, Version: l.Version, Takedown: l.Takedown,
			CreatedAt: l.CreatedAt, ErasedAt: due, Status: StatusReclaimable, Change: EventUpdated,
		}
	default:
		l.Status, l.Change = StatusReclaimed, EventReclaimed
	}
	return l, true
}

// CheckClaim says whether a new link may take over the key of an earlier one. Errors are ErrConflict.
// A claim of KindAlias asks for the key by name; one of KindGenerated drew it from the pool.
func (c Lifecycle) CheckClaim(previous, claim Link, now time.Time) error {
	refuse := func(message string, cause error) error {
		return &Error{Kind: ErrConflict, Field: "alias", Message: message, Cause: cause}
	}
	if !c.PastGrace(previous, now) {
		return refuse("is already taken", nil)
	}
	sameOwner := previous.Owner == claim.Owner
	holdOver := !now.Before(c.graceEnd(previous).Add(OwnerHold))
	var free bool
	switch {
	case previous.Takedown.Active:
	case claim.Kind == KindAlias && sameOwner:
		free = true
	case previous.Kind == KindAlias:
		free = c.Reclaim && claim.Kind == KindAlias && holdOver
	default:
		free = c.Reclaim && c.StatusAt(previous, now) == StatusReclaimed && (!sameOwner || holdOver)
	}
	if !free {
		return refuse("belonged to an earlier link and is not available", ErrHeldBack)
	}
	return nil
}
