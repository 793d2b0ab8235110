package api_test

import (
	"encoding/json"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"ginnel/pkg/api"
)

func TestPatchKeepsAbsentAndNullApart(t *testing.T) {
	sent := api.PatchLink{Title: api.Set(""), ExpiresAt: api.Clear[string]()}
	text, err := json.Marshal(sent)
	if err != nil || string(text) != `{"title":"","expires_at":null}` {
		t.Fatalf("got %s, %v", text, err)
	}
	var received api.PatchLink
	if err := jsonv2.Unmarshal(text, &received); err != nil || !cmp.Equal(sent, received) {
		t.Errorf("got %+v, %v", received, err)
	}
}

func TestOpenAPINamesTheBasePath(t *testing.T) {
	document, err := api.OpenAPI("/s")
	if err != nil || !strings.Contains(string(document), `"servers":[{"url":"/s/api/v1"}]`) {
		t.Errorf("got %.200s, %v", document, err)
	}
}
