package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

func postPassword(t *testing.T, address, password string) answer {
	t.Helper()
	request := must(http.NewRequest(http.MethodPost, address, strings.NewReader("password="+url.QueryEscape(password))))(t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return send(request)
}

func controls(t *testing.T, s *server) {
	u := s.newUser(t)
	locked := u.cli("shorten", "example.com/?a=1#top", "--password", "sé same", "--forward-query", "--max-clicks", "2").want(t, 0)
	wantVisit(t, locked, answer{status: http.StatusOK})
	if wrong, right := postPassword(t, locked, "no"), postPassword(t, locked+"?b=2", "sé same"); wrong.status != http.StatusForbidden ||
		right != (answer{http.StatusSeeOther, "https://example.com/?a=1&b=2#top"}) {
		t.Errorf("a wrong password got %v, and the right one %v", wrong, right)
	}
	u.cli("get", locked).want(t, 0, "2, with 1 left", "password")
	u.cli("update", locked, "--password", "", "--max-clicks", "0", "--redirect-status", "301").want(t, 0, "301")
	awaitVisit(t, locked, answer{http.StatusMovedPermanently, "https://example.com/?a=1#top"})
	u.cli("shorten", "example.com", "--password", "").want(t, 2, "--password is empty")

	wantVisit(t, u.cli("shorten", "example.com", "--not-before", "2099-01-01T00:00:00Z", "--ttl", "never").want(t, 0), answer{status: http.StatusNotFound})
	awaitVisit(t, u.cli("shorten", "example.com", "--ttl", "1s", "--expired-url", "example.com/over").want(t, 0), found("https://example.com/over"))
}

func clickLimit(t *testing.T, s *server) { wantExactClickLimit(t, s, s.URL) }

// wantExactClickLimit has visitors race for a link's clicks, through each of the redirect processes.
func wantExactClickLimit(t *testing.T, s *server, redirects ...string) {
	const limit, visitors, visitsEach = 100, 24, 10
	u := s.newUser(t)
	l := u.create(api.CreateLink{URL: "https://example.com/", Controls: api.Controls{MaxClicks: api.Set[int64](limit)}})
	var opened, inDoubt atomic.Int64
	race(visitors, func(i int) {
		for range visitsEach {
			switch got := visit(redirects[i%len(redirects)] + "/" + string(l.Key)); got.status {
			case http.StatusFound:
				opened.Add(1)
			case http.StatusServiceUnavailable:
				inDoubt.Add(1)
			case http.StatusGone:
			default:
				t.Errorf("a visit got %v", got)
			}
		}
	})
	if opened.Load() > limit || opened.Load()+inDoubt.Load() < limit {
		t.Errorf("of %d clicks, %d opened the link and %d got 503", limit, opened.Load(), inDoubt.Load())
	}
	u.awaitClicks(l, opened.Load())
}

// controlsMoveIn goes from an embedded install to the suite's, in both formats.
func controlsMoveIn(t *testing.T, s *server) {
	old := newInstall(t).serve()
	owner := old.newUser(t)
	for _, format := range []string{"jsonl", "csv"} {
		wanted := api.Controls{
			NotBefore: api.Set("2020-01-01T00:00:00Z"), MaxClicks: api.Set[int64](2), Password: api.Set("sesame"),
			RedirectStatus: api.Set(307), ForwardQuery: api.Set(true), ExpiredURL: api.Set("https://example.com/over"),
		}
		l := owner.create(api.CreateLink{URL: "https://example.com/", Alias: new(freshAlias()), Controls: wanted})
		postPassword(t, l.ShortURL, "sesame")
		moveAs := func(from, to []string) outcome {
			file := filepath.Join(t.TempDir(), "export")
			if err := os.WriteFile(file, []byte(run(t, from, "", "export", "--format", format).want(t, 0)), 0o600); err != nil {
				t.Fatal(err)
			}
			return run(t, to, "", "import", file)
		}
		moveAs(owner.settings, s.newUser(t).settings).want(t, 1, "only an admin's export")
		moveAs(old.asAdmin(), s.asAdmin()).want(t, 0)

		moved := must(s.admin.Get(t.Context(), client.Name{Key: l.Key}))(t)
		if !moved.NotBefore.Equal(*l.NotBefore) || *moved.RemainingClicks != 1 || moved.RedirectStatus != 307 || !moved.ForwardQuery || moved.ExpiredURL != l.ExpiredURL {
			t.Errorf("%s moved it as %+v", format, moved)
		}
		awaitVisit(t, moved.ShortURL, answer{status: http.StatusOK})
		if first, second := postPassword(t, moved.ShortURL, "sesame"), postPassword(t, moved.ShortURL, "sesame"); first.status != http.StatusSeeOther || second.status != http.StatusGone {
			t.Errorf("after a move as %s, visits got %v and %v", format, first, second)
		}
	}
}
