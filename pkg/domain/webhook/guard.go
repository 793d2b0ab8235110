package webhook

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
)

// dialTimeout bounds the try of one address, so that the next has time too.
const dialTimeout = 5 * time.Second

// ErrNotPublic is the guard's refusal of an address.
var ErrNotPublic = errors.New("its address is private or link-local, and GINNEL_WEBHOOK_ALLOWED_NETWORKS doesn't list it")

// reserved has the ranges that netip counts as global unicast, and that either aren't on the internet or can
// carry an IPv4 address inside.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"),
	// Azure's platform services have this public-looking address.
	netip.MustParsePrefix("168.63.129.16/32"),
	netip.MustParsePrefix("::/3"), netip.MustParsePrefix("2001::/32"), netip.MustParsePrefix("2002::/16"), netip.MustParsePrefix("fec0::/10"),
}

// Resolver finds a host's addresses. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Guard keeps webhooks from reaching into the network that Ginnel runs in. The zero value allows public addresses only.
type Guard struct {
	// Allowed are networks that may be reached although they aren't public.
	Allowed []netip.Prefix
	// Resolver is the system's when nil.
	Resolver Resolver
}

// Permits reports whether an address may be called.
func (g Guard) Permits(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	within := func(network netip.Prefix) bool { return network.Contains(address) }
	return slices.ContainsFunc(g.Allowed, within) ||
		(address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(reserved, within))
}

// Check refuses, with ErrInvalid, an address that can be seen to be wrong without a look-up.
func (g Guard) Check(url destination.URL) error {
	if _, err := http.NewRequest(http.MethodPost, string(url), nil); err != nil ||
		(!strings.HasPrefix(string(url), "https://") && !strings.HasPrefix(string(url), "http://")) {
		return link.Invalidf("url", "must be a plain http or https address")
	}
	if address, err := netip.ParseAddr(strings.Trim(url.Host(), "[]")); err == nil && !g.Permits(address) {
		return link.Invalidf("url", "%v", ErrNotPublic)
	}
	return nil
}

// Dial connects to the very address that it checked, so that a name can't change in between.
func (g Guard) Dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addresses, err := cmp.Or[Resolver](g.Resolver, net.DefaultResolver).LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	err = ErrNotPublic
	for _, address := range addresses {
		if !g.Permits(address) {
			continue
		}
		var conn net.Conn
		if conn, err = (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, net.JoinHostPort(address.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}
