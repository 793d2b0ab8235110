// Package compat serves the APIs of YOURLS and Shlink. It translates them to package core, and has no rules of its own.
package compat

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"ginnel/pkg/api"
	"ginnel/pkg/link"
	"ginnel/pkg/web"
	"ginnel/services/shortener/core"
)

const (
	maxBody = 128 << 10
	// requestTimeout leaves time for a scan.
	requestTimeout = 30 * time.Second
	// maxScanned is how many of an account's newest links page numbers and totals cover. Both cost a scan.
	maxScanned = 5000
	// maxScanPages bounds a scan whose pages are short, as those of a search in a cluster are.
	maxScanPages = 20
	// maxScans bounds the scans in progress, and so their memory.
	maxScans     = 4
	scanPatience = 2 * time.Second
)

// translator is what both APIs share.
type translator struct {
	rules *core.Service
	scans *core.Gate
}

// Mount adds the products' routes.
func Mount(engine *gin.Engine, rules *core.Service, products []api.Product) {
	shared := translator{rules: rules, scans: core.NewGate(maxScans, scanPatience)}
	if slices.Contains(products, api.YOURLS) {
		yourls{shared}.mount(engine)
	}
	if slices.Contains(products, api.Shlink) {
		shlink{shared}.mount(engine)
	}
}

// call is a request whose caller is known.
type call struct {
	gin    *gin.Context
	ctx    context.Context
	caller core.Caller
}

func (t translator) as(g *gin.Context, key string, handle func(call) error) error {
	ctx, cancel := context.WithTimeout(g.Request.Context(), requestTimeout)
	defer cancel()
	caller, err := t.rules.Authenticate(ctx, link.Token(key).Hash(), web.ClientAddress(g.Request))
	if err != nil {
		return err
	}
	return handle(call{gin: g, ctx: ctx, caller: caller})
}

// neverExpires is how links live in both products.
func neverExpires() api.Lifetime { return api.Lifetime{TTL: new("never")} }

// scan returns the caller's newest links. complete says that there are no more.
func (t translator) scan(c call, filter core.Filter) (links []api.Link, complete bool, err error) {
	leave, err := t.scans.Enter(c.ctx)
	if err != nil {
		return nil, false, err
	}
	defer leave()
	var cursor api.Cursor
	for pages := 0; pages < maxScanPages && len(links) < maxScanned; pages++ {
		page, err := t.rules.List(c.ctx, c.caller, filter, core.Paging{Limit: min(api.MaxPageSize, maxScanned-len(links)), Cursor: cursor})
		if links, cursor = append(links, page.Links...), page.NextCursor; err != nil || cursor == "" {
			return links, true, err
		}
	}
	return links, false, nil
}

// parseForm returns the query with the fields of a URL-encoded or multipart body, which come first.
func parseForm(request *http.Request, body []byte) (url.Values, error) {
	request.Body = io.NopCloser(bytes.NewReader(body))
	err := request.ParseForm()
	if err == nil {
		// The whole body fits the limit, so nothing goes to disk.
		err = request.ParseMultipartForm(maxBody)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, link.Invalidf("form", "is not encoded correctly")
	}
	return request.Form, nil
}

// wholeNumber reads a parameter that may be left out.
func wholeNumber(values url.Values, name string, otherwise int) (int, error) {
	if values.Get(name) == "" {
		return otherwise, nil
	}
	number, err := strconv.ParseInt(values.Get(name), 10, 32)
	if err != nil {
		return 0, link.Invalidf(name, "must be a whole number")
	}
	return int(number), nil
}

// window returns up to count links from start on.
func window(links []api.Link, start, count int) []api.Link {
	links = links[min(max(start, 0), len(links)):]
	return links[:min(max(count, 0), len(links))]
}

// undeleted takes a deleted link for none, because neither product has a grace.
func (t translator) undeleted(c call, ref link.Ref) (api.Link, error) {
	l, err := t.rules.Get(c.ctx, c.caller, ref)
	if err == nil && l.Status == link.StatusDeleted {
		return api.Link{}, link.Errorf(link.ErrNotFound, "the link is deleted")
	}
	return l, err
}
