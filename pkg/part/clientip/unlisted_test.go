package clientip_test

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"ginnel/pkg/part/clientip"
	"ginnel/pkg/testing/testclock"
)

func requestWith(peer, header, value string) *fasthttp.RequestCtx {
	request := &fasthttp.RequestCtx{}
	request.Init(&fasthttp.Request{}, &net.TCPAddr{IP: net.ParseIP(peer)}, nil)
	request.Request.Header.SetHost("upstream")
	request.Request.Header.Set(header, value)
	return request
}

func trustingOneProxy() *clientip.Resolver {
	return clientip.NewResolver([]netip.Prefix{netip.MustParsePrefix("10.0.0.1/32")})
}

func TestOnlyATrustedProxyNamesTheHost(t *testing.T) {
	for _, test := range []struct{ peer, forwarded, want string }{
		{"10.0.0.1", "go.example", "go.example"},
		{"10.0.0.1", "go.example:8443 , inner", "go.example:8443"},
		{"10.0.0.1", "", "upstream"},
		{"10.0.0.2", "go.example", "upstream"},
	} {
		if got := trustingOneProxy().Host(requestWith(test.peer, "X-Forwarded-Host", test.forwarded)); string(got) != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestAPrivateProxyThatIsNotListedIsNoticed(t *testing.T) {
	for _, test := range []struct {
		peer, header string
		noticed      bool
	}{
		{"127.0.0.1", "X-Forwarded-For", true},
		{"::1", "Forwarded", true},
		{"172.17.0.1", "X-Real-IP", true},
		{"100.64.3.4", "X-Forwarded-Host", true},
		{"fd00::1", "X-Forwarded-For", true},
		{"10.0.0.1", "X-Forwarded-For", false},
		{"203.0.113.9", "X-Forwarded-For", false},
		{"127.0.0.1", "Accept", false},
	} {
		resolver := trustingOneProxy()
		_, isNews := resolver.Notice(requestWith(test.peer, test.header, "198.51.100.7"), time.Now)
		if shown := resolver.Unlisted(time.Now()).String() == test.peer; isNews != test.noticed || shown != test.noticed {
			t.Errorf("%+v: logged %t, shown %t", test, isNews, shown)
		}
	}
}

func TestAProxyIsNewsOnceAnHourAndForgottenAfterADay(t *testing.T) {
	resolver, request, at := trustingOneProxy(), requestWith("10.0.0.2", "X-Forwarded-For", "198.51.100.7"), testclock.NewManual(time.Now())
	for i, want := range []bool{true, false, true} {
		if _, isNews := resolver.Notice(request, at.Now); isNews != want {
			t.Errorf("after %d half hours, news is %t", i, isNews)
		}
		at.Advance(30 * time.Minute)
	}
	if proxy := resolver.Unlisted(at.Now().Add(24 * time.Hour)); proxy.IsValid() {
		t.Errorf("%s is still shown", proxy)
	}
}
