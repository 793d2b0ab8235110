package redirect

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"
)

// maxFormBytes holds the longest password with every byte escaped, and a ticket.
const maxFormBytes = 4096

// form is what a visitor sent from one of this service's pages.
type form struct {
	password string
	// ticket names the page that was shown, so that the same form can be known when it comes again.
	ticket string
	// isOurs says that the body has no other field, and so isn't meant for the destination of a 307.
	isOurs bool
}

// readForm gives the zero form for any other method, and for a body that can't be read. No link has its password.
func readForm(request *fasthttp.RequestCtx) form {
	if !request.IsPost() || request.Request.Header.ContentLength() > maxFormBytes {
		return form{}
	}
	stream := request.RequestBodyStream()
	if stream == nil {
		stream = bytes.NewReader(request.PostBody())
	}
	body, err := io.ReadAll(io.LimitReader(stream, maxFormBytes))
	if err != nil {
		return form{}
	}
	fields, _ := url.ParseQuery(string(body)) // It keeps the fields that are sound.
	sent := form{password: fields.Get("password"), ticket: fields.Get("ticket"), isOurs: len(fields) > 0}
	for name := range fields {
		sent.isOurs = sent.isOurs && (name == "password" || name == "ticket")
	}
	return sent
}

// withTicket gives a page's form a ticket of its own.
func withTicket(page string) string {
	return strings.Replace(page, ticketField, `<input type="hidden" name="ticket" value="`+rand.Text()+`">`, 1)
}
