// Package redirect answers visits to short links: from the process cache, then the shared cache, then the store.
package redirect

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"ginnel/pkg/click"
	"ginnel/pkg/clientip"
	"ginnel/pkg/clock"
	"ginnel/pkg/link"
	"ginnel/pkg/linkcache"
)

// Options are what a Service needs. Local, Store, Sites and Clicks are required.
type Options struct {
	Local *linkcache.Cache
	// Shared is nil where there is only one process.
	Shared    link.Cache
	Store     link.Reader
	Sites     *link.Sites
	Lifecycle link.Lifecycle
	Clicks    click.Recorder
	// Limiter bounds the reads that each client causes in other regions. Nil turns that limit off.
	Limiter link.Limiter
	Clients *clientip.Resolver
	// CountryHeader names the header in which a trusted proxy gives the visitor's country, or is empty.
	CountryHeader string
	Clock         clock.Clock
	Logger        *slog.Logger
	Registry      prometheus.Registerer
}

// Service serves redirects. With a shared cache, Run must be running to keep that filled.
type Service struct {
	options Options
	metrics *metrics
	shared  *sharedCache
	nearby  *lane
	home    *lane
	// buffers hold paths while they are decoded.
	buffers sync.Pool
}

// New returns a service.
func New(options Options) *Service {
	options.Clock = cmp.Or[clock.Clock](options.Clock, clock.System{})
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &Service{options: options, metrics: newMetrics(options.Registry)}
	s.buffers.New = func() any { return new([maxPathBytes]byte) }
	s.nearby = newLane(options, link.Nearby, nearbyReads, s.readNearby)
	s.home = newLane(options, link.AtHome, homeReads, s.readAtHome)
	if options.Shared != nil {
		s.shared = newSharedCache(options, s.metrics.warmed)
	}
	return s
}

// Run fills the shared cache, and warms it after an outage, until the context ends.
func (s *Service) Run(ctx context.Context) {
	if s.shared == nil {
		<-ctx.Done()
		return
	}
	var loops sync.WaitGroup
	loops.Go(func() { s.shared.watch(ctx) })
	s.shared.fill(ctx)
	loops.Wait()
}

// Handle answers one request. It doesn't allocate for a link that is fresh in the process cache.
func (s *Service) Handle(request *fasthttp.RequestCtx) {
	start := time.Now()
	s.metrics.observe(s.route(request), time.Since(start))
}

func (s *Service) route(request *fasthttp.RequestCtx) outcome {
	if !request.IsGet() && !request.IsHead() {
		return refuseMethod(request)
	}
	uri := request.URI()
	site := s.options.Sites.ForHost(withoutPort(uri.Host()))
	path := uri.PathOriginal()
	if len(path) > maxPathBytes {
		return unknown(request, site)
	}
	if bytes.IndexByte(path, '%') >= 0 {
		buffer := s.buffers.Get().(*[maxPathBytes]byte)
		defer s.buffers.Put(buffer)
		path = appendUnescaped(buffer[:0], path)
	}
	switch typed := typedKey(path, site); {
	case typed == "":
		return root(request, site)
	case link.IsReservedPath(typed):
		return reserved(request, typed)
	default:
		return s.visit(request, site, typed)
	}
}

// withoutPort spares Sites.ForHost its slow way.
func withoutPort(host []byte) []byte {
	if colon := bytes.LastIndexByte(host, ':'); colon >= 0 && host[len(host)-1] != ']' {
		return host[:colon]
	}
	return host
}

func (s *Service) visit(request *fasthttp.RequestCtx, site *link.Site, typed string) outcome {
	search := search{service: s, request: request, domain: site.Domain, now: s.options.Clock.Now()}
	target, err := search.match(typed)
	switch {
	case err != nil:
		return fail(request, err)
	case target == nil:
		return unknown(request, site)
	case target.LiveAt(search.now):
		s.record(request, target, search.now, false)
		sendTo(request, target.URL)
		return outcomeRedirected
	}
	if s.options.Lifecycle.InGrace(*target, search.now) {
		s.record(request, target, search.now, true)
	}
	sendPage(request, fasthttp.StatusGone, gonePage)
	return outcomeGone
}

func (s *Service) record(request *fasthttp.RequestCtx, target *link.Target, now time.Time, inGrace bool) {
	if request.IsHead() {
		return
	}
	header := &request.Request.Header
	client, proxied := s.options.Clients.Client(request)
	visit := click.Visit{
		Link: target.ID, Owner: target.Owner, At: now, InGrace: inGrace,
		Client: client, Agent: header.UserAgent(), Referrer: header.Referer(),
	}
	if proxied && s.options.CountryHeader != "" {
		visit.Country = header.Peek(s.options.CountryHeader)
	}
	s.options.Clicks.Record(visit)
}
