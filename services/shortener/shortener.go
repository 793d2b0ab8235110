// Package shortener serves the JSON API. The rules are in package core; this one translates HTTP to them.
package shortener

import (
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"ginnel/pkg/api"
	"ginnel/pkg/platform/clock"
	"ginnel/services/shortener/compat"
	"ginnel/services/shortener/core"
	"ginnel/services/shortener/web"
)

// Options are what the service needs.
type Options struct {
	core.Options
	// CORSOrigins are the origins whose pages may call the API, or "*".
	CORSOrigins []string
	// Compat are the other products whose APIs are served too.
	Compat   []api.Product
	Registry prometheus.Registerer
}

// Service is the shortener.
type Service struct {
	rules  *core.Service
	engine *gin.Engine
	// heavy admits the requests that hold or change many links.
	heavy *core.Gate
}

// New returns the service. It has no background work.
func New(options Options) (*Service, error) {
	if options.Clock == nil {
		options.Clock = clock.System{}
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	engine, err := web.NewEngine(web.Options{CORSOrigins: options.CORSOrigins, Logger: options.Logger, Registry: options.Registry})
	if err != nil {
		return nil, err
	}
	document, err := api.OpenAPI(options.Sites.Default().Path)
	if err != nil {
		return nil, err
	}
	s := &Service{engine: engine, heavy: core.NewGate(maxHeavy, heavyPatience), rules: core.New(options.Options)}

	v1 := engine.Group(api.Prefix)
	s.mount(v1, s.anyone, documentRoutes(document))
	s.mount(v1, s.bearer, s.linkRoutes())
	s.mount(v1, s.bearer, s.statsRoutes())
	s.mount(v1, s.bearer, s.archiveRoutes())
	s.mount(v1, s.bearer, s.batchRoutes())
	s.mount(v1, s.bearer, s.transferRoutes())
	s.mount(v1, s.bearer, s.accountRoutes())
	s.mount(v1, s.bearer, s.serverRoutes())
	s.mount(v1, s.anyone, s.publicAbuseRoutes())
	s.mount(v1, s.bearer, s.abuseRoutes())
	s.mount(v1, s.bearer, s.webhookRoutes())
	compat.Mount(engine, s.rules, options.Compat)
	return s, nil
}

// Handler expects paths without the base URL's path, and the real client in RemoteAddr.
func (s *Service) Handler() http.Handler { return s.engine }

// Rules returns the rules behind the API, for the console to share.
func (s *Service) Rules() *core.Service { return s.rules }
