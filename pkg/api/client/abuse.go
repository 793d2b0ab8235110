package client

import (
	"context"
	"net/http"
	"strconv"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
)

// FileReport reports a link as harmful.
func (c *Client) FileReport(ctx context.Context, body api.FileReport) error {
	_, err := send[none](ctx, c, Request{Method: http.MethodPost, Path: "/reports"}, body)
	return err
}

// Reports returns a page of the review queue.
func (c *Client) Reports(ctx context.Context, status string, cursor api.Cursor) (api.ReportPage, error) {
	return call[api.ReportPage](ctx, c, Request{Method: http.MethodGet, Path: "/reports", Query: query("status", status, "cursor", string(cursor))})
}

// Resolve closes a report.
func (c *Client) Resolve(ctx context.Context, id journal.EntryID, verdict api.Verdict) (api.Report, error) {
	return send[api.Report](ctx, c, Request{Method: http.MethodPost, Path: "/reports/" + id.String() + "/resolve"}, verdict)
}

// TakeDownAccount does one step of taking down an account's links.
func (c *Client) TakeDownAccount(ctx context.Context, id link.AccountID, body api.AccountTakedown) (api.BulkResult, error) {
	return send[api.BulkResult](ctx, c, Request{Method: http.MethodPost, Path: accountPath(id) + "/takedown"}, body)
}

// ReinstateAccount does one step of reversing TakeDownAccount.
func (c *Client) ReinstateAccount(ctx context.Context, id link.AccountID, cursor api.Cursor) (api.BulkResult, error) {
	return call[api.BulkResult](ctx, c, Request{Method: http.MethodDelete, Path: accountPath(id) + "/takedown", Query: query("cursor", string(cursor))})
}

// Audit returns a page of the changes to a link or, with a zero name, to the install.
func (c *Client) Audit(ctx context.Context, about Name, limit int, cursor api.Cursor) (api.AuditPage, error) {
	r := about.request(http.MethodGet, "/audit")
	if about.Key == "" {
		r.Path = "/audit"
	}
	r.Query = query("domain", about.Domain, "limit", strconv.Itoa(limit), "cursor", string(cursor))
	return call[api.AuditPage](ctx, c, r)
}
