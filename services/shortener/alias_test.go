package shortener

import (
	"fmt"
	"testing"
	"time"

	"ginnel/pkg/domain/link"
)

func (c client) claim(alias link.Key) answer {
	return c.call("POST /links", fmt.Sprintf(`{"url":"https://example.com/","alias":%q}`, alias))
}

func TestNoAliasTakesAnotherLinksVisits(t *testing.T) {
	owner := start(t)
	stranger := owner.newAccount(`{"name":"b"}`)
	generated := owner.create(plain).Key
	for _, alias := range []link.Key{"BlackFriday", "v1.", "ΟΔΟΣ"} {
		owner.claim(alias).is(201)
	}
	for _, alias := range []link.Key{"blackfriday", "BLACKFRIDAY", "V1.", "οδος", "οδοσ"} {
		owner.claim(alias).fails(409, "alias: differs only by case")
		stranger.claim(alias).fails(409, "alias: differs only by case")
	}
	for _, alias := range []link.Key{"BlackFriday.", "blackfriday..", "BlackFriday/...", generated + ".", "v1", "v1.."} {
		stranger.claim(alias).fails(409, "alias: differs only by the punctuation")
	}
	owner.claim("BlackFriday.").is(201)
	owner.claim(generated + ".").is(201)
	stranger.claim("BlackFridays").is(201)
	stranger.create(`{"url":"example.com","alias":"blackfriday","domain":"two.test"}`)

	statuses, _ := owner.call("POST /batch", batch(`{"url":"a.com","alias":"Pair"}`, `{"url":"b.com","alias":"pair"}`)).results()
	equal(t, "a pair in one batch", statuses, []int{201, 409})
}

func TestOtherSpellingsAreHeldAsLongAsTheAlias(t *testing.T) {
	owner := start(t)
	stranger := owner.newAccount(`{"name":"b"}`)
	for _, alias := range []link.Key{"One", "Two"} {
		owner.claim(alias).is(201)
		owner.call("DELETE /links/"+string(alias), "").is(204)
	}
	owner.claim("one").is(409)
	owner.clock.Advance(grace)
	stranger.claim("one").is(409)
	owner.claim("one").is(201)
	owner.claim("One").fails(409, "alias: differs only by case")
	owner.clock.Advance(link.OwnerHold)
	stranger.claim("two").is(201)
}

func TestAReservationWhoseLinkNeverCameLapses(t *testing.T) {
	c := start(t)
	left := link.Spelling{Key: "Sale", Revision: 1, ID: link.NewID(), Owner: link.NewAccountID(), ReservedAt: c.clock.Now()}
	equal(t, "reserving", c.db.Links().Reserve(t.Context(), []link.Reservation{{Spelling: left}}), []error{nil})
	c.claim("sale").is(409)
	c.clock.Advance(2 * time.Minute)
	c.claim("sale").is(201)
}

func TestAnImportMayBringOnlyTheAccountsOwnPairs(t *testing.T) {
	admin := start(t)
	c := admin.newAccount(`{"name":"a"}`)
	admin.claim("Theirs").is(201)
	c.claim("Mine").is(201)
	const file = "key,url\naB,example.com/1\nAb,example.com/2\nmine,example.com/3\ntheirs,example.com/4\nTheirs.,example.com/5\n"
	c.rehearse("", file).counts(3, 0, 2).says(5, `"theirs" differs only by case`).says(6, "punctuation")
	c.rehearse("", file).counts(0, 3, 2)
	c.claim("AB").is(409)
}

func TestALinkCanBeReportedAsItWasVisited(t *testing.T) {
	c := start(t)
	c.claim("PayUs").is(201)
	c.call("POST /reports", `{"url":"https://gin.test/PAYUS."}`).is(204)
	c.call("GET /reports", "").says(200, `"PayUs"`)
}

func TestALinkCanBeTakenDownAsItWasVisited(t *testing.T) {
	c := start(t)
	c.claim("PayUs").is(201)
	c.call("POST /links/PAYUS./takedown", `{"reason":"phishing"}`).says(200, `"PayUs"`)
	equal(t, "taken down", c.stored("PayUs").Takedown.Active, true)
}

func TestAnExpiryWithNoTimeLastsThroughItsDay(t *testing.T) {
	c := start(t, compatible)
	want := func(what string, key link.Key, day int) {
		t.Helper()
		equal(t, what, c.stored(string(key)).ExpiresAt, time.Date(2030, 1, day+1, 0, 0, 0, 0, time.UTC))
	}
	c.clock.Advance(time.Hour)
	c.create(`{"url":"example.com","alias":"a","tags":["t"],"expires_at":"2030-01-01"}`)
	want("made on its last day", "a", 1)
	c.call("PATCH /links/a", `{"expires_at":"2030-01-02"}`).is(200)
	want("edited", "a", 2)
	c.call("POST /bulk/extend", `{"tag":"t","expires_at":"2030-01-03"}`).is(200)
	want("extended", "a", 3)
	c.call("DELETE /links/a", "").is(204)
	c.call("POST /links/a/restore", `{"expires_at":"2030-01-04"}`).is(200)
	want("restored", "a", 4)
	c.shlink("POST /short-urls", `{"longUrl":"example.com","customSlug":"b","validUntil":"2030-01-05"}`).is(200)
	want("made as in Shlink", "b", 5)
	c.shlink("PATCH /short-urls/b", `{"validUntil":"2030-01-06"}`).is(200)
	want("edited as in Shlink", "b", 6)
	c.call("POST /links", `{"url":"example.com","expires_at":"2029-12-31"}`).fails(400, "expires_at: must be in the future")

	// A row with no code is known by its date as written, so a file that an earlier release imported adds nothing.
	c.importFile("", "url,expires\nexample.com/c,2030-01-07 00:00\n").counts(1, 0, 0)
	c.importFile("", "url,expires\nexample.com/c,2030-01-07\n").counts(0, 1, 0)
}
