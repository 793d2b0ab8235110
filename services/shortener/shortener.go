// Package shortener serves the JSON API. The rules are in package core; this one translates HTTP to them.
package shortener

import (
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"ginnel/pkg/api"
	"ginnel/pkg/change"
	"ginnel/pkg/clock"
	"ginnel/pkg/destination"
	"ginnel/pkg/link"
	"ginnel/pkg/stats"
	"ginnel/pkg/web"
	"ginnel/services/shortener/core"
)

// Options are what the service needs.
type Options struct {
	Store    link.Store
	Accounts link.Accounts
	Plans    link.Plans
	Writer   *change.Writer
	Keys     link.KeySupply
	Totals   link.ClickTotals
	Reports  *stats.Reporter
	Limiter  link.Limiter
	Pool     link.PoolAdmin

	Sites        *link.Sites
	Destinations *destination.Rules
	Lifecycle    link.Lifecycle
	// DefaultTTL is the life of a link that names none. Its zero value is link.Never.
	DefaultTTL link.TTL
	// AdminKey, unless empty, is an admin key of the built-in account.
	AdminKey link.Token
	// RateLimit is requests a second for each key. 0 turns every rate limit off.
	RateLimit float64
	// ClientRateLimit is requests a second from each address. 0 means five times RateLimit.
	ClientRateLimit float64
	// DefaultQuota is given to new accounts that name none. 0 means no limit.
	DefaultQuota int64
	// CORSOrigins are the origins whose pages may call the API, or "*".
	CORSOrigins []string
	// ScratchDir is where imports keep their temporary files. Empty means the system's folder for those.
	ScratchDir string

	Clock    clock.Clock
	Logger   *slog.Logger
	Registry prometheus.Registerer
}

// Service is the shortener.
type Service struct {
	rules  *core.Service
	engine *gin.Engine
	// heavy admits the requests that hold or change many links.
	heavy *core.Gate
	// uploads admits the imports that have a file in scratchDir.
	uploads    *core.Gate
	scratchDir string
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
	s := &Service{engine: engine, heavy: core.NewGate(maxHeavy, heavyPatience), rules: core.New(core.Options{
		Store: options.Store, Accounts: options.Accounts, Plans: options.Plans, Writer: options.Writer,
		Keys: options.Keys, Totals: options.Totals, Reports: options.Reports, Limiter: options.Limiter, Pool: options.Pool,
		Sites: options.Sites, Destinations: options.Destinations, Lifecycle: options.Lifecycle,
		DefaultTTL: options.DefaultTTL, AdminKey: options.AdminKey, DefaultQuota: options.DefaultQuota,
		RateLimit: options.RateLimit, ClientRateLimit: options.ClientRateLimit,
		ScratchDir: options.ScratchDir, Clock: options.Clock, Logger: options.Logger,
	})}
	s.uploads, s.scratchDir = core.NewGate(core.MaxImports, core.TransferPatience), options.ScratchDir

	v1 := engine.Group(api.Prefix)
	s.mount(v1, s.anyone, documentRoutes(document))
	s.mount(v1, s.bearer, s.linkRoutes())
	s.mount(v1, s.bearer, s.statsRoutes())
	s.mount(v1, s.bearer, s.batchRoutes())
	s.mount(v1, s.bearer, s.transferRoutes())
	s.mount(v1, s.bearer, s.accountRoutes())
	s.mount(v1, s.bearer, s.serverRoutes())
	return s, nil
}

// Handler expects paths without the base URL's path, and the real client in RemoteAddr.
func (s *Service) Handler() http.Handler { return s.engine }

// Rules returns the rules behind the API, for the console to share.
func (s *Service) Rules() *core.Service { return s.rules }
