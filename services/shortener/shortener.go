// Package shortener serves the JSON API. The rules are in package core; this one translates HTTP to them.
package shortener

import (
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"ginnel/pkg/change"
	"ginnel/pkg/clock"
	"ginnel/pkg/destination"
	"ginnel/pkg/link"
)

// Options are what the service needs.
type Options struct {
	Store    link.Store
	Accounts link.Accounts
	Plans    link.Plans
	Writer   *change.Writer
	Keys     link.KeySupply
	Totals   link.ClickTotals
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
	// ClientRateLimit is requests a second from each address with a key that isn't known to be good. 0 means 10.
	ClientRateLimit float64
	// DefaultQuota is given to new accounts that name none. 0 means no limit.
	DefaultQuota int64
	// CORSOrigins are the origins whose pages may call the API, or "*".
	CORSOrigins []string

	Clock    clock.Clock
	Logger   *slog.Logger
	Registry prometheus.Registerer
}

// Service is the shortener.
type Service struct {
	engine *gin.Engine
}

// New returns the service. It has no background work.
func New(Options) (*Service, error) { return &Service{engine: gin.New()}, nil }

// Handler expects paths without the base URL's path, and the real client in RemoteAddr.
func (s *Service) Handler() http.Handler { return s.engine }
