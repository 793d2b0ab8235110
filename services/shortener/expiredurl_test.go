package shortener

import (
	"testing"
	"time"

	"ginnel/pkg/domain/link"
)

func TestAnExpiredLinkThatLeadsOnKeepsItsRoomInTheQuota(t *testing.T) {
	c := start(t).newAccount(`{"name":"a","quota":2}`)
	c.create(`{"url":"example.com","alias":"leading","ttl":"1m","expired_url":"example.com/over"}`)
	c.create(`{"url":"example.com","alias":"plain","ttl":"1m"}`)
	c.clock.Advance(time.Hour)
	c.eraseDue("leading", "plain")
	c.create(`{"url":"example.com"}`)
	c.call("POST /links", `{"url":"example.com"}`).fails(403, "quota")
	c.call("PATCH /links/plain", `{"expired_url":"example.com/over"}`).fails(403, "quota")
	c.call("PATCH /links/leading", `{"ttl":"1d"}`).is(200)
}

func TestClearingTheExpiredURLOfAnOldLinkStartsItsGrace(t *testing.T) {
	c := start(t)
	c.create(`{"url":"example.com","alias":"a","ttl":"1m","expired_url":"example.com/over"}`)
	c.clock.Advance(2 * grace)
	c.eraseDue("a")
	equal(t, "the status", c.call("PATCH /links/a", `{"expired_url":null}`).is(200).link().Status, link.StatusExpired)
	c.clock.Advance(grace - time.Second)
	c.eraseDue("a")
	c.call("POST /links/a/restore", "").is(200)
}
