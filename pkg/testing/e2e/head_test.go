package e2e

import (
	"net/http"
	"testing"
)

func TestHeadOnEachListener(t *testing.T) {
	t.Parallel()
	s := newInstall(t).serve("GINNEL_COMPAT=shlink,yourls", "GINNEL_PROFILING=true")
	// Only an answer whose length is known without doing its work states one.
	for address, hasLength := range map[string]bool{
		s.URL + "/api/v1/links": true, s.URL + "/api/v1/export": false,
		s.URL + "/-/sign-in": true, s.URL + "/-/health": true, s.URL + "/rest/health": true,
		s.URL + "/yourls-api.php?action=version&signature=" + string(adminKey): true,
		s.AdminURL + "/healthz": true, s.AdminURL + "/readyz": true, s.AdminURL + "/metrics": false,
		s.AdminURL + "/debug/pprof/profile?seconds=5": false,
	} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodHead, address, nil))(t)
		request.Header.Set("Authorization", "Bearer "+string(adminKey))
		response := must(http.DefaultTransport.RoundTrip(request))(t) //nolint:bodyclose // HEAD has none.
		if response.StatusCode != http.StatusOK || response.ContentLength == 0 || (response.ContentLength > 0) != hasLength {
			t.Errorf("%s answered %s with the length %d", address, response.Status, response.ContentLength)
		}
	}
}
