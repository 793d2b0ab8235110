package clientip

import (
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// noticeInterval keeps a proxy that isn't listed from flooding the log.
	noticeInterval = time.Hour
	// sightingLifetime outlasts noticeInterval, so that a proxy with any traffic stays in view.
	sightingLifetime = 24 * time.Hour
)

var (
	forwardingHeaders = []string{fasthttp.HeaderXForwardedFor, fasthttp.HeaderXForwardedHost, fasthttp.HeaderForwarded, "X-Real-Ip"}
	// sharedSpace is private in all but name: clouds, overlay networks and some clusters use it.
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")
)

// sighting is a request from a proxy that isn't trusted.
type sighting struct {
	proxy netip.Addr
	at    time.Time
}

// Notice looks for forwarding headers from a peer that is on a private network and isn't trusted: most likely the
// operator's own proxy. A public peer could be anybody. It returns the peer at most once in noticeInterval, and
// doesn't allocate otherwise.
func (r *Resolver) Notice(request *fasthttp.RequestCtx, now func() time.Time) (proxy netip.Addr, isNews bool) {
	proxy = peerOf(request)
	if r == nil || !isInternal(proxy) || r.trusts(proxy) || !isForwarded(request) {
		return proxy, false
	}
	last := r.unlisted.Load()
	if last != nil && now().Sub(last.at) < noticeInterval {
		return proxy, false
	}
	return proxy, r.unlisted.CompareAndSwap(last, &sighting{proxy: proxy, at: now()})
}

// Unlisted returns the proxy that Notice has lately seen, or the zero address.
func (r *Resolver) Unlisted(now time.Time) netip.Addr {
	if last := r.unlisted.Load(); last != nil && now.Sub(last.at) < sightingLifetime {
		return last.proxy
	}
	return netip.Addr{}
}

func isInternal(peer netip.Addr) bool {
	return peer.IsLoopback() || peer.IsPrivate() || peer.IsLinkLocalUnicast() || sharedSpace.Contains(peer)
}

func isForwarded(request *fasthttp.RequestCtx) bool {
	for _, name := range forwardingHeaders {
		if len(request.Request.Header.Peek(name)) > 0 {
			return true
		}
	}
	return false
}
