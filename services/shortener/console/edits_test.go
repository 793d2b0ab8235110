package console

import (
	"net/http"
	"slices"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

func TestTwoTabsKeepEachOthersChanges(t *testing.T) {
	s := newSite(t)
	v := s.signedIn(adminKey)
	page := v.get(pageOf(s.create(api.CreateLink{URL: plain.URL, Title: "Old", Tags: []string{"old"}})))
	for _, f := range []filled{
		page.form("edit").with("url", "https://example.com/a", "tags", "a"),
		page.form("edit").with("title", ""),
		page.form("controls").with("max_clicks", "5", "forward_query", "on", "password", "sesame"),
		page.form("controls").with("redirect_status", "307"),
		page.form("expiry").with("ttl", "never"),
		page.form("edit").with("url", "https://example.com/a"),
	} {
		v.submit(f).want(http.StatusSeeOther)
	}
	if l := s.links("")[0]; l.URL != "https://example.com/a" || l.Title != "" || !slices.Equal(l.Tags, []link.Tag{"a"}) ||
		l.MaxClicks == nil || !l.ForwardQuery || !l.Protected || l.RedirectStatus != 307 || l.ExpiresAt != nil {
		t.Errorf("the link is %+v", l)
	}

	account := v.get("keys").form("account")
	v.submit(account.with("quota", "7", "domains", "two.test")).want(http.StatusSeeOther)
	v.submit(account.with("name", "Renamed")).want(http.StatusSeeOther)
	v.submit(account.with("quota", "8")).want(http.StatusConflict, `value="8"`, "changed this to: <bdi>7<")
	if a := must(s.options.Access.Account(t.Context(), s.admin, s.admin.Account.ID)); a.Name != "Renamed" || a.Quota != 7 || len(a.Domains) != 1 {
		t.Errorf("the account is %+v", a)
	}
}

func TestAConflictShowsBothValuesAndSendingAgainReplacesOnlyThose(t *testing.T) {
	s := newSite(t)
	v := s.signedIn(adminKey)
	page := v.get(pageOf(s.create(plain)))
	v.submit(page.form("edit").with("url", "https://example.com/a", "title", hostile)).want(http.StatusSeeOther)
	again := v.submit(page.form("edit").with("title", "Mine")).
		want(http.StatusConflict, `value="Mine"`, "changed this to: <bdi>"+hostile).lacks("<script>").form("edit")
	if l := s.links("")[0]; l.Title != hostile {
		t.Fatalf("a conflict left the link as %+v", l)
	}
	v.submit(again).want(http.StatusSeeOther)
	if l := s.links("")[0]; l.Title != "Mine" || l.URL != "https://example.com/a" {
		t.Errorf("the link is %+v", l)
	}

	v.submit(page.form("expiry").with("ttl", "never")).want(http.StatusSeeOther)
	again = v.submit(page.form("expiry").with("ttl", "1d")).want(http.StatusConflict, "changed this to: <bdi>Never").form("expiry")
	v.submit(again).want(http.StatusSeeOther)
	if s.links("")[0].ExpiresAt == nil {
		t.Error("the link still never expires")
	}
}

func TestAMistakeInAStaleFormUndoesNothing(t *testing.T) {
	s := newSite(t)
	v := s.signedIn(adminKey)
	edit := v.get(pageOf(s.create(plain))).form("edit")
	v.submit(edit.with("title", "Theirs")).want(http.StatusSeeOther)
	again := v.submit(edit.with("url", "javascript:x")).want(http.StatusBadRequest, `id="edit-url-about"`).form("edit")
	v.submit(again.with("url", "https://example.com/b")).want(http.StatusSeeOther)
	if l := s.links("")[0]; l.Title != "Theirs" || l.URL != "https://example.com/b" {
		t.Errorf("the link is %+v", l)
	}
}

func TestTypedTextOutlastsTheSignIn(t *testing.T) {
	s := newSite(t)
	for name, end := range map[string]func(*visitor){
		"expired":      func(*visitor) { s.clock.Advance(sessionLifetime) },
		"cookie gone":  func(v *visitor) { v.cookie = nil },
		"signed out":   func(v *visitor) { v.submit(v.get("").form("sign-out")) },
		"copy is gone": func(v *visitor) { v.elsewhere().submit(v.get("").form("sign-out")) },
	} {
		v := s.signedIn(adminKey)
		l := s.create(plain)
		controls := v.get(pageOf(l)).form("controls").with("expired_url", "https://example.com/typed", "password", "sesame")
		end(v)
		in := v.submit(controls).want(http.StatusForbidden, "sign-in has ended", "https://example.com/typed").lacks("sesame").form("sign-in")
		in = v.submit(in.with("key", "gnl_mistyped")).want(http.StatusForbidden).form("sign-in").with("key", string(adminKey))
		v.submit(in).want(http.StatusOK)
		controls = v.submit(in).want(http.StatusOK, "not saved yet", `id="controls" open`).form("controls")
		if s.links("")[0].Version != 1 {
			t.Fatalf("%s: signing in sent the form", name)
		}
		v.submit(controls).want(http.StatusSeeOther)
		if l := s.links("")[0]; l.ExpiredURL != "https://example.com/typed" || !l.Protected {
			t.Errorf("%s: the link is %+v", name, l)
		}
	}
}

func TestTypedTextOutlastsANewSignInInAnotherTab(t *testing.T) {
	s := newSite(t)
	create := s.signedIn(adminKey).get("").form("create").with("url", "example.com/typed")
	v := s.signedIn(adminKey)
	v.submit(v.submit(create).want(http.StatusForbidden, "out of date").form("create")).want(http.StatusSeeOther)
	if links := s.links(""); len(links) != 1 || links[0].URL != "https://example.com/typed" {
		t.Errorf("the links are %+v", links)
	}
}

func TestAnotherSitesTextIsNotKeptForAfterTheSignIn(t *testing.T) {
	s := newSite(t)
	for header, value := range map[string]string{"Sec-Fetch-Site": "cross-site", "Origin": "http://other.test"} {
		v := s.visitor()
		v.csrf = "guessed"
		v.header.Set(header, value)
		if v.post("", "do", "create", "url", "https://planted.test/").leadsTo("sign-in"); v.cookie != nil {
			t.Errorf("with %s the browser's session would be replaced", header)
		}
	}
}

func TestTypedTextOutlastsTheLink(t *testing.T) {
	s := newSite(t)
	v := s.signedIn(adminKey)
	page := v.get(pageOf(s.create(plain)))
	edit := page.form("edit").with("title", hostile)
	v.submit(page.form("delete")).want(http.StatusSeeOther)
	restore := v.submit(edit).want(http.StatusConflict, "is deleted", "What you typed", hostile).lacks("<script>").form("restore")
	v.submit(v.submit(restore).want(http.StatusOK, "not saved yet").form("edit")).want(http.StatusSeeOther)
	l := s.links("")[0]
	if l.Title != hostile {
		t.Errorf("the link is %+v", l)
	}

	v.submit(v.get(pageOf(l)).form("delete")).want(http.StatusSeeOther)
	s.clock.Advance(31 * link.Day)
	v = s.signedIn(adminKey)
	v.submit(edit.with("csrf", v.csrf, "title", "Too late")).want(http.StatusNotFound, "Too late")
}

func TestAStalePageLeavesAnotherAdminsTakedown(t *testing.T) {
	s := newSite(t)
	v, here := s.signedIn(adminKey), pageOf(s.create(plain))
	takedown := v.get(here).form("takedown")
	v.submit(takedown.with("reason", "First")).want(http.StatusSeeOther)
	lift := v.submit(takedown.with("reason", "Second")).want(http.StatusConflict, "Reason: <bdi>First", "Second").form("reinstate")
	must(s.options.Abuse.SetTakedown(t.Context(), s.admin, link.Ref{Key: s.links("")[0].Key}, true, "Court order"))
	v.submit(lift).want(http.StatusConflict, "Reason: <bdi>Court order")
}
