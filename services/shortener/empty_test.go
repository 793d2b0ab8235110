package shortener

import (
	"fmt"
	"strings"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

func TestNoRouteTakesAnEmptyParameter(t *testing.T) {
	admin := start(t)
	admin.create(`{"url":"example.com","alias":"a"}`)
	tried := 0
	for template, item := range document().Paths.Map() {
		path := strings.NewReplacer("{key}", "a", "{id}", admin.account.String()).Replace(template)
		emptied := strings.NewReplacer("{key}", "", "{id}", "", "{key_id}", "").Replace(template)
		for method, operation := range item.Operations() {
			for _, parameter := range append(item.Parameters, operation.Parameters...) {
				if name := parameter.Value.Name; parameter.Value.In == "query" && name != "cursor" {
					admin.call(fmt.Sprintf("%s %s?%s=", method, path, name), "").fails(400, name+": is empty")
					tried++
				}
			}
			if a := admin.raw(method, api.Prefix+emptied, "", "Authorization", "Bearer "+adminKey); emptied != template && a.Code/100 != 4 {
				t.Errorf("%s %s answered %d", method, emptied, a.Code)
			}
		}
	}
	equal(t, "whether the document's parameters were found", tried > 30, true)
	equal(t, "from an empty cursor", admin.keys("?cursor="), []link.Key{"a"})
}

func TestAnEmptyValueSelectsNoLinks(t *testing.T) {
	c := start(t, compatible)
	c.create(`{"url":"example.com","alias":"a","tags":["x"],"ttl":"1h"}`)
	for _, empty := range []string{`""`, `null`} {
		for route, more := range map[string]string{"POST /bulk/delete": "", "POST /bulk/extend": `,"ttl":"9d"`} {
			c.call(route, fmt.Sprintf(`{"account":%q,"tag":%s%s}`, c.account, empty, more)).fails(400, "tag: is empty")
			c.call(route, fmt.Sprintf(`{"tag":"x","account":%s%s}`, empty, more)).fails(400, "account: is empty")
		}
	}
	c.call("POST /bulk/delete", `{"tag":7}`).fails(400, "tag: must be a string")
	equal(t, "the link's version", c.stored("a").Version, 1)
	equal(t, "from an empty cursor", decode[api.BulkResult](c.call("POST /bulk/delete", `{"tag":"x","cursor":"","dry_run":true}`).is(200)).Matched, 1)
	c.shlink("GET /short-urls?tags[]=", "").says(400, "tags[]: is empty")
	c.shlink("GET /short-urls?tags[]=x&tags[]=y&tagsMode=", "").says(400, "tagsMode: is empty")
	c.shlink("DELETE /short-urls/", "").is(404)
	c.yourls("action=url-stats&shorturl=").is(404)
}
