package e2e

import (
	"net/http"
	"slices"
	"testing"

	"ginnel/pkg/api"
)

func endlessTagsAreRefused(t *testing.T, s *server) {
	u := s.newUser(t)
	tagged := func(count int) api.CreateLink {
		return api.CreateLink{URL: "https://example.com/", Tags: slices.Repeat([]string{"a"}, count)}
	}
	var statuses []int
	for _, result := range must(u.CreateBatch(t.Context(), []api.CreateLink{tagged(256), tagged(257), tagged(1_000_000)}, ""))(t) {
		statuses = append(statuses, result.Status)
	}
	if want := []int{http.StatusCreated, http.StatusBadRequest, http.StatusRequestEntityTooLarge}; !slices.Equal(statuses, want) {
		t.Errorf("the statuses are %v, want %v", statuses, want)
	}
}
