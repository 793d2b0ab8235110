package console

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/services/shortener/web"
)

// maxTokenBytes keeps a session inside the 4 KB that browsers allow a cookie.
const maxTokenBytes = 400

type signInPage struct {
	frame
	Form form
}

// askToSignIn leads to the sign-in page, and from there back here, with anything that was typed.
func (c *Console) askToSignIn(r *request, why error) error {
	to := address{page: "sign-in"}
	if here := r.here().String(); here != "./" {
		to = to.With("next", here)
	}
	var ended notice
	if r.session.Token != "" {
		if ended = noticeEnded; errors.Is(why, errSignedOut) {
			ended = noticeSignedOut
		}
		c.startSession(r, anonymous())
	}
	kept, typed := c.keep(r), r.typed()
	if r.page.upload || (kept == "" && typed == nil) {
		return r.done(to, ended)
	}
	if r.session.CSRF == "" {
		c.startSession(r, anonymous())
	}
	r.posted, r.refusal, r.status = nil, nil, http.StatusForbidden
	p := signInPage{frame: c.frame(r, "Sign in"), Form: r.form("sign-in", nil)}
	p.Alert, p.Typed = "Your sign-in has ended, so nothing was saved. Sign in again to go on with what you typed.", typed
	p.Form.Address, p.Form.Kept = to, kept
	return c.render(r, "signin", p)
}

func (c *Console) showSignIn(r *request) error {
	// A form that was sent twice, or from two tabs, may find that the first has done its work.
	switch action := r.posted.Get("do"); {
	case action == "sign-out" && r.session.Token == "":
		return c.signOut(r)
	case action == "sign-in" && r.session.Token != "":
		if subtle.ConstantTimeCompare([]byte(r.postedKey()), []byte(r.session.Token)) != 1 {
			return link.Errorf(link.ErrConflict, "this browser is already signed in with another key; sign out first")
		}
		r.status = http.StatusOK
		return c.resume(r, c.returnAddress(r.query.Get("next")), "")
	case r.session.Token != "" && r.refusal != nil:
		return r.refusal
	case r.session.Token != "":
		return r.done(c.returnAddress(r.query.Get("next")), "")
	case r.session.CSRF == "" && r.refusal != nil && r.posted == nil:
		// A browser sends no cookie with another site's form. Setting one now would end the session that it has.
		return r.done(r.here().At("sign-in"), noticeOutOfDate)
	case r.session.CSRF == "":
		c.startSession(r, anonymous())
	}
	p := signInPage{frame: c.frame(r, "Sign in"), Form: r.form("sign-in", nil)}
	p.Form.Address, p.Form.Kept = r.here().At("sign-in"), r.posted.Get("kept")
	p.Form.values.Del("key")
	if r.session.Unrecorded != "" && !c.recordSignOut(r, r.session.Unrecorded) {
		p.Notice, p.Alert = "", "This browser is signed out, but the server couldn’t record that, so a copy of its cookie would still work. "+
			"Reload this page to try again."
	}
	return c.render(r, "signin", p)
}

func (r *request) postedKey() identity.Token {
	return identity.Token(strings.TrimSpace(r.posted.Get("key")))
}

func (c *Console) signIn(r *request) error {
	token := r.postedKey()
	if token == "" || len(token) > maxTokenBytes {
		return link.Invalidf("key", "paste an API key, of at most %d bytes", maxTokenBytes)
	}
	_, err := c.Access.Authenticate(r.ctx, token.Hash(), web.ClientAddress(r.gin.Request))
	if link.KindOf(err) == link.ErrUnauthenticated {
		return &link.Error{Kind: link.ErrForbidden, Field: "key", Message: web.Problem(err).Detail}
	}
	if err != nil {
		return err
	}
	c.startSession(r, r.session.signedIn(token))
	return c.resume(r, c.returnAddress(r.query.Get("next")), "")
}
