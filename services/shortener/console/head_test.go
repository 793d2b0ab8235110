package console

import (
	"net/http"
	"testing"

	"ginnel/pkg/api"
)

func TestHeadStartsNoExport(t *testing.T) {
	s := newSite(t)
	s.create(api.CreateLink{URL: "https://example.com/1"})
	v := s.signedIn(adminKey)
	head, get := v.send(http.MethodHead, "export", "", nil).want(http.StatusOK), v.get("export").want(http.StatusOK, "example.com/1")
	if name := "Content-Disposition"; head.Body.Len() > 0 || head.Header().Get(name) != get.Header().Get(name) {
		t.Errorf("got %v %s", head.Header(), head.Body)
	}
}
