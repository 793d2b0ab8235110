package shortener

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

const everyControl = `"not_before":"2030-06-01T02:00:00+02:00","max_clicks":5,"password":"open sesame",` +
	`"redirect_status":308,"forward_query":true,"expired_url":"example.com/over"`

func (c client) row(key link.Key) link.Link {
	return must(c.db.Links().Get(c.t.Context(), link.Ref{Key: key}, link.Settled))
}

func TestControlsAreSetShownAndCleared(t *testing.T) {
	c := start(t)
	made := c.call("POST /links", `{"url":"example.com","alias":"a",`+everyControl+`}`).is(201)
	const shown = `"not_before":"2030-06-01T00:00:00Z","max_clicks":5,"remaining_clicks":5,"protected":true,` +
		`"redirect_status":308,"forward_query":true,"expired_url":"https://example.com/over"`
	if body := made.Body.String(); !strings.Contains(body, shown) || strings.Contains(body, "sesame") || strings.Contains(body, "argon") {
		t.Errorf("the link is %s", body)
	}
	hash := c.row("a").Controls.Password
	equal(t, "whether the password matches", must(c.options.Passwords.Matches(t.Context(), hash, "open sesame")), true)

	must(c.db.Links().Spend(t.Context(), link.Ref{Key: "a"}, made.link().ID, 2))
	edited := c.call("PATCH /links/a", `{"max_clicks":9,"title":"T"}`).is(200).link()
	equal(t, "the clicks left", *edited.RemainingClicks, 7)
	equal(t, "the hash after another edit", c.row("a").Controls.Password, hash)
	equal(t, "the version after no change", c.call("PATCH /links/a", `{"redirect_status":308}`).link().Version, edited.Version)

	c.call("PATCH /links/a", `{"not_before":null,"max_clicks":null,"password":null,"redirect_status":null,"forward_query":null,"expired_url":null}`).is(200)
	equal(t, "the controls", c.row("a").Controls, link.Controls{})
}

func TestBadControlsAreRefusedByName(t *testing.T) {
	c := start(t)
	c.create(`{"url":"example.com","alias":"a"}`)
	for field, want := range map[string]string{
		`"not_before":"tomorrow"`:                        "not_before: must be an RFC 3339 time",
		`"not_before":"2031-01-01T00:00:00Z","ttl":"1d"`: "not_before: must be before the link expires",
		`"max_clicks":0`:                                 "max_clicks: must be from 1",
		`"max_clicks":1.5`:                               "max_clicks: must be a whole number",
		`"password":""`:                                  "password: can't be empty",
		`"password":"` + strings.Repeat("x", 257) + `"`:  "password: has 257 characters",
		`"redirect_status":303`:                          "redirect_status: must be 301",
		`"redirect_status":0`:                            "redirect_status: must be 301",
		`"expired_url":"javascript:alert(1)"`:            "expired_url: ",
		`"expired_url":"https://gin.test/a"`:             "expired_url: is a short link",
	} {
		c.call("POST /links", `{"url":"example.com",`+field+`}`).fails(400, want)
		c.call("PATCH /links/a", `{`+field+`}`).fails(400, want)
	}
}

func TestReuseNeverSwapsAGuardedLinkForAnOpenOne(t *testing.T) {
	c := start(t)
	reusing := func(more string) string { return `{"url":"https://example.com/","reuse":true` + more + `}` }
	statuses, _ := c.call("POST /batch", batch(
		reusing(`,"password":"x"`), reusing(`,"password":"x"`), reusing(`,"max_clicks":1`), reusing(`,"not_before":"2031-01-01T00:00:00Z"`),
	)).results()
	equal(t, "the statuses", statuses, []int{201, 201, 201, 201})
	c.call("POST /links", reusing("")).is(201)
	c.call("POST /links", reusing(`,"max_clicks":1`)).is(201)
	c.call("POST /links", reusing(`,"forward_query":true`)).is(201)
	c.call("POST /links", reusing(`,"forward_query":true`)).is(200)
	c.call("POST /links", reusing("")).is(200)
}

func TestARetryWithAnotherPasswordIsAnotherRequest(t *testing.T) {
	c := start(t)
	send := func(password string) answer {
		return c.call("POST /links", fmt.Sprintf(`{"url":"example.com","password":%q}`, password), api.IdempotencyKeyHeader, "once")
	}
	equal(t, "the retried link", send("one").is(201).link().ID, send("one").is(201).link().ID)
	send("two").is(422)
}

func TestABatchHasFewPasswords(t *testing.T) {
	c := start(t)
	// A refused URL spares the hash, and still counts.
	items := append(slices.Repeat([]string{`{"url":"","password":"x"}`}, api.MaxBatchPasswords), `{"url":"example.com","password":"x"}`)
	_, results := c.call("POST /batch", batch(items...)).results()
	equal(t, "the last result", results[api.MaxBatchPasswords].Error.Detail, "password: at most 100 links of a batch can have one")
}
