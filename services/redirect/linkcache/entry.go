package linkcache

import (
	"math"
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
)

// moment is a time, as the span since the cache was made. That keeps a monotonic reading in 8 bytes.
type moment time.Duration

// never comes before every other moment.
const never moment = math.MinInt64

// entry is what is known of a key.
type entry struct {
	target     link.Target
	freshUntil moment
	// doubtedSince is when reads began to return an older state than this one.
	doubtedSince moment
}

// packed is an entry in under half the room. It has two pointers for the garbage collector to follow, where a
// target has nine. Times are Unix milliseconds, which is all that stores keep.
type packed struct {
	// text is the key and then the URL.
	text                          string
	controls                      *link.Controls
	id                            link.ID
	owner                         link.AccountID
	version                       link.Version
	endsAt, updatedAt, takedownAt int64
	freshUntil, doubtedSince      moment
	isAlias, isTakenDown          bool
}

func (e *entry) pack() packed {
	t := &e.target
	// The URL is escaped here, so that serving it allocates nothing.
	return packed{
		text: string(t.Key) + string(t.URL.Escaped()), controls: t.Controls, id: t.ID, owner: t.Owner, version: t.Version,
		endsAt: t.EndsAt.UnixMilli(), updatedAt: t.UpdatedAt.UnixMilli(), takedownAt: t.Takedown.At.UnixMilli(),
		freshUntil: e.freshUntil, doubtedSince: e.doubtedSince,
		isAlias: t.Kind == link.KindAlias, isTakenDown: t.Takedown.Active,
	}
}

// ownRef returns the entry's Ref in bytes of its own, given any that equals it.
func (p *packed) ownRef(ref link.Ref) link.Ref {
	return link.Ref{Domain: ref.Domain, Key: link.Key(p.text[:len(ref.Key)])}
}

func (p *packed) target(ref link.Ref) link.Target {
	target := link.Target{
		Ref: p.ownRef(ref), ID: p.id, Owner: p.owner, Kind: link.KindGenerated, Version: p.version,
		URL: destination.URL(p.text[len(ref.Key):]), Controls: p.controls,
		EndsAt: time.UnixMilli(p.endsAt).UTC(), UpdatedAt: time.UnixMilli(p.updatedAt).UTC(),
		Takedown: link.Takedown{Active: p.isTakenDown, At: time.UnixMilli(p.takedownAt).UTC()},
	}
	if p.isAlias {
		target.Kind = link.KindAlias
	}
	return target
}
