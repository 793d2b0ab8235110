package app

import (
	"net/http"

	"ginnel/services/shortener"
)

// withConsole returns the handler of everything that the shortener serves.
func (s *Server) withConsole(_ *backend, _ *services, service *shortener.Service) (http.Handler, error) {
	return service.Handler(), nil
}
