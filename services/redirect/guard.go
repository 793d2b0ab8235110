package redirect

import (
	"bytes"
	"context"
	"io"
	"net/url"

	"github.com/valyala/fasthttp"

	"ginnel/pkg/link"
	"ginnel/pkg/useragent"
)

const (
	// maxFormBytes holds the longest password with every byte escaped.
	maxFormBytes = 4096
	// One client may try a link's password clientGuessBurst times, and then once in 6 seconds. All clients
	// together may try it linkGuessesPerSecond.
	clientGuessesPerSecond = 1.0 / 6
	clientGuessBurst       = 10
	linkGuessesPerSecond   = 5
	linkGuessBurst         = 100
)

// admit answers for a live link that has a password, a click limit or both.
func (s *search) admit(target *link.Target) outcome {
	request, controls := s.request, target.Controls
	switch {
	case request.IsPost() && controls.Password != "":
		if result, right := s.checkPassword(target); !right {
			return result
		}
	case request.IsPost():
	case controls.Password != "":
		return s.holdBack(target, passwordPage)
	case request.IsHead() || isUnattended(&request.Request.Header):
		return s.holdBack(target, confirmPage)
	}
	if controls.MaxClicks > 0 {
		if result, err := s.service.spender.spend(target, 1); err != nil {
			return fail(request, err)
		} else if result.Granted == 0 {
			return gone(request)
		}
	}
	s.record(target, false)
	return s.redirect(target, "")
}

// isUnattended reports whether no person has asked for the link yet. One who is taken for a robot gets a button.
func isUnattended(header *fasthttp.RequestHeader) bool {
	for _, name := range []string{"Sec-Purpose", "Purpose", "X-Purpose", "X-Moz"} {
		if purpose := header.Peek(name); bytes.Contains(purpose, []byte("prefetch")) || bytes.Contains(purpose, []byte("preview")) {
			return true
		}
	}
	return useragent.IsPreview(string(header.UserAgent()))
}

// holdBack shows a page that says nothing of the destination, unless the link is used up.
func (s *search) holdBack(target *link.Target, page string) outcome {
	if target.Controls.MaxClicks > 0 {
		if result, err := s.service.spender.spend(target, 0); err != nil {
			return fail(s.request, err)
		} else if result.UsedUp {
			return gone(s.request)
		}
	}
	sendPage(s.request, fasthttp.StatusOK, page)
	return outcomeHeld
}

// checkPassword answers the request unless the password is right.
func (s *search) checkPassword(target *link.Target) (result outcome, right bool) {
	purpose := "password:" + target.ID.String()
	err := s.limit(purpose, link.Rate{PerSecond: clientGuessesPerSecond, Burst: clientGuessBurst})
	if err == nil {
		err = s.service.limit(link.Bucket(purpose), link.Rate{PerSecond: linkGuessesPerSecond, Burst: linkGuessBurst})
	}
	if err == nil {
		right, err = s.service.options.Passwords.Matches(context.Background(), target.Controls.Password, postedPassword(s.request))
	}
	if err != nil {
		return fail(s.request, err), false
	}
	if !right {
		sendPage(s.request, fasthttp.StatusForbidden, wrongPasswordPage)
	}
	return outcomeHeld, right
}

// postedPassword is empty for a form that can't be read, and no link has that password.
func postedPassword(request *fasthttp.RequestCtx) string {
	stream := request.RequestBodyStream()
	if stream == nil {
		stream = bytes.NewReader(request.PostBody())
	}
	body, err := io.ReadAll(io.LimitReader(stream, maxFormBytes))
	if err != nil {
		return ""
	}
	form, _ := url.ParseQuery(string(body)) // It keeps the fields that are sound.
	return form.Get("password")
}
