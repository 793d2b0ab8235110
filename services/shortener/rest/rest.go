// Package rest serves the JSON API. It translates HTTP to the use cases, and has no rules of its own.
package rest

import (
	"github.com/gin-gonic/gin"

	"ginnel/pkg/api"
	"ginnel/services/shortener/abuse"
	"ginnel/services/shortener/access"
	"ginnel/services/shortener/gate"
	"ginnel/services/shortener/hooks"
	"ginnel/services/shortener/links"
	"ginnel/services/shortener/transfer"
)

// Options are what the API needs.
type Options struct {
	Access   *access.Service
	Links    *links.Service
	Abuse    *abuse.Service
	Hooks    *hooks.Service
	Transfer *transfer.Service
	// Heavy admits the requests that hold or change many links.
	Heavy *gate.Gate
	// Path is that of the base URL.
	Path string
}

type server struct{ Options }

// Mount adds the API's routes.
func Mount(engine *gin.Engine, options Options) error {
	document, err := api.OpenAPI(options.Path)
	if err != nil {
		return err
	}
	s := &server{options}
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
	return nil
}
