package console

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"testing"
)

func TestEachEncodingOnOfferCanBeChosen(t *testing.T) {
	v := newSite(t).signedIn(adminKey)
	preview := func(encoding, file string) reply {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		_, _, _ = form.WriteField("csrf", v.csrf), form.WriteField("do", "import"), form.WriteField("encoding", encoding)
		must(io.WriteString(must(form.CreateFormFile("file", "links.csv")), file))
		form.Close()
		return v.send(http.MethodPost, "transfer?run=preview", form.FormDataContentType(), &body)
	}
	const file = "url,title\nhttps://example.com/,Caf\xe9\n"
	preview("", file).want(http.StatusBadRequest, "line 2 is not UTF-8 text")
	preview("windows-1252", file).want(http.StatusOK, "Café")

	page := v.get("transfer").want(http.StatusOK, "(windows-1252)").Body.String()
	choices := regexp.MustCompile(`(?s)name="encoding".*?</select>`).FindString(page)
	for _, choice := range regexp.MustCompile(`value="([^"]+)"`).FindAllStringSubmatch(choices, -1) {
		preview(choice[1], "\ufeffhttps://example.com/\n").want(http.StatusOK, "Import 1 link<")
	}
}
