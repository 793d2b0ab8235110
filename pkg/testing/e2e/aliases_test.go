package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/link"
)

func aliasesInAnyCase(t *testing.T, s *server) {
	owner, stranger, word := s.newUser(t), s.newUser(t), freshAlias()
	l := owner.create(api.CreateLink{URL: "https://example.com/", Alias: new(word + "-Fri"), Controls: api.Controls{ForwardQuery: api.Set(true)}})
	generated := owner.create(api.CreateLink{URL: "https://example.com/"})
	typed := s.URL + "/" + word + "-fri"
	for _, address := range []string{typed, s.URL + "/" + strings.ToUpper(string(l.Key)), typed + ".%C2%A0", typed + "%E2%80%8B"} {
		wantVisit(t, address, found("https://example.com/"))
	}
	wantVisit(t, typed+"&utm_source=x", found("https://example.com/?utm_source=x"))
	for _, alias := range []string{word + "-fri", word + "-Fri.", string(generated.Key) + "."} {
		if _, err := stranger.Create(t.Context(), api.CreateLink{URL: "https://example.org/", Alias: &alias}, ""); client.Status(err) != http.StatusConflict {
			t.Errorf("claiming %s: %v", alias, err)
		}
	}
	check(t, owner.Delete(t.Context(), client.NameOf(l)))
	awaitVisit(t, typed, answer{status: http.StatusGone})

	pair := freshAlias()
	run(t, owner.settings, "key,url\n"+pair+"-ab,example.com/1\n"+pair+"-Ab,example.com/2\n", "import", "-").want(t, 0, "2 created")
	wantVisit(t, s.URL+"/"+pair+"-ab", found("https://example.com/1"))
	wantVisit(t, s.URL+"/"+pair+"-Ab", found("https://example.com/2"))
	wantVisit(t, s.URL+"/"+pair+"-AB", answer{status: http.StatusNotFound})
}

func oneWinnerAmongSpellings(t *testing.T, s *server) {
	word, endings := freshAlias(), []string{"abc", "Abc", "aBc", "abC", "ABC", "abc.", "ABC.."}
	users, made := make([]*user, len(endings)), make([]api.Link, len(endings))
	for i := range users {
		users[i] = s.newUser(t)
	}
	race(len(endings), func(i int) {
		var err error
		made[i], err = users[i].Create(t.Context(), api.CreateLink{URL: "https://example.com/", Alias: new(word + endings[i])}, "")
		if err != nil && client.Status(err) != http.StatusConflict && client.Status(err) != http.StatusServiceUnavailable {
			t.Errorf("claiming %s: %v", endings[i], err)
		}
	})
	var winners []string
	for _, l := range made {
		if l.Key != "" {
			winners = append(winners, l.ShortURL)
		}
	}
	if len(winners) != 1 {
		t.Errorf("the winners are %v", winners)
	}
}

func lastDaysAndReuse(t *testing.T, s *server) {
	u, alias := s.newUser(t), freshAlias()
	run(t, with(u.settings, "TZ=Asia/Tokyo"), "", "shorten", "example.com", "--alias", alias, "--tag", "a", "--expires-at", "2060-01-31").want(t, 0)
	l := must(u.Get(t.Context(), client.NameOf(api.Link{Key: link.Key(alias)})))(t)
	if want := time.Date(2060, 1, 31, 15, 0, 0, 0, time.UTC); !l.ExpiresAt.Equal(want) {
		t.Errorf("the link ends at %s, want %s", l.ExpiresAt, want)
	}
	reuse := func(lastDay string, tags ...string) api.Link {
		return u.create(api.CreateLink{URL: "example.com", Reuse: true, Tags: tags, Lifetime: api.Lifetime{ExpiresAt: &lastDay}})
	}
	if reuse("2060-01-31").ID == l.ID || reuse("2060-01-30", "b").ID == l.ID {
		t.Error("a link that falls short was reused")
	}
	if got := reuse("2060-01-30", "a"); got.ID != l.ID {
		t.Errorf("got %+v, want the first link", got)
	}
}
