package front

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"testing"

	"ginnel/pkg/part/clientip"
)

func flush(w http.ResponseWriter) { w.(http.Flusher).Flush() }

func TestTheHandlerSeesTheRequestAsItWasSent(t *testing.T) {
	clients := clientip.NewResolver([]netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")})
	f := start(t, Options{Clients: clients}, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintln(w, r.Method, r.Host, r.RequestURI, r.URL.Path, r.URL.RawPath, r.URL.RawQuery, r.RemoteAddr,
			r.Header["X-Twice"], r.Cookies(), r.ContentLength, string(body), err)
	})
	a := f.dial().send(head("PATCH /s/api/a%2Fb/../c?q=%41", "X-Forwarded-For: 2001:db8::1", "x-twice: 1", "X-Twice: 2",
		"Cookie: c=3; d=4", "Content-Length: 5")+"hello").expect(201,
		"PATCH go.example /s/api/a%2Fb/../c?q=%41 /api/a/b/../c /api/a%2Fb/../c q=%41 [2001:db8::1]:0 [1 2] [c=3 d=4] 5 hello <nil>")
	if a.ContentLength != int64(len(a.text)) || len(a.Cookies()) != 2 || a.Close {
		t.Errorf("want a length, two cookies and an open connection, got %v", a.Header)
	}
}

func TestAnswersWithoutABody(t *testing.T) {
	f := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusNoContent)
		}
		fmt.Fprint(w, strings.Repeat("x", 2*bufferBytes))
		flush(w)
	})
	c := f.dial().send(head("HEAD /api/x") + head("DELETE /api/x") + head("GET /key"))
	if a := c.open(http.MethodHead); a.ContentLength != 2*bufferBytes {
		t.Errorf("HEAD gave the length %d", a.ContentLength)
	}
	if a := c.expect(204, ""); a.Header.Get("Content-Length") != "" {
		t.Error("204 has a length")
	}
	c.expect(200, "redirect")
}

func TestProgressIsSentWhileTheUploadIsRead(t *testing.T) {
	f := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		flush(w)
		for lines := bufio.NewScanner(r.Body); lines.Scan(); {
			var reporter sync.WaitGroup
			reporter.Go(func() {
				fmt.Fprintln(w, "got", lines.Text())
				flush(w)
			})
			reporter.Wait()
		}
	})
	c := f.dial().send(head("GET /key") + head("POST /api/import", "Transfer-Encoding: chunked"))
	c.expect(200, "redirect")
	progress := bufio.NewScanner(c.open(http.MethodPost).Body)
	for _, row := range []string{"a", "b"} {
		if c.send("2\r\n" + row + "\n\r\n"); !progress.Scan() || progress.Text() != "got "+row {
			t.Fatalf("got %q, %v", progress.Text(), progress.Err())
		}
	}
	if c.send("0\r\n\r\n"); progress.Scan() || progress.Err() != nil {
		t.Fatalf("want the end, got %q, %v", progress.Text(), progress.Err())
	}
	c.send(head("GET /key")).expect(200, "redirect")
}

func TestLargeTransfersTakeLittleMemory(t *testing.T) {
	const size = 256 << 20
	f := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c := f.dial().send(head("POST /api/echo", "Content-Type: multipart/form-data; boundary=x", fmt.Sprint("Content-Length: ", size)))
	go func() { _, _ = io.CopyN(c, zeros{}, size) }()
	if n, err := io.Copy(io.Discard, c.open(http.MethodPost).Body); n != size || err != nil {
		t.Fatalf("%d bytes came back, %v", n, err)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/16 {
		t.Errorf("%d bytes were allocated", allocated)
	}
}

func TestExpectContinue(t *testing.T) {
	f := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	c := f.dial().send(head("POST /api/echo", "Expect: 100-continue", "Content-Length: 5"))
	c.expect(100, "")
	c.send("hello").expect(200, "hello")
}

func TestAnUploadThatIsCutShortIsAnError(t *testing.T) {
	f := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		fmt.Fprint(w, err)
	})
	for header, body := range map[string]string{"Content-Length: 50": "hello", "Transfer-Encoding: chunked": "5\r\nhello\r\n"} {
		c := f.dial().send(head("POST /api/import", header) + body)
		_ = c.CloseWrite()
		c.expect(200, io.ErrUnexpectedEOF.Error())
	}
}

func refuseBody(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "too large", http.StatusRequestEntityTooLarge)
}

func TestARefusedBodyGetsItsAnswerAfterTheWholeUpload(t *testing.T) {
	const size = 32 << 20
	f := start(t, Options{}, refuseBody)
	for _, opening := range []string{
		head("POST /api/links", fmt.Sprint("Content-Length: ", size)),
		head("POST /api/links", "Transfer-Encoding: chunked") + fmt.Sprintf("%x\r\n", size),
	} {
		c := f.dial().send(opening)
		if _, err := io.CopyN(c, zeros{}, size); err != nil {
			t.Fatal(err)
		}
		if !c.expect(413, "too large").Close {
			t.Error("the answer doesn't announce the close")
		}
		c.expectClosed()
	}
}

func TestAnUnreadBodyIsNotTheNextRequest(t *testing.T) {
	f := start(t, Options{Health: http.NotFoundHandler()}, refuseBody)
	body := strings.Repeat(head("GET /-/health"), 500)
	for target, status := range map[string]int{"/api/links": 413, "/key": 200} {
		c := f.dial().send(head("POST "+target, fmt.Sprint("Content-Length: ", len(body))) + body + head("GET /key"))
		c.expect(status, "")
		c.expect(200, "redirect")
	}
}

func TestAHandlerThatGivesUpIsNeverASuccess(t *testing.T) {
	for _, cause := range []any{http.ErrAbortHandler, "a bug"} {
		f := start(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "first rows")
			if r.URL.Path == "/api/flushed" {
				flush(w)
			}
			panic(cause)
		})
		f.dial().send(head("GET /api/small")).expect(500, `"status":500`)
		for _, request := range []string{head("GET /api/flushed"), "GET /api/flushed HTTP/1.0\r\n\r\n"} {
			response, err := http.ReadResponse(f.dial().send(request).reader, nil)
			if err == nil {
				_, err = io.ReadAll(response.Body)
				_ = response.Body.Close()
			}
			if err == nil {
				t.Errorf("%v, %q: the download seemed complete", cause, request)
			}
		}
	}
}

func TestHTTP10GetsNoChunks(t *testing.T) {
	want := strings.Repeat("x", 3*bufferBytes)
	f := start(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, want) })
	all, err := io.ReadAll(f.dial().send("GET /api/export HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").reader)
	headers, body, _ := strings.Cut(string(all), "\r\n\r\n")
	if err != nil || body != want || strings.Contains(headers, "Content-Length") || strings.Contains(headers, "chunked") {
		t.Errorf("got %q and %d bytes, %v", headers, len(body), err)
	}
}

// endless downloads until a write fails, and then reports the state of the request's context.
func endless(ended chan<- error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(w, zeros{})
		ended <- r.Context().Err()
	}
}

func TestAClientThatLeavesCancelsTheRequest(t *testing.T) {
	ended := make(chan error, 1)
	c := start(t, Options{}, endless(ended)).dial().send(head("GET /api/export"))
	c.open(http.MethodGet)
	_ = c.Close()
	if err := receive(t, ended); !errors.Is(err, context.Canceled) {
		t.Errorf("the context's error is %v", err)
	}
}
