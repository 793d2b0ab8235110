package shortener

import (
	"strings"
	"testing"

	"ginnel/pkg/domain/link"
)

func TestEndlessListsAreRefusedByEveryRoute(t *testing.T) {
	c := start(t)
	repeated := func(item string, count int) string {
		return "[" + strings.Repeat(`"`+item+`",`, count-1) + `"` + item + `"]`
	}
	tooMany := link.MaxListItems + 1
	tagged := func(count int) string { return `{"url":"https://example.com/","tags":` + repeated("a", count) + `}` }
	key := string(c.create(tagged(1)).Key)
	for _, test := range []struct{ operation, body, field string }{
		{"POST /links", tagged(tooMany), "tags"},
		{"PATCH /links/" + key, `{"tags":` + repeated("a", tooMany) + `}`, "tags"},
		{"POST /accounts", `{"name":"a","scopes":` + repeated("read", tooMany) + `}`, "scopes"},
		{"POST /accounts", `{"name":"a","domains":` + repeated("a", tooMany) + `}`, "domains"},
		{"POST /webhooks", `{"url":"https://example.com/","events":` + repeated("new_url", tooMany) + `}`, "events"},
	} {
		c.call(test.operation, test.body).fails(400, test.field+": has more than 256 items")
	}
	statuses, _ := c.call("POST /batch", batch(tagged(1), tagged(tooMany), tagged(100_000))).results()
	equal(t, "the statuses of a batch", statuses, []int{201, 400, 413})
}
