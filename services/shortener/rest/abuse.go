package rest

import (
	"net/http"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/journal"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/web"
)

// maxReportBody holds the longest report with every character escaped.
const maxReportBody = 32 << 10

func (s *server) publicAbuseRoutes() []route {
	return []route{{method: http.MethodPost, path: "/reports", handle: s.fileReport, maxBody: maxReportBody}}
}

func (s *server) abuseRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/reports", handle: s.listReports, query: []string{"status", "limit", "cursor"}},
		{method: http.MethodPost, path: "/reports/:id/resolve", handle: s.resolveReport, maxBody: maxBody},
		{method: http.MethodPost, path: "/accounts/:id/takedown", handle: onAccount(s.takeDownAccount), maxBody: maxBody, heavy: true},
		{method: http.MethodDelete, path: "/accounts/:id/takedown", handle: onAccount(s.reinstateAccount), query: []string{"cursor"}, heavy: true},
		{method: http.MethodGet, path: "/audit", handle: s.listAudit, query: []string{"limit", "cursor"}},
		{method: http.MethodGet, path: "/links/:key/audit", handle: s.onLink(s.listHistory), query: []string{"domain", "limit", "cursor"}},
	}
}

func (s *server) fileReport(r *request) error {
	body, err := web.Decode[api.FileReport](r.body)
	if err != nil {
		return err
	}
	return r.replyEmpty(s.Abuse.FileReport(r.ctx, web.ClientAddress(r.gin.Request), body))
}

func (s *server) listReports(r *request) error {
	asked, err := r.paging()
	if err != nil {
		return err
	}
	page, err := s.Abuse.Reports(r.ctx, r.caller, r.query.Get("status"), asked)
	return reply(r, http.StatusOK, page, err)
}

func (s *server) resolveReport(r *request) error {
	id, err := pathID[journal.Entry](r, "id")
	if err != nil {
		return err
	}
	verdict, err := web.Decode[api.Verdict](r.body)
	if err != nil {
		return err
	}
	report, err := s.Abuse.Resolve(r.ctx, r.caller, id, verdict)
	return reply(r, http.StatusOK, report, err)
}

func (s *server) takeDownAccount(r *request, id link.AccountID) error {
	body, err := decodeOptional[api.AccountTakedown](r)
	if err != nil {
		return err
	}
	result, err := s.Abuse.TakeDownAccount(r.ctx, r.caller, id, body)
	return r.replyBulk(result, false, err)
}

func (s *server) reinstateAccount(r *request, id link.AccountID) error {
	result, err := s.Abuse.ReinstateAccount(r.ctx, r.caller, id, api.Cursor(r.query.Get("cursor")))
	return r.replyBulk(result, false, err)
}

func (s *server) listAudit(r *request) error {
	asked, err := r.paging()
	if err != nil {
		return err
	}
	page, err := s.Access.Audit(r.ctx, r.caller, asked)
	return reply(r, http.StatusOK, page, err)
}

func (s *server) listHistory(r *request, ref link.Ref) error {
	asked, err := r.paging()
	if err != nil {
		return err
	}
	page, err := s.Links.History(r.ctx, r.caller, ref, asked)
	return reply(r, http.StatusOK, page, err)
}
