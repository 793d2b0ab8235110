package redirect

import (
	"html/template"
	"strings"

	"github.com/valyala/fasthttp"

	"ginnel/pkg/destination"
	"ginnel/pkg/link"
)

const previewTemplate = pageStart + "Where this link leads" + pageHeading + "Where this link leads" + pageText +
	`{{if .Hidden}}Its owner has given it a password or a click limit, so its destination is not shown.</p>
{{else}}{{with .Host}}It leads to a page on <strong>{{.}}</strong>:</p>
<p>{{end}}<code>{{.URL}}</code></p>
{{end}}<p><a class="button" href="{{.Short}}" rel="nofollow">Open the link</a></p>
<p><a href="{{.Base}}/-/report?url={{.Short}}" rel="nofollow">Report it as harmful</a>` + pageEnd

type previewData struct {
	Hidden bool
	// Host stays in punycode, in which a look-alike can be told from the real name.
	Host        string
	URL         destination.URL
	Short, Base string
}

// preview answers /KEY+ for a live link. It is not a click.
func (s *search) preview(target *link.Target) outcome {
	data := previewData{Hidden: true, Short: s.service.options.Sites.ShortURL(target.Ref), Base: s.site.BaseURL}
	if target.Controls == nil || !target.Controls.Guarded() {
		data.Hidden, data.Host, data.URL = false, target.URL.Host(), target.URL
	}
	var page strings.Builder
	if err := s.service.previewPage.Execute(&page, data); err != nil {
		return fail(s.request, err)
	}
	if data.Hidden {
		return s.holdBack(target, page.String())
	}
	sendPage(s.request, fasthttp.StatusOK, page.String())
	return outcomeHeld
}

func newPreviewPage() *template.Template {
	return template.Must(template.New("preview").Parse(previewTemplate))
}
