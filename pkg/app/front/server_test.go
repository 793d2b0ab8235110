package front

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

func says(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, name, " ", r.URL.Path) }
}

func TestRouting(t *testing.T) {
	c := start(t, Options{Health: says("health")}, says("api")).dial()
	for target, want := range map[string]string{
		"/api/v1/links": "api /api/v1/links", "/s/api/v1/links": "api /api/v1/links", "/-": "api /-", "/s/-/?a": "api /-/",
		"/-/health": "health /-/health", "/s/-/health?a": "health /-/health", "http://go.example/s/api/x": "api /api/x",
		"/apiary": "redirect", "/-x": "redirect", "/s": "redirect", "/sapi/x": "redirect", "/x/../api/x": "redirect",
	} {
		c.send(head("GET "+target)).expect(200, want)
	}
}

func TestPathsOfAServiceThatDoesNotRunAre404(t *testing.T) {
	f := start(t, Options{Health: says("health")}, nil)
	f.dial().send(head("GET /api/v1/links")).expect(404, "Not Found")
	f.dial().send(head("GET /-/health")).expect(200, "health")
}

func TestAPanicInARedirectIsA500(t *testing.T) {
	f := start(t, Options{Redirect: func(*fasthttp.RequestCtx) { panic("a bug") }}, nil)
	f.dial().send(head("GET /key")).expect(500, "Internal Server Error")
}

func TestRequestsThatCannotBeRead(t *testing.T) {
	f := start(t, Options{}, says("api"))
	cookie := func(size int) string { return "Cookie: a=" + strings.Repeat("x", size) }
	for target, contentType := range map[string]string{
		"/key": "text/plain; charset=utf-8", "/api/x": "application/problem+json", "/s/api/x": "application/problem+json",
	} {
		reused := f.dial()
		reused.send(head("GET /-/", cookie(32<<10))).expect(200, "api")
		for _, a := range []answer{
			reused.send(head("GET "+target, cookie(200<<10))).expect(431, "limit of 40960 bytes"),
			f.dial().send(head("POST "+target, "Content-Length: many")).expect(400, "not valid HTTP"),
		} {
			if got := a.Header.Get("Content-Type"); got != contentType {
				t.Errorf("%s: %d came as %s", target, a.StatusCode, got)
			}
		}
	}
	f.dial().send(head("GET /api/%zz")).expect(400, `"detail":"The path has a malformed`)
}

// trickle sends a byte at a time until the connection ends.
func (c *client) trickle() {
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			if _, err := c.Write([]byte("x")); err != nil {
				return
			}
		}
	}()
}

func TestSlowClientsAreCutOff(t *testing.T) {
	t.Parallel()
	f := start(t, Options{Patience: time.Second, IdleTimeout: time.Second}, func(w http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		fmt.Fprint(w, "deadline: ", errors.Is(err, os.ErrDeadlineExceeded))
	})
	const long, inChunks = "Content-Length: 1000000", "Transfer-Encoding: chunked"
	cases := []struct {
		sent     string
		trickles bool
		status   int
		answer   string
		client   *client
	}{
		{sent: "", status: 408, answer: "Request Timeout"},
		{sent: "GET /key HTTP/1.1\r\nX-Slow: ", trickles: true, status: 408, answer: "limit of 1s"},
		{sent: head("POST /api/x", long), status: 408, answer: `"status":408`},
		{sent: head("POST /api/x", long) + strings.Repeat("x", 100_000), status: 200, answer: "deadline: true"},
		{sent: head("POST /api/x", long) + "x", trickles: true, status: 200, answer: "deadline: true"},
		{sent: head("POST /api/x", inChunks) + "1\r\nx", status: 200, answer: "deadline: true"},
		{sent: head("POST /key", "Content-Length: 9") + "x", status: 200, answer: "redirect"},
		{sent: head("GET /key"), status: 200, answer: "redirect"},
	}
	for i, c := range cases {
		if cases[i].client = f.dial().send(c.sent); c.trickles {
			cases[i].client.trickle()
		}
	}
	for _, c := range cases {
		c.client.expect(c.status, c.answer)
		c.client.expectClosed()
	}
}

func TestSteadyTransfersOutlastThePatience(t *testing.T) {
	t.Parallel()
	const patience, pieces, size = 2 * time.Second, 30, 4 * minBytesPerSecond
	f := start(t, Options{Patience: patience}, func(w http.ResponseWriter, r *http.Request) {
		n, err := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n, err)
	})
	idle := f.dial().send(head("GET /key"))
	idle.expect(200, "redirect")
	c := f.dial().send(head("POST /api/import", fmt.Sprint("Content-Length: ", pieces*size)))
	for range pieces {
		c.send(strings.Repeat("x", size))
		time.Sleep(patience / 20)
	}
	c.expect(200, fmt.Sprint(pieces*size, nil))
	idle.send(head("GET /key")).expect(200, "redirect")
}

func TestADownloadThatIsNotReadIsCutOff(t *testing.T) {
	t.Parallel()
	ended := make(chan error, 1)
	start(t, Options{Patience: 500 * time.Millisecond}, endless(ended)).dial().send(head("GET /api/export"))
	if err := receive(t, ended); !errors.Is(err, context.Canceled) {
		t.Errorf("the context's error is %v", err)
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	f := start(t, Options{MaxConnections: 1}, nil)
	first := f.dial().send(head("GET /key"))
	first.expect(200, "redirect")
	second := f.dial().send(head("GET /key"))
	if second.expect(503, "too many connections").Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	_, _ = first.Close(), second.Close()
	for deadline := time.Now().Add(generous); f.open.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(drainPoll)
	}
	f.dial().send(head("GET /key")).expect(200, "redirect")
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	entered, release := make(chan bool), make(chan bool)
	f := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		close(entered)
		<-release
		fmt.Fprint(w, "done ", r.Context().Err())
	})
	idle := f.dial().send(head("GET /key"))
	idle.expect(200, "redirect")
	busy := f.dial().send(head("GET /api/slow"))
	receive(t, entered)
	f.Drain()
	if !f.dial().send(head("GET /key")).expect(200, "redirect").Close {
		t.Error("a draining server keeps connections")
	}

	stopped := make(chan error, 1)
	go func() { stopped <- f.Shutdown(t.Context()) }()
	idle.expectClosed()
	if len(stopped) > 0 {
		t.Error("Shutdown didn't wait")
	}
	close(release)
	busy.expect(200, "done <nil>")
	if err := receive(t, stopped); err != nil {
		t.Error(err)
	}
}

func TestShutdownBreaksWhatOutlastsIt(t *testing.T) {
	ended := make(chan error, 1)
	f := start(t, Options{}, endless(ended))
	download := f.dial().send(head("GET /api/export")).open(http.MethodGet)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown returned %v", err)
	}
	if _, err := io.Copy(io.Discard, download.Body); err == nil || receive(t, ended) == nil {
		t.Error("the download was not broken")
	}
}

func TestServeAfterShutdownReturns(t *testing.T) {
	server := New(Options{})
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(err, server.Shutdown(t.Context())); err != nil {
		t.Fatal(err)
	}
	if err := server.Serve(ln); err != nil {
		t.Error(err)
	}
}

func TestTheListenerAddsNoAllocationToARedirect(t *testing.T) {
	c := start(t, Options{}, nil).dial()
	request, buffer := []byte(head("GET /s/key")), make([]byte, 1024)
	allocs := testing.AllocsPerRun(500, func() {
		_, _ = c.Write(request)
		if _, err := c.Read(buffer); err != nil {
			t.Fatal(err)
		}
	})
	if allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}
