// Package storetest is the conformance suite for the interfaces in pkg/domain/link. Every adapter runs the whole
// suite of each interface that it fills, with one call. The tests ask only what the interfaces promise.
package storetest

import (
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
)

// NewLink returns the first version of an active link that never expires, with a fresh key, ID and URL.
func NewLink(owner link.AccountID, now time.Time) link.Link {
	key := link.GenerateKey()
	return link.Link{
		Ref: link.Ref{Key: key}, ID: link.NewID(), Owner: owner, Kind: link.KindGenerated,
		URL:    destination.URL("https://example.com/" + key),
		Status: link.StatusActive, Version: 1, Change: link.EventCreated,
		CreatedAt: link.Instant(now), UpdatedAt: link.Instant(now),
	}
}

func everyControl(now time.Time) link.Controls {
	return link.Controls{
		NotBefore: now, MaxClicks: link.MaxClickLimit, ImportedSpent: 3, Password: "$argon2id$a+b/c", RedirectStatus: 308,
		ForwardQuery: true, ExpiredURL: `https://example.com/over?a="b c"&d=<\>`,
		Unknown: `{"from_a_newer_release":[{"z":1.50,"a":"<\u00e9>"}],"another":9007199254740993}`,
	}
}
