package redirect

import (
	"html/template"
	"strings"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/publicsuffix"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
)

var previewPage = template.Must(template.New("preview").Parse(pageStart + "Where this link leads" + pageHeading + "Where this link leads" + pageText +
	`{{if .Hidden}}Its owner has given it a password or a click limit, so its destination is not shown.</p>
{{else}}{{with .Domain}}It leads to a page on <strong>{{.}}</strong>:</p>
<p>{{end}}<code>{{.URL}}</code></p>
{{end}}{{with .Ticket}}<form method="post" action="{{$.Short}}">{{.}}<button>Open the link</button></form>
{{else}}<p><a class="button" href="{{.Short}}" rel="nofollow">Open the link</a></p>
{{end}}<p><a href="{{.Base}}/-/report?url={{.Short}}" rel="nofollow">Report it as harmful</a>` + pageEnd))

type previewData struct {
	Hidden bool
	// Domain stays in punycode, in which a look-alike can be told from the real name.
	Domain      string
	URL         destination.URL
	Short, Base string
	// Ticket is set where the button itself spends a click.
	Ticket template.HTML
}

// preview answers /KEY+ for a live link. It is not a click.
func (s *search) preview(target *link.Target) outcome {
	data := previewData{Hidden: true, Short: s.service.options.Sites.ShortURL(target.Ref), Base: s.site.BaseURL}
	if target.Controls == nil || !target.Controls.Guarded() {
		data.Hidden, data.Domain, data.URL = false, registeredDomain(target.URL.Host()), target.URL
	} else if target.Controls.Password == "" {
		data.Ticket = ticketField
	}
	var page strings.Builder
	if err := previewPage.Execute(&page, data); err != nil {
		return fail(s.request, err)
	}
	if data.Hidden {
		return s.holdBack(target, page.String())
	}
	sendPage(s.request, fasthttp.StatusOK, page.String())
	return outcomeHeld
}

// registeredDomain drops the start of a host, where its owner can write anybody's name. An address stays whole.
func registeredDomain(host string) string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}
