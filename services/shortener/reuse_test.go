package shortener

import (
	"fmt"
	"testing"
	"time"

	"ginnel/pkg/api"
)

func TestReuseGivesNoLessThanWasAskedFor(t *testing.T) {
	c := start(t)
	for i, test := range []struct {
		held, asked string
		want        int
	}{
		{`,"ttl":"1h"`, `,"ttl":"2h"`, 201},
		{`,"ttl":"2h"`, `,"ttl":"1h"`, 200},
		{`,"ttl":"50y"`, `,"ttl":"never"`, 201},
		{`,"ttl":"never"`, `,"ttl":"never"`, 200},
		{`,"ttl":"never"`, `,"ttl":"1h"`, 200},
		{`,"expires_at":"2031-01-01"`, `,"expires_at":"2031-01-01"`, 200},
		{`,"expires_at":"2031-01-01T12:00:00Z"`, `,"expires_at":"2031-01-01"`, 201},
		{`,"ttl":"1m"`, ``, 201},
		{`,"tags":["a"]`, `,"tags":["a","b"]`, 201},
		{`,"tags":["a","b"]`, `,"tags":["b"]`, 200},
		{`,"metadata":{"a":1}`, `,"metadata":{"a":2}`, 201},
		{`,"metadata":{"a":1}`, ``, 200},
		{`,"forward_query":true`, `,"forward_query":false`, 201},
		{`,"redirect_status":301`, `,"redirect_status":302`, 201},
		{``, `,"redirect_status":302`, 200},
		{`,"title":"one"`, `,"title":"two"`, 200},
	} {
		body := func(form, more string) string { return fmt.Sprintf(`{"url":"example.com/%s/%d"%s}`, form, i, more) }
		c.create(body("alone", test.held))
		equal(t, fmt.Sprint(test), c.call("POST /links", body("alone", `,"reuse":true`+test.asked)).Code, test.want)
		statuses, _ := c.call("POST /batch", batch(body("batch", test.held), body("batch", `,"reuse":true`+test.asked))).results()
		equal(t, fmt.Sprint("in a batch, ", test), statuses, []int{201, test.want})
	}
}

func TestReuseLooksPastLinksThatFallShort(t *testing.T) {
	c := start(t)
	tagged := c.create(`{"url":"example.com","tags":["a"]}`)
	c.clock.Advance(time.Hour)
	c.create(`{"url":"example.com","tags":["b"]}`)
	equal(t, "the link", c.call("POST /links", `{"url":"example.com","tags":["a"],"reuse":true}`).is(200).link().ID, tagged.ID)

	c.create(`{"url":"example.com","alias":"brief","ttl":"1m"}`)
	c.call("POST /links", `{"url":"example.com","alias":"brief","reuse":true}`).is(200)
	c.call("POST /links", `{"url":"example.com","alias":"brief","reuse":true,"ttl":"1d"}`).
		fails(409, "alias: is already taken by this account's link to that URL, which expires sooner than was asked")
}

func TestARepeatWithATTLReusesItsLinkForAHundredthOfThat(t *testing.T) {
	c := start(t)
	const plain, named = `{"url":"example.com","ttl":"100d","reuse":true}`, `{"url":"example.org","alias":"a","ttl":"100d","reuse":true}`
	c.create(plain)
	c.create(named)
	c.clock.Advance(23 * time.Hour)
	c.call("POST /links", plain).is(200)
	c.call("POST /links", named).is(200)
	c.clock.Advance(2 * time.Hour)
	c.call("POST /links", plain).is(201)
	c.call("POST /links", named).fails(409, "expires sooner")
}

func TestARetryOfABatchSharesTheSameLinks(t *testing.T) {
	c := start(t)
	const item = `{"url":"example.com","ttl":"1d","reuse":true}`
	first := c.call("POST /batch", batch(item, item), api.IdempotencyKeyHeader, "k").Body.String()
	c.clock.Advance(time.Hour)
	equal(t, "the retry", c.call("POST /batch", batch(item, item), api.IdempotencyKeyHeader, "k").Body.String(), first)
	equal(t, "the links", len(c.keys("")), 1)
}

func TestOtherProductsReuseOnlyWhatLastsAsLong(t *testing.T) {
	c := start(t, compatible)
	c.create(`{"url":"example.com/y","ttl":"1h"}`)
	c.create(`{"url":"example.com/s","ttl":"1h","forward_query":true}`)
	for range 2 {
		c.yourls("action=shorturl&url=example.com/y").is(200)
		c.shlink("POST /short-urls", `{"longUrl":"example.com/s","findIfExists":true}`).says(200, `"validUntil":null`)
		c.shlink("POST /short-urls", `{"longUrl":"example.com/s","findIfExists":true,"tags":["a"]}`).says(200, `"tags":["a"]`)
		equal(t, "the links", len(c.keys("")), 5)
	}
}
