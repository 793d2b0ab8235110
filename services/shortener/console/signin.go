package console

import (
	"strings"

	"ginnel/pkg/link"
	"ginnel/pkg/web"
)

// maxTokenBytes keeps a session inside the 4 KB that browsers allow a cookie.
const maxTokenBytes = 400

type signInPage struct {
	frame
	Form form
}

// askToSignIn leads to the sign-in page, and from there back here.
func (c *Console) askToSignIn(r *request) {
	to := address{page: "sign-in"}
	if here := r.here().String(); here != "./" {
		to = to.With("next", here)
	}
	if r.session.Token != "" {
		c.startSession(r, "")
		to = to.With("done", string(noticeEnded))
	}
	seeOther(r.gin, to.String())
}

func (c *Console) showSignIn(r *request) error {
	if r.session.Token != "" {
		if r.refusal != nil {
			return r.refusal
		}
		return r.done(c.returnAddress(r.query.Get("next")), "")
	}
	if r.session.CSRF == "" {
		if r.refusal != nil {
			// A browser sends no cookie with another site's form. Setting one now would end the session that it has.
			return r.done(r.here().At("sign-in"), noticeOutOfDate)
		}
		c.startSession(r, "")
	}
	p := signInPage{frame: c.frame(r, "Sign in"), Form: r.form("sign-in", nil)}
	p.Form.Address = r.here().At("sign-in")
	p.Form.values.Del("key")
	return c.render(r, "signin", p)
}

func (c *Console) signIn(r *request) error {
	token := link.Token(strings.TrimSpace(r.posted.Get("key")))
	if token == "" || len(token) > maxTokenBytes {
		return link.Invalidf("key", "paste an API key, of at most %d bytes", maxTokenBytes)
	}
	_, err := c.rules.Authenticate(r.ctx, token.Hash(), web.ClientAddress(r.gin.Request))
	if link.KindOf(err) == link.ErrUnauthenticated {
		return &link.Error{Kind: link.ErrForbidden, Field: "key", Message: web.Problem(err).Detail}
	}
	if err != nil {
		return err
	}
	c.startSession(r, token)
	return r.done(c.returnAddress(r.query.Get("next")), "")
}

// signOut asks nothing of the store, so that it works during an outage.
func (c *Console) signOut(r *request) error {
	c.startSession(r, "")
	return r.done(address{page: "sign-in"}, noticeSignedOut)
}
