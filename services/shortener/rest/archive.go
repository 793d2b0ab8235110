package rest

import "net/http"

func (s *server) archiveRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/archive/:id", handle: s.getArchived},
		{method: http.MethodDelete, path: "/archive/:id", handle: s.eraseArchived},
		{method: http.MethodGet, path: "/archive/:id/stats", handle: s.getArchivedReport, query: reportParameters()},
	}
}

func (s *server) getArchived(r *request) error {
	l, err := s.Links.Archived(r.ctx, r.caller, r.gin.Param("id"))
	return r.replyLink(http.StatusOK, l, err)
}

func (s *server) eraseArchived(r *request) error {
	return r.replyEmpty(s.Links.EraseArchived(r.ctx, r.caller, r.gin.Param("id")))
}

func (s *server) getArchivedReport(r *request) error {
	report, err := s.Links.ArchivedReport(r.ctx, r.caller, r.gin.Param("id"), r.statsQuery())
	if err != nil {
		return err
	}
	return replyReport(r, &report, &report.Summary, report.WriteCSV)
}
