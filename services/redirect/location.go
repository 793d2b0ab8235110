package redirect

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"ginnel/pkg/destination"
	"ginnel/pkg/link"
)

const (
	// maxBrowserAge bounds how long a browser remembers a 301 or a 308, which it would otherwise do for ever.
	maxBrowserAge = time.Hour
	// newLinkAge is the lifetime of the answer for a link that has just been made or edited.
	newLinkAge = 5 * time.Second
)

// redirect sends the visitor to a live link's destination.
func (s *search) redirect(target *link.Target, _ string) outcome {
	controls := target.Controls
	if controls == nil {
		sendTo(s.request, target.URL)
		return outcomeRedirected
	}
	location := target.URL
	if controls.ForwardQuery {
		location = withQuery(location, s.request.URI().QueryString())
	}
	sendTo(s.request, location)
	switch {
	case controls.Guarded() && s.request.IsPost():
		// 307 and 308 would post the password on to the destination.
		s.request.SetStatusCode(fasthttp.StatusSeeOther)
	case controls.Guarded() || !controls.RedirectStatus.IsPermanent():
		s.request.SetStatusCode(controls.RedirectStatus.Code())
	default:
		s.request.SetStatusCode(controls.RedirectStatus.Code())
		if seconds := s.freshSeconds(target, maxBrowserAge); seconds > 0 {
			s.request.Response.Header.Set(fasthttp.HeaderCacheControl, "private, max-age="+strconv.Itoa(seconds))
		}
	}
	return outcomeRedirected
}

// freshSeconds lets an answer be kept for about as long as the link has gone unchanged, since mistakes are
// mostly mended early. It never reaches past the expiry.
func (s *search) freshSeconds(target *link.Target, limit time.Duration) int {
	age := min(max(s.now.Sub(target.UpdatedAt), newLinkAge), limit)
	if !target.EndsAt.IsZero() {
		age = min(age, target.EndsAt.Sub(s.now))
	}
	return int(age / time.Second)
}

// withQuery adds a visitor's query before the fragment. It escapes only the bytes that a header can't hold.
func withQuery(url destination.URL, query []byte) destination.URL {
	if len(query) == 0 {
		return url
	}
	base, fragment, hasFragment := strings.Cut(string(url), "#")
	joined := []byte(base)
	switch mark := strings.IndexByte(base, '?'); {
	case mark < 0:
		joined = append(joined, '?')
	case mark < len(base)-1 && !strings.HasSuffix(base, "&"):
		joined = append(joined, '&')
	}
	for _, b := range query {
		if b <= ' ' || b > '~' {
			joined = fmt.Appendf(joined, "%%%02X", b)
		} else {
			joined = append(joined, b)
		}
	}
	if hasFragment {
		joined = append(append(joined, '#'), fragment...)
	}
	return destination.URL(joined)
}
