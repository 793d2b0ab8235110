package console

import (
	"net/http"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

func TestAnArchivedLinkIsListedShownAndErased(t *testing.T) {
	s := newSite(t)
	old := s.create(api.CreateLink{URL: "https://example.com/old", Alias: new("menu"), Lifetime: api.Lifetime{TTL: new("1d")}})
	s.clock.Advance(link.Year)
	s.create(api.CreateLink{URL: "https://example.com/new", Alias: new("menu")})
	v, page := s.signedIn(adminKey), pageAddress(s.links("archived")[0])
	v.get("?status=archived").want(http.StatusOK, "https://example.com/old", old.ID.String()).lacks("https://example.com/new")
	v.get(page.At("archived.csv").String()).want(http.StatusOK, "section")
	shown := v.get(page.String())
	shown.want(http.StatusOK, "https://example.com/old", "People’s clicks by month")
	v.submit(shown.form("erase")).want(http.StatusSeeOther)
	v.get(page.String()).want(http.StatusNotFound)
}
