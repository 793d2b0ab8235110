package console

import (
	"net/http"
	"net/netip"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

func TestAStaleReviewPageDecidesNothing(t *testing.T) {
	s := newSite(t)
	v, l, ctx := s.signedIn(adminKey), s.create(plain), t.Context()
	ref := link.Ref{Key: l.Key}
	if err := s.options.Abuse.FileReport(ctx, netip.IPv6Loopback(), api.FileReport{URL: l.ShortURL}); err != nil {
		t.Fatal(err)
	}
	stale := v.get("review").lacks("destination changed").form("resolve")
	must(s.options.Links.Patch(ctx, s.admin, ref, api.PatchLink{URL: api.Set("https://example.com/other")}, nil))
	v.submit(stale.with("status", "dismissed")).want(http.StatusConflict, "still open", "destination changed after the report")

	must(s.options.Abuse.SetTakedown(ctx, s.admin, ref, true, "Court order"))
	stale = v.get("review").want(http.StatusOK, "Keep it down").form("resolve")
	must(s.options.Abuse.SetTakedown(ctx, s.admin, ref, false, ""))
	v.submit(stale.with("status", "taken_down")).want(http.StatusConflict, "still open")

	stale = v.get("review").form("resolve")
	v.submit(stale.with("status", "dismissed")).leadsTo("review?done=resolved")
	v.submit(stale.with("status", "taken_down")).want(http.StatusConflict, "already dismissed")
	if s.links("")[0].TakenDown {
		t.Error("a stale page took the link down")
	}
}
