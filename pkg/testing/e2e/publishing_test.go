package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"ginnel/pkg/api"
)

func TestEmbeddedSeparateHostsKeepTheAPIOffShortLinks(t *testing.T) {
	t.Parallel()
	s := newInstall(t, "GINNEL_BASE_URL=https://go.example", "GINNEL_SEPARATE_HOSTS=true").serve()
	for path, want := range map[string]int{
		"/api/v1/openapi.json": http.StatusNotFound, "/-/": http.StatusNotFound, "/-/login": http.StatusNotFound,
		"/-/health": http.StatusOK, "/-/report": http.StatusOK,
	} {
		for _, host := range []string{"go.example", "GO.example:443"} {
			request := must(http.NewRequest(http.MethodGet, s.URL+path, nil))(t)
			if request.Host = host; send(request).status != want {
				t.Errorf("%s%s answered %v, want %d", host, path, send(request), want)
			}
		}
	}
	run(t, s.asAdmin(), "", "smoke", "--via", s.URL).want(t, 0, "https://go.example/")
	run(t, s.asAdmin(), "", "smoke", "--via", "nowhere").want(t, 2, "--via")
}

func TestEmbeddedTracesNameRoutesAndNoLink(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var received strings.Builder
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path == "/v1/traces" {
			_, _ = io.Copy(&received, r.Body)
		}
	}))
	defer collector.Close()
	s := newInstall(t, "GINNEL_OTLP_ENDPOINT="+collector.URL, "GINNEL_TRACE_RATIO=1").serve()
	u := s.newUser(t)
	l := u.create(api.CreateLink{URL: "https://example.com/private"})
	wantVisit(t, l.ShortURL, found("https://example.com/private"))
	u.cli("get", l.ShortURL).want(t, 0)
	if err := s.Stop(); err != nil {
		t.Fatal(err)
	}
	mu.Lock()
	defer mu.Unlock()
	for text, want := range map[string]bool{
		"POST /api/v1/links": true, "store insert": true, "redirect": true, string(l.Key): false, "private": false, "127.0.0.1": false,
	} {
		if strings.Contains(received.String(), text) != want {
			t.Errorf("%q in the spans: %t, want %t", text, !want, want)
		}
	}
}

func TestEmbeddedProfilesAreServedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	for setting, status := range map[string]int{"GINNEL_PROFILING=true": http.StatusOK, "GINNEL_PROFILING=false": http.StatusNotFound} {
		s := newInstall(t, setting).serve()
		wantVisit(t, s.AdminURL+"/debug/pprof/goroutine", answer{status: status})
		wantVisit(t, s.URL+"/debug/pprof/goroutine", answer{status: http.StatusNotFound})
	}
}
