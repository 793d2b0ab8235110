package clientip_test

import (
	"net"
	"net/netip"
	"testing"

	"github.com/valyala/fasthttp"

	"ginnel/pkg/part/clientip"
)

func requestFrom(peer string, forwarded ...string) *fasthttp.RequestCtx {
	request := &fasthttp.RequestCtx{}
	request.Init(&fasthttp.Request{}, &net.TCPAddr{IP: net.ParseIP(peer)}, nil)
	for _, line := range forwarded {
		request.Request.Header.Add("X-Forwarded-For", line)
	}
	return request
}

func TestClient(t *testing.T) {
	resolver := clientip.NewResolver([]netip.Prefix{
		netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fd00::/8"), netip.MustParsePrefix("::ffff:172.16.0.0/108"),
	})
	for _, c := range []struct {
		name, peer string
		forwarded  []string
		want       string
		proxied    bool
		malformed  bool
	}{
		{"untrusted peer", "192.0.2.1", []string{"198.51.100.1"}, "192.0.2.1", false, false},
		{"no header", "10.0.0.1", nil, "10.0.0.1", true, false},
		{"the client's own claim", "10.0.0.1", []string{"203.0.113.9, 192.0.2.1"}, "192.0.2.1", true, false},
		{"two proxies", "fd00::1", []string{"203.0.113.9,192.0.2.1 , 10.0.0.2,"}, "192.0.2.1", true, false},
		{"several lines", "10.0.0.1", []string{"203.0.113.9", "192.0.2.1", "10.0.0.2"}, "192.0.2.1", true, false},
		{"all trusted", "10.0.0.1", []string{"10.0.0.3, 10.0.0.2"}, "10.0.0.3", true, false},
		{"port", "10.0.0.1", []string{"192.0.2.1:4711"}, "192.0.2.1", true, false},
		{"IPv6", "10.0.0.1", []string{"2001:db8::1"}, "2001:db8::1", true, false},
		{"IPv6 with a port", "10.0.0.1", []string{"[2001:db8::1]:4711"}, "2001:db8::1", true, false},
		{"mapped", "172.16.0.1", []string{"::ffff:192.0.2.1"}, "192.0.2.1", true, false},
		{"malformed hop", "10.0.0.1", []string{"203.0.113.9, unknown, 10.0.0.2"}, "10.0.0.2", true, true},
		{"lone bracket", "10.0.0.1", []string{"["}, "10.0.0.1", true, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			request := requestFrom(c.peer, c.forwarded...)
			if got, proxied := resolver.Client(request); got.String() != c.want || proxied != c.proxied {
				t.Errorf("got %s, %t; want %s, %t", got, proxied, c.want, c.proxied)
			}
			if allocs := testing.AllocsPerRun(100, func() { resolver.Client(request) }); allocs > 0 && !c.malformed {
				t.Errorf("%v allocations", allocs)
			}
		})
	}
}

func TestANilResolverBelievesNobody(t *testing.T) {
	var resolver *clientip.Resolver
	if got, proxied := resolver.Client(requestFrom("127.0.0.1", "192.0.2.1")); got.String() != "127.0.0.1" || proxied {
		t.Errorf("got %s, %t", got, proxied)
	}
}

func TestBucket(t *testing.T) {
	for address, want := range map[string]string{
		"192.0.2.1":            "api:192.0.2.1",
		"::ffff:192.0.2.1":     "api:192.0.2.1",
		"2001:db8:1:2:3:4:5:6": "api:2001:db8:1:2::",
	} {
		if got := clientip.Bucket("api", netip.MustParseAddr(address)); string(got) != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
