package rest

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strconv"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/qr"
)

func reportParameters() []string { return []string{"from", "to", "interval", "tz", "format"} }

func (s *server) statsRoutes() []route {
	report := reportParameters()
	return []route{
		{method: http.MethodGet, path: "/links/:key/stats", handle: s.onLink(s.getReport), query: append([]string{"domain"}, report...)},
		{method: http.MethodGet, path: "/stats", handle: s.getOverview, query: append([]string{"account"}, report...)},
		{method: http.MethodGet, path: "/links/:key/qr", handle: s.onLink(s.getQRCode), query: []string{"domain", "format", "size"}},
	}
}

func (r *request) statsQuery() stats.Query {
	return stats.Query{From: r.query.Get("from"), To: r.query.Get("to"), Interval: r.query.Get("interval"), Zone: r.query.Get("tz")}
}

func (s *server) getReport(r *request, ref link.Ref) error {
	report, err := s.Links.Report(r.ctx, r.caller, ref, r.statsQuery())
	if err != nil {
		return err
	}
	return replyReport(r, &report, &report.Summary, report.WriteCSV)
}

func (s *server) getOverview(r *request) error {
	overview, err := s.Links.Overview(r.ctx, r.caller, r.query.Get("account"), r.statsQuery())
	if err != nil {
		return err
	}
	return replyReport(r, &overview, &overview.Summary, func(w io.Writer) error { return links.WriteOverviewCSV(w, overview) })
}

// replyReport gives the times in the report's summary in UTC as JSON, like all others, and in its zone as CSV.
func replyReport[T any](r *request, report *T, summary *stats.Summary, writeCSV func(io.Writer) error) error {
	switch r.query.Get("format") {
	case "", "json":
		summary.From, summary.To = summary.From.UTC(), summary.To.UTC()
		for i, point := range summary.Series {
			summary.Series[i].Start = point.Start.UTC()
		}
		return reply(r, http.StatusOK, report, nil)
	case "csv":
		var table bytes.Buffer
		if err := writeCSV(&table); err != nil {
			return err
		}
		r.gin.Header("Content-Disposition", `attachment; filename="clicks.csv"`)
		r.gin.Data(http.StatusOK, "text/csv; charset=utf-8", table.Bytes())
		return nil
	default:
		return link.Invalidf("format", "must be json or csv")
	}
}

func (s *server) getQRCode(r *request, ref link.Ref) error {
	shortURL, err := s.Links.ShortURL(r.ctx, r.caller, ref)
	if err != nil {
		return err
	}
	draw, contentType := qr.PNG, "image/png"
	switch r.query.Get("format") {
	case "", "png":
	case "svg":
		draw, contentType = qr.SVG, "image/svg+xml"
	default:
		return link.Invalidf("format", "must be png or svg")
	}
	// Text that isn't a number gives a size that is refused with the limits.
	size, _ := strconv.Atoi(cmp.Or(r.query.Get("size"), strconv.Itoa(qr.DefaultSize)))
	picture, err := draw(shortURL, size)
	if err == nil {
		r.gin.Data(http.StatusOK, contentType, picture)
	}
	return err
}
