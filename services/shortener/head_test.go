package shortener

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

func TestHeadAnswersAsGetDoes(t *testing.T) {
	c := start(t, compatible)
	c.create(`{"url":"example.com","alias":"a"}`)
	fill := strings.NewReplacer(":key", "a", ":id", c.account.String(), "*code", "a", api.YOURLSPath, api.YOURLSPath+"?action=expand&shorturl=a&signature="+adminKey)
	answered := 0
	for _, route := range c.service.engine.Routes() {
		if route.Method != http.MethodGet {
			continue
		}
		for _, key := range []string{adminKey, "wrong"} {
			target, headers := fill.Replace(route.Path), []string{"Authorization", "Bearer " + key, "X-Api-Key", key}
			get, head := c.raw(http.MethodGet, target, "", headers...), c.raw(http.MethodHead, target, "", headers...)
			equal(t, "the status of "+target, head.Code, get.Code)
			equal(t, "the headers of "+target, head.Header(), get.Header())
			if head.Code == http.StatusOK {
				answered++
			}
		}
	}
	equal(t, "whether the routes were found", answered > 30, true)
}

// unscanned fails the test that reads all of its links.
type unscanned struct {
	link.Store
	t *testing.T
}

func (s unscanned) Scan(context.Context, func(link.Link) error) error {
	s.t.Error("the store was scanned")
	return nil
}

func TestHeadMakesNoLinkAndNoExport(t *testing.T) {
	c := start(t, compatible, func(o *Options) { o.Store = unscanned{o.Store, t} })
	reader := c.newAccount(`{"name":"r","scopes":["read"]}`)
	for _, target := range []string{
		api.YOURLSPath + "?action=shorturl&url=https://example.com/&signature=",
		"/rest/v3/short-urls/shorten?longUrl=https://example.com/&apiKey=",
	} {
		c.raw(http.MethodHead, target+adminKey, "").is(200)
		c.raw(http.MethodHead, target+string(reader.key), "").is(403)
	}
	equal(t, "links", c.keys(""), nil)
	// There are more of these than turns for exports.
	for range 10 {
		equal(t, "the export", c.raw(http.MethodHead, api.Prefix+"/export", "", "Authorization", "Bearer "+adminKey).is(200).Body.String(), "")
	}
	c.raw(http.MethodHead, api.Prefix+"/export?format=xml", "", "Authorization", "Bearer "+adminKey).is(400)
}
