package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

// Name names a link. Domain is a host, or empty for the default one.
type Name struct {
	Key    link.Key
	Domain string
}

// NameOf returns the name of a link that the server returned.
func NameOf(l api.Link) Name { return Name{Key: l.Key, Domain: l.Domain} }

func (n Name) request(method, suffix string) Request {
	return Request{Method: method, Path: "/links/" + url.PathEscape(string(n.Key)) + suffix, Query: query("domain", n.Domain)}
}

func idempotent(path, key string) Request {
	r := Request{Method: http.MethodPost, Path: path}
	if key != "" {
		r.Header = http.Header{api.IdempotencyKeyHeader: {key}}
	}
	return r
}

// Create makes a link. idempotencyKey may be empty.
func (c *Client) Create(ctx context.Context, body api.CreateLink, idempotencyKey string) (api.Link, error) {
	return send[api.Link](ctx, c, idempotent("/links", idempotencyKey), body)
}

// CreateBatch makes up to api.MaxBatch links. idempotencyKey may be empty.
func (c *Client) CreateBatch(ctx context.Context, links []api.CreateLink, idempotencyKey string) ([]api.BatchResult, error) {
	answer, err := send[api.BatchResults](ctx, c, idempotent("/batch", idempotencyKey), api.Batch{Links: links})
	return answer.Results, err
}

// Get returns a link.
func (c *Client) Get(ctx context.Context, name Name) (api.Link, error) {
	return call[api.Link](ctx, c, name.request(http.MethodGet, ""))
}

// ListQuery asks for a page of links. Zero fields are left to the server.
type ListQuery struct {
	Account, Tag, Status, Text string
	Limit                      int
	Cursor                     api.Cursor
}

// List returns a page of links.
func (c *Client) List(ctx context.Context, q ListQuery) (api.LinkPage, error) {
	values := query("account", q.Account, "tag", q.Tag, "status", q.Status, "q", q.Text, "cursor", string(q.Cursor))
	if q.Limit > 0 {
		values.Set("limit", strconv.Itoa(q.Limit))
	}
	return call[api.LinkPage](ctx, c, Request{Method: http.MethodGet, Path: "/links", Query: values})
}

// Update edits a link: whatever its version if ifVersion is 0.
func (c *Client) Update(ctx context.Context, name Name, patch api.PatchLink, ifVersion link.Version) (api.Link, error) {
	r := name.request(http.MethodPatch, "")
	if ifVersion != 0 {
		r.Header = http.Header{"If-Match": {`"` + strconv.FormatInt(int64(ifVersion), 10) + `"`}}
	}
	return send[api.Link](ctx, c, r, patch)
}

// Delete deletes a link.
func (c *Client) Delete(ctx context.Context, name Name) error {
	_, err := call[none](ctx, c, name.request(http.MethodDelete, ""))
	return err
}

// Restore brings a link back during its grace.
func (c *Client) Restore(ctx context.Context, name Name, lifetime api.Lifetime) (api.Link, error) {
	return send[api.Link](ctx, c, name.request(http.MethodPost, "/restore"), lifetime)
}

// TakeDown blocks a link's key.
func (c *Client) TakeDown(ctx context.Context, name Name, reason string) (api.Link, error) {
	return send[api.Link](ctx, c, name.request(http.MethodPost, "/takedown"), api.Takedown{Reason: reason})
}

// LiftTakedown reverses TakeDown.
func (c *Client) LiftTakedown(ctx context.Context, name Name) (api.Link, error) {
	return call[api.Link](ctx, c, name.request(http.MethodDelete, "/takedown"))
}

// BulkDelete does one step of deleting the selected links.
func (c *Client) BulkDelete(ctx context.Context, body api.Selection) (api.BulkResult, error) {
	return send[api.BulkResult](ctx, c, Request{Method: http.MethodPost, Path: "/bulk/delete"}, body)
}

// BulkExtend does one step of extending the selected links.
func (c *Client) BulkExtend(ctx context.Context, body api.BulkExtend) (api.BulkResult, error) {
	return send[api.BulkResult](ctx, c, Request{Method: http.MethodPost, Path: "/bulk/extend"}, body)
}
