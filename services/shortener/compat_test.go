package shortener

import (
	"bytes"
	"fmt"
	"log/slog"
	"mime/multipart"
	"net/http/httptest"
	"strings"
	"testing"

	"ginnel/pkg/api"
)

func compatible(o *Options) { o.Compat = []api.Product{api.YOURLS, api.Shlink} }

// raw is call for a route that the OpenAPI document doesn't have.
func (c client) raw(method, target, body string, headers ...string) answer {
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	a := answer{c.t, httptest.NewRecorder()}
	c.service.Handler().ServeHTTP(a, request)
	return a
}

func (c client) yourls(query string) answer {
	return c.raw("GET", api.YOURLSPath+"?signature="+string(c.key)+"&"+query, "")
}

func (c client) shlink(operation, body string, headers ...string) answer {
	method, path, _ := strings.Cut(operation, " ")
	return c.raw(method, "/rest/v3"+path, body, append(headers, "X-Api-Key", string(c.key))...)
}

func (a answer) says(status int, texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.is(status).Body.String(), text) {
			a.t.Errorf("%s is missing from %s", text, a.Body)
		}
	}
	return a
}

func TestOtherProductsAreOffUnlessNamed(t *testing.T) {
	c := start(t, func(o *Options) { o.Compat = []api.Product{api.Shlink} })
	c.yourls("action=version").is(404)
	c.raw("GET", "/rest/health", "").says(200, `"status":"pass"`)
}

func TestShareXAndPrivateBinShortenThroughYOURLS(t *testing.T) {
	var log bytes.Buffer
	c := start(t, compatible, func(o *Options) {
		o.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range map[string]string{"signature": adminKey, "action": "shorturl", "format": "simple", "url": "https://example.com/?a=1&b#key"} {
		_ = form.WriteField(name, value)
	}
	form.Close()
	short := c.raw("POST", api.YOURLSPath, body.String(), "Content-Type", form.FormDataContentType()).is(200).Body.String()
	l := c.call("GET /links/"+strings.TrimPrefix(short, "https://gin.test/"), "").is(200).link()
	if l.URL != "https://example.com/?a=1&b#key" || l.ExpiresAt != nil {
		t.Errorf("the link is %+v", l)
	}
	c.raw("POST", api.YOURLSPath+"?signature="+adminKey, "action=shorturl&format=json&url=https%3A%2F%2Fexample.com%2F%3Fa%3D1%26b%23key",
		"Content-Type", "application/x-www-form-urlencoded").
		says(200, `"status":"success"`, `"statusCode":"200"`, `"shorturl":"`+short+`"`, `"date":"2030-01-01 00:00:00","ip":""`)
	if !strings.Contains(log.String(), api.YOURLSPath) || strings.Contains(log.String(), adminKey) {
		t.Errorf("the log is:\n%s", &log)
	}
}

func TestYOURLSActions(t *testing.T) {
	c := start(t, compatible)
	c.others.clicks = 3
	c.yourls("action=shorturl&url=example.com/1&keyword=one&title=%3Cb%3E").says(200, "<result>", "<title>&lt;b&gt;</title>", "<keyword>one</keyword>")
	c.yourls("action=shorturl&url=example.com/2&keyword=two").is(200)
	for query, code := range map[string]string{"url=": "nourl", "url=https://gin.test/one": "noloop", "url=example.com/3&keyword=one": "keyword", "url=example.com&keyword=a+b": "keyword"} {
		c.yourls("format=json&action=shorturl&"+query).says(400, `"status":"fail"`, `"code":"error:`+code+`"`)
	}
	c.yourls("format=simple&action=expand&shorturl=https://gin.test/one").says(200, "https://example.com/1")
	c.yourls("format=json&action=url-stats&shorturl=two").says(200, `"link":{"shorturl":"https://gin.test/two"`, `"clicks":3`)
	c.yourls("format=json&action=stats&filter=last&limit=5&start=1").says(200, `"links":{"link_1":{"shorturl":"https://gin.test/one"`, `"total_links":2,"total_clicks":6`)
	c.yourls("action=stats&filter=last&limit=2").says(200, "<link_2><shorturl>https://gin.test/one<")
	c.yourls("format=json&action=db-stats").says(200, `"db-stats":{"total_links":2`)
	c.yourls("format=json&action=version").says(200, `"version":"1.10`)
	c.yourls("format=json&action=nothing").says(400, `"errorCode":"400"`)
	c.newAccount(`{"name":"x"}`).yourls("format=json&action=expand&shorturl=one").says(404, `"errorCode":"404"`)
	c.with("wrong").yourls("format=json&action=version").says(403, `"errorCode":"403"`, `"message"`)
}

func TestShlinkRoutes(t *testing.T) {
	c := start(t, compatible)
	const errorType = `"type":"https://shlink.io/api/error/`
	c.shlink("POST /short-urls", "longUrl=example.com&customSlug=a/b&tags[]=x&maxVisits=4&domain=two.test", "Content-Type", "application/x-www-form-urlencoded").
		says(200, `"shortUrl":"https://two.test/a/b"`, `"validUntil":null,"maxVisits":4`, `"domain":"two.test","title":null`, `"forwardQuery":true`)
	c.shlink("POST /short-urls", `{"longUrl":"example.org","customSlug":"a/b","domain":"two.test"}`).says(400, errorType+`non-unique-slug"`)
	c.shlink("POST /short-urls", `{"longUrl":"example.org","validUntil":"soon"}`).says(400, errorType+`invalid-data"`, `"validUntil: must be`)
	c.shlink("GET /short-urls/a/b", "").says(404, errorType+`short-url-not-found"`)
	c.with("wrong").shlink("GET /short-urls", "").says(401, errorType+`invalid-api-key"`)
	c.raw("GET", "/rest/v3/short-urls?apiKey="+adminKey, "").is(401)
	c.raw("GET", "/rest/v1/short-urls/shorten?format=txt&longUrl=example.net&apiKey="+adminKey, "").says(200, "https://gin.test/")

	for i := range 5 {
		c.shlink("POST /short-urls", fmt.Sprintf(`{"longUrl":"example.com/%d","customSlug":"n%[1]d","tags":["t%d","all"]}`, i, i%2)).is(200)
	}
	c.shlink("GET /short-urls?tags[]=all&page=3&itemsPerPage=2", "").
		says(200, `"shortCode":"n0"`, `{"currentPage":3,"pagesCount":3,"itemsPerPage":2,"itemsInCurrentPage":1,"totalItems":5}`)
	c.shlink("GET /short-urls?tags[]=t1&tags[]=x", "").says(200, `"totalItems":3`)
	c.shlink("GET /short-urls?tags[]=all&tags[]=t1&tagsMode=all&orderBy=shortCode-ASC", "").says(200, `"data":[{"shortCode":"n1"`, `"totalItems":2`)
	c.shlink("GET /short-urls?page=2147483647&itemsPerPage=2147483647", "").says(200, `"data":[]`)
	c.shlink("GET /short-urls?startDate=2030-01-01", "").says(400, "startDate: is not supported")
}
