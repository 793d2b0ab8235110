package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/datadir"
	"ginnel/pkg/testing/storetest"
)

func newLinks(count int) []link.Link {
	links := make([]link.Link, count)
	for i := range links {
		links[i] = storetest.NewLink(link.AdminAccountID(), time.Now())
	}
	return links
}

func insertAll(t testing.TB, db *DB, links []link.Link) []link.Link {
	t.Helper()
	for _, result := range db.Links().Insert(t.Context(), links) {
		must(t, result.Err)
	}
	return links
}

func wantStored(t *testing.T, db *DB, links ...link.Link) {
	t.Helper()
	for _, want := range links {
		got, err := db.Links().Get(t.Context(), want.Ref, link.Nearby)
		must(t, err)
		wantEqual(t, got, want)
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func wantKind(t *testing.T, err error, kind link.ErrorKind) {
	t.Helper()
	if link.KindOf(err) != kind {
		t.Fatalf("got error %v, want one of kind %q", err, kind)
	}
}

func wantRefusal(t *testing.T, err error, advice string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), advice) {
		t.Fatalf("got error %v, want one that says %q", err, advice)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func wantMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != want {
		t.Fatalf("%s has mode %v, want %v", path, info.Mode().Perm(), want)
	}
}

func execOn(t *testing.T, path, script string) {
	t.Helper()
	raw, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = raw.ExecContext(t.Context(), script)
	must(t, errors.Join(err, raw.Close()))
}

// spoilers turn a database file into one that must be refused, with the advice that is their key.
func spoilers(t *testing.T) map[string]func(path string) {
	return map[string]func(string){
		"upgrade Ginnel":    func(path string) { execOn(t, path, `PRAGMA user_version = 9999`) },
		"is not a Ginnel":   func(path string) { must(t, os.WriteFile(path, bytes.Repeat([]byte("text\n"), 2000), fileMode)) },
		"is damaged":        func(path string) { must(t, os.Truncate(path, 3*4096)) },
		"another program's": func(path string) { must(t, os.Remove(path)); execOn(t, path, `CREATE TABLE notes (text)`) },
	}
}

func TestDataOutlivesTheProcessInAPrivateFolderOfAnyName(t *testing.T) {
	name := "my data #1 %41 é"
	if runtime.GOOS != "windows" {
		name += "?mode=ro"
	}
	dir := filepath.Join(t.TempDir(), name)
	db := open(t, Options{Dir: dir})
	links := insertAll(t, db, newLinks(3))
	secret, err := db.Secret(t.Context())
	must(t, err)
	wantMode(t, dir, datadir.FolderMode)
	for _, file := range []string{databaseName, databaseName + walSuffix, databaseName + "-shm", lockName, markName} {
		wantMode(t, filepath.Join(dir, file), fileMode)
	}
	must(t, db.Close())
	wantKind(t, db.Links().Insert(t.Context(), newLinks(1))[0].Err, link.ErrUnavailable)
	_, err = db.Links().Get(t.Context(), links[0].Ref, link.Nearby)
	wantKind(t, err, link.ErrUnavailable)

	db = open(t, Options{Dir: dir})
	wantStored(t, db, links...)
	again, err := db.Secret(t.Context())
	must(t, err)
	wantEqual(t, again, secret)
	other, err := open(t, Options{Dir: t.TempDir()}).Secret(t.Context())
	must(t, err)
	wantEqual(t, bytes.Equal(other, secret), false)
}

func TestOnlyASharedOpenMayJoinAServer(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	_, err := Open(t.Context(), Options{Dir: dir, Shared: true})
	wantRefusal(t, err, "there is no Ginnel data")
	_, err = os.Stat(dir)
	wantEqual(t, errors.Is(err, os.ErrNotExist), true)

	server := open(t, Options{Dir: dir})
	_, err = Open(t.Context(), Options{Dir: dir})
	wantRefusal(t, err, "another Ginnel server")
	shared := open(t, Options{Dir: dir, Shared: true})
	links := insertAll(t, shared, newLinks(1))
	must(t, shared.Close())
	wantStored(t, server, append(links, insertAll(t, server, newLinks(1))...)...)
}

func TestAFileThatCannotBeUsedIsRefusedAndLeftAlone(t *testing.T) {
	for advice, spoil := range spoilers(t) {
		dir := t.TempDir()
		must(t, open(t, Options{Dir: dir}).Close())
		path := filepath.Join(dir, databaseName)
		spoil(path)
		before := readFile(t, path)
		for _, shared := range []bool{false, true, false} {
			_, err := Open(t.Context(), Options{Dir: dir, Shared: shared})
			wantRefusal(t, err, advice)
		}
		wantEqual(t, bytes.Equal(readFile(t, path), before), true)
	}
}

func TestAFolderThatLostItsDatabaseDoesNotStartEmpty(t *testing.T) {
	for suffix, advice := range map[string]string{walSuffix: "put it back", stagedSuffix: "was interrupted"} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, databaseName+suffix), []byte("left over"), fileMode))
		_, err := Open(t.Context(), Options{Dir: dir})
		wantRefusal(t, err, advice)
	}
}
