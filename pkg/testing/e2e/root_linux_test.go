package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/identity"
)

func TestEmbeddedCommandsRunAsRootLeaveTheFolderToItsUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	t.Parallel()
	const service = 65532
	home, file := t.TempDir(), filepath.Join(t.TempDir(), "backup.db")
	check(t, os.Chown(home, service, service))
	dir := filepath.Join(home, "not", "there")
	wantNothingOfRoots := func() {
		t.Helper()
		check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && path != dir && info.Sys().(*syscall.Stat_t).Uid != service {
				t.Errorf("%s is not the service's", path)
			}
			return err
		}))
	}
	i := newInstall(t, "GINNEL_DATA_DIR="+dir, "GINNEL_ADMIN_KEY=")
	s := i.serve()
	u := &user{t: t, Client: client.New(s.URL, identity.Token(run(t, i.settings, "", "keys", "first").want(t, 0)))}
	l := u.create(api.CreateLink{URL: "https://example.com/"})
	wantVisit(t, l.ShortURL, found("https://example.com/"))
	u.awaitClicks(l, 1)
	s.Kill()
	wantNothingOfRoots()

	// A Kubernetes volume is root's, and only its files show who uses it.
	for _, folderOwner := range []int{service, 0} {
		check(t, os.Chown(dir, folderOwner, service))
		check(t, os.RemoveAll(file))
		for _, args := range [][]string{{"backup", file}, {"restore", file, "--replace"}, {"migrate"}, {"keys", "recover"}} {
			run(t, i.settings, "", args...).want(t, 0)
			wantNothingOfRoots()
		}
		run(t, i.settings, string(must(os.ReadFile(file))(t)), "restore", "-", "--replace").want(t, 0)
		wantNothingOfRoots()
	}
	dir = filepath.Join(home, "restored")
	run(t, nil, "", "restore", file, "--data-dir", dir).want(t, 0)
	wantNothingOfRoots()
}
