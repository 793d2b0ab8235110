package client

import (
	"context"
	"maps"
	"net/http"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/stats"
)

// ReportRequest asks for a link's statistics.
func ReportRequest(name Name, q stats.Query) Request {
	return withStatsQuery(name.request(http.MethodGet, "/stats"), q)
}

// OverviewRequest asks for an account's statistics: the caller's own if account is empty.
func OverviewRequest(account string, q stats.Query) Request {
	return withStatsQuery(Request{Method: http.MethodGet, Path: "/stats", Query: query("account", account)}, q)
}

func withStatsQuery(r Request, q stats.Query) Request {
	maps.Copy(r.Query, query("from", q.From, "to", q.To, "interval", q.Interval, "tz", q.Zone))
	return r
}

// Report returns a link's statistics.
func (c *Client) Report(ctx context.Context, name Name, q stats.Query) (stats.Report, error) {
	return call[stats.Report](ctx, c, ReportRequest(name, q))
}

// Overview returns an account's statistics.
func (c *Client) Overview(ctx context.Context, account string, q stats.Query) (api.Overview, error) {
	return call[api.Overview](ctx, c, OverviewRequest(account, q))
}
