//go:build browser

package e2e

import (
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

func TestConsoleTakesALastDayInTheBrowsersZone(t *testing.T) {
	s := newInstall(t).serve()
	b := newTab(t, s, "")
	must(chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"}))(t)
	wantExpiry := func(want string) {
		t.Helper()
		if got := must(s.admin.Get(t.Context(), client.Name{Key: "fair"}))(t).ExpiresAt.UTC().Format(time.RFC3339); got != want {
			t.Errorf("the link expires at %s, want %s", got, want)
		}
	}
	b.signIn(adminKey)
	b.click("#create summary")
	b.fill("#create-url", "example.com/fair", "#create-alias", "fair", "#create-ttl", "date", "#create-expires_at", "2060-05-31")
	b.inspect("last-day")
	b.follow("#create .paste button")
	wantExpiry("2060-05-31T15:00:00Z")

	b.open("link?key=fair")
	b.click("#expiry summary")
	b.fill("#expiry-ttl", "date", "#expiry-expires_time", "09:30")
	b.follow("#expiry button")
	b.sees("#expiry-expires_at-about", "Choose a date")
	b.inspect("no-day")
	b.fill("#expiry-expires_at", "2060-06-01")
	b.follow("#expiry button")
	wantExpiry("2060-06-01T00:30:00Z")

	b.open("bulk")
	b.fill("#count-ttl", "date", "#count-expires_at", "2061-01-31")
	b.inspect("bulk-last-day")
}

func TestConsoleShowsAndErasesAnArchivedLink(t *testing.T) {
	s := newInstall(t, "GINNEL_GRACE=1s").serve()
	owner := s.newUser(t)
	l := owner.create(api.CreateLink{URL: "https://example.com/fair", Title: markup, Tags: []string{"print"}})
	wantVisit(t, l.ShortURL, found("https://example.com/fair"))
	owner.awaitClicks(l, 1)
	must(owner.Update(t.Context(), client.NameOf(l), api.PatchLink{TTL: api.Set("1s")}, 0))(t)
	owner.awaitArchived(1)

	b := newTab(t, s, "")
	b.signIn(owner.key)
	b.open("?status=archived")
	b.inspect("archive")
	b.follow(".links .name")
	b.sees("main", markup, "https://example.com/fair", "print")
	b.sees("#people", "1")
	b.inspect("archived")
	b.follow("#erase button")
	owner.awaitArchived(0)
	b.inspect("archive-emptied")
}
