package client

import (
	"context"
	"net/http"
	"net/url"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
)

func archiveRequest(method string, id link.ID, suffix string) Request {
	return Request{Method: method, Path: "/archive/" + id.String() + suffix, Query: url.Values{}}
}

// Archived returns a link of the archive.
func (c *Client) Archived(ctx context.Context, id link.ID) (api.Link, error) {
	return call[api.Link](ctx, c, archiveRequest(http.MethodGet, id, ""))
}

// EraseArchived erases a link of the archive, with its statistics.
func (c *Client) EraseArchived(ctx context.Context, id link.ID) error {
	_, err := call[none](ctx, c, archiveRequest(http.MethodDelete, id, ""))
	return err
}

// ArchivedReportRequest asks for the statistics of a link of the archive.
func ArchivedReportRequest(id link.ID, q stats.Query) Request {
	return withStatsQuery(archiveRequest(http.MethodGet, id, "/stats"), q)
}

// ArchivedReport returns the statistics of a link of the archive.
func (c *Client) ArchivedReport(ctx context.Context, id link.ID, q stats.Query) (stats.Report, error) {
	return call[stats.Report](ctx, c, ArchivedReportRequest(id, q))
}
