package rest

import "net/http"

func documentRoutes(document []byte) []route {
	return []route{{method: http.MethodGet, path: "/openapi.json", handle: func(r *request) error {
		r.gin.Data(http.StatusOK, "application/json", document)
		return nil
	}}}
}

func (s *server) serverRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/domains", handle: s.listDomains},
		{method: http.MethodGet, path: "/pool", handle: s.getPool},
		{method: http.MethodPost, path: "/pool/resume", handle: s.resumePool},
	}
}

func (s *server) listDomains(r *request) error {
	return reply(r, http.StatusOK, s.Access.Domains(r.caller), nil)
}

func (s *server) getPool(r *request) error {
	pool, err := s.Links.Pool(r.ctx, r.caller)
	return reply(r, http.StatusOK, pool, err)
}

func (s *server) resumePool(r *request) error {
	pool, err := s.Links.ResumePool(r.ctx, r.caller)
	return reply(r, http.StatusOK, pool, err)
}
