package shortener

import "net/http"

func (s *Service) archiveRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/archive/:id", handle: s.getArchived},
		{method: http.MethodDelete, path: "/archive/:id", handle: s.eraseArchived},
		{method: http.MethodGet, path: "/archive/:id/stats", handle: s.getArchivedReport, query: reportParameters()},
	}
}

func (s *Service) getArchived(r *request) error {
	l, err := s.rules.Archived(r.ctx, r.caller, r.gin.Param("id"))
	return r.replyLink(http.StatusOK, l, err)
}

func (s *Service) eraseArchived(r *request) error {
	return r.replyEmpty(s.rules.EraseArchived(r.ctx, r.caller, r.gin.Param("id")))
}

func (s *Service) getArchivedReport(r *request) error {
	report, err := s.rules.ArchivedReport(r.ctx, r.caller, r.gin.Param("id"), r.statsQuery())
	if err != nil {
		return err
	}
	return replyReport(r, &report, &report.Summary, report.WriteCSV)
}
