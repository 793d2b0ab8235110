package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

func manageScope(t *testing.T, s *server) {
	u := s.newUser(t)
	asNewKey := func(flags ...string) []string {
		return with(u.settings, "GINNEL_API_KEY="+u.cli(with([]string{"keys", "create"}, flags...)...).want(t, 0))
	}
	writer, manager := asNewKey(), asNewKey("--scopes", "read,manage")
	run(t, writer, "", "keys", "create").want(t, 1, "manage scope")
	run(t, writer, "", "webhooks", "create", "https://hooks.test/").want(t, 1, "manage scope")
	run(t, manager, "", "keys", "create", "--scopes", "write").want(t, 1, "write scope")
	run(t, manager, "", "keys", "create", "--scopes", "manage").want(t, 0)
}

func TestTheLastAdminKeyCannotBeRevoked(t *testing.T) {
	t.Parallel()
	i := newInstall(t)
	i.settings = with(i.settings, "GINNEL_ADMIN_KEY=")
	s := i.serve()
	settings := []string{"GINNEL_SERVER=" + s.URL, "GINNEL_API_KEY=" + run(t, i.settings, "", "keys", "recover").want(t, 0)}
	rows := strings.Split(run(t, settings, "", "keys", "list").want(t, 0), "\n")
	if len(rows) != 3 {
		t.Fatalf("want the first key and the recovered one: %q", rows)
	}
	run(t, settings, "", "keys", "revoke", strings.Fields(rows[1])[0]).want(t, 0)
	run(t, settings, "", "keys", "revoke", strings.Fields(rows[2])[0]).want(t, 1, "last admin key")
	run(t, settings, "", "accounts", "list").want(t, 0)
}

func textStaysText(t *testing.T, s *server) {
	u := s.newUser(t)
	l := u.create(api.CreateLink{URL: "https://example.com/", Metadata: []byte(`{"note":"` + "\u009b2J\u202e" + `"}`)})
	u.cli("get", l.ShortURL).want(t, 0, `\u009b2J\u202e`)
	run(t, s.asAdmin(), "", "export", "--account", "").want(t, 2, "--account is empty")
	u.cli("bulk", "delete", "--account", u.account.String(), "--tag", "").want(t, 2, "--tag is empty")

	rejects, alias := filepath.Join(t.TempDir(), "bad.csv"), freshAlias()
	run(t, u.settings, "key,title,url\n"+alias+",=1+1,broken\n", "import", "-", "--rejects", rejects).want(t, 1)
	file := string(must(os.ReadFile(rejects))(t))
	if !strings.Contains(file, ",'=1+1,") {
		t.Errorf("the rejected rows are %q", file)
	}
	run(t, u.settings, strings.Replace(file, ",broken", ",https://example.com/", 1), "import", "-").want(t, 0, "1 created")
	u.cli("get", alias, "--json").want(t, 0, `"title":"=1+1"`)
}

func importsKeepToTheGrant(t *testing.T, s *server) {
	u := s.newUser(t)
	must(s.admin.UpdateAccount(t.Context(), u.account, api.PatchAccount{Quota: api.Set[int64](2)}))(t)
	for _, want := range []string{"2 created", "0 created"} {
		file := "key,url,expires\n"
		for range 3 {
			file += fmt.Sprintf("%s,https://example.com/,%s\n", freshAlias(), time.Now().Add(-time.Minute).UTC().Format(time.RFC3339))
		}
		run(t, u.settings, file, "import", "-").want(t, 1, want, "quota")
	}

	file, sender := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		_, err := u.Import(t.Context(), file, api.ImportOptions{}, client.ImportReport{})
		ended <- err
	}()
	// This is more than the sockets hold, so the server has begun to read.
	must(io.WriteString(sender, strings.Repeat("https://example.com/"+strings.Repeat("a", 1000)+"\n", 16_000)))(t)
	run(t, s.asAdmin(), "", "accounts", "takedown", u.account.String()).want(t, 0)
	check(t, sender.Close())
	if err := <-ended; client.Status(err) != http.StatusForbidden {
		t.Errorf("the import ended with %v", err)
	}
}

func aLiftClearsOneDestination(t *testing.T, s *server) {
	u := s.newUser(t)
	l := u.create(api.CreateLink{URL: "https://example.com/"})
	run(t, s.asAdmin(), "", "takedown", l.ShortURL).want(t, 0)
	run(t, s.asAdmin(), "", "takedown", l.ShortURL, "--lift").want(t, 0)
	awaitVisit(t, l.ShortURL, found("https://example.com/"))
	u.cli("update", l.ShortURL, "--url", phishingURL+"#a-secret").want(t, 0)
	awaitVisit(t, l.ShortURL, answer{status: http.StatusGone})
}
