package link

import (
	"time"

	"ginnel/pkg/domain/destination"
)

// LiveQuery asks for one of an owner's links to a URL that is live now.
type LiveQuery struct {
	Owner  AccountID
	Domain Domain
	URL    destination.URL
	Now    time.Time
	// Accepts narrows the choice, unless it is nil.
	Accepts func(Link) bool
}

// Matches reports whether a link answers the query.
func (q LiveQuery) Matches(l Link) bool {
	return l.Owner == q.Owner && l.Domain == q.Domain && l.URL == q.URL && l.LiveAt(q.Now) && (q.Accepts == nil || q.Accepts(l))
}
