package transfer

import (
	"errors"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/part/change"
)

// arrival is the entry's link as it is written. Its takedown is recorded apart.
func (e *entry) arrival() change.Arrival {
	arrival := change.Arrival{Link: e.link, Twins: link.OwnTwins}
	if arrival.Link.Takedown = (link.Takedown{}); e.exempt {
		arrival.Twins = link.AnyTwins
	}
	return arrival
}

// refuseLookalike decides an entry if the error says that its code is spelled like another.
func (e *entry) refuseLookalike(err error) (refused bool) {
	known, ok := errors.AsType[*link.Error](err)
	if !ok || !errors.Is(err, link.ErrLookalike) {
		return false
	}
	e.refuse(link.Errorf(link.ErrConflict, "the code %q %s", e.link.Key, known.Message))
	return true
}
