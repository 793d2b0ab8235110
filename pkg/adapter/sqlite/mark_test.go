package sqlite

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/datadir"
)

// crashOf returns what a kill would leave of an idle server's folder.
func crashOf(t *testing.T, dir string) string {
	crashed := t.TempDir()
	must(t, os.CopyFS(crashed, os.DirFS(dir)))
	return crashed
}

func wantAllRefuse(t *testing.T, dir, advice string) {
	t.Helper()
	for _, shared := range []bool{false, true, false} {
		_, err := Open(t.Context(), Options{Dir: dir, Shared: shared})
		wantRefusal(t, err, advice)
	}
	wantRefusal(t, Backup(t.Context(), dir, filepath.Join(t.TempDir(), "backup")), advice)
}

func TestAUsedFolderWithNoDatabaseIsRefusedUntilARestore(t *testing.T) {
	used, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	db := open(t, Options{Dir: used})
	links := insertAll(t, db, newLinks(1))
	must(t, db.Close())
	must(t, Backup(t.Context(), used, backup))
	// The release of format 3 has no mark.
	old := folderAt(t, 3)
	must(t, os.Mkdir(filepath.Join(old, "spool"), datadir.FolderMode))
	must(t, os.WriteFile(filepath.Join(old, "spool", "lock"), nil, fileMode))

	for _, original := range []string{used, old} {
		for _, lose := range []func(path string){
			func(path string) { must(t, os.Remove(path)) },
			func(path string) { must(t, os.Truncate(path, 0)) },
			func(path string) { must(t, os.Truncate(path, 1)) },
			func(path string) { must(t, os.Remove(path)); execOn(t, path, `VACUUM`) },
		} {
			dir := crashOf(t, original)
			lose(filepath.Join(dir, databaseName))
			wantAllRefuse(t, dir, "is missing or empty")
			wantEqual(t, answer(Restore(t.Context(), backup, dir, true))(t).Unread != nil, true)
			wantStored(t, open(t, Options{Dir: dir}), links...)
		}
	}
}

func TestAFolderThatNeverHadDataStarts(t *testing.T) {
	// A first start that was cut short, and the spool of a cluster's process.
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "spool", "0"), datadir.FolderMode))
	for _, name := range []string{lockName, databaseName, filepath.Join("spool", "0", "lock")} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, fileMode))
	}
	insertAll(t, open(t, Options{Dir: dir}), newLinks(1))
}

func TestALogThatLostAcknowledgedWritesIsRefused(t *testing.T) {
	live := t.TempDir()
	db := open(t, Options{Dir: live})
	var links []link.Link
	for range 20 {
		links = append(links, insertAll(t, db, newLinks(1))...)
	}
	whole := readFile(t, filepath.Join(live, databaseName+walSuffix))
	flipped := func(at int) []byte {
		log := bytes.Clone(whole)
		log[at] ^= 1
		return log
	}
	for name, log := range map[string][]byte{
		"header": flipped(17), "first page": flipped(100), "middle": flipped(len(whole)/2 + 100), "last commit": flipped(len(whole) - 1),
		"cut": whole[:len(whole)/2], "emptied": nil,
	} {
		t.Run(name, func(t *testing.T) {
			dir := crashOf(t, live)
			path := filepath.Join(dir, databaseName)
			must(t, os.WriteFile(path+walSuffix, log, fileMode))
			wantAllRefuse(t, dir, "acknowledged commits")
			if log != nil {
				wantEqual(t, bytes.Equal(readFile(t, path+walSuffix), log), true)
			}

			// Either way out works: going on with what is left, and putting the log back.
			restored := answer(Restore(t.Context(), path, dir, true))(t)
			if left := open(t, Options{Dir: dir}); name == "middle" {
				wantStored(t, left, links[:5]...)
			}
			must(t, os.WriteFile(filepath.Join(restored.KeptIn, databaseName+walSuffix), whole, fileMode))
			wantStored(t, open(t, Options{Dir: restored.KeptIn}), links...)
		})
	}

	// Neither a write that the crash tore nor a damaged mark is a loss.
	dir := crashOf(t, live)
	must(t, os.WriteFile(filepath.Join(dir, databaseName+walSuffix), append(whole, whole[32:3000]...), fileMode))
	wantStored(t, open(t, Options{Dir: dir}), links...)
	dir = crashOf(t, live)
	must(t, os.WriteFile(filepath.Join(dir, markName), []byte("01"+markText(21)[2:]), fileMode))
	wantStored(t, open(t, Options{Dir: dir}), links...)
}

func TestNoWriteIsAcknowledgedIntoARemovedDatabase(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file can't be moved there")
	}
	dir := t.TempDir()
	db := open(t, Options{Dir: dir})
	path := filepath.Join(dir, databaseName)
	must(t, os.Rename(path, path+".moved"))
	wantKind(t, db.Links().Insert(t.Context(), newLinks(1))[0].Err, link.ErrUnavailable)
	must(t, os.Rename(path+".moved", path))
	insertAll(t, db, newLinks(1))
}

func TestAFirstStartThatWasKilledIsNoLoss(t *testing.T) {
	dir := t.TempDir()
	file := dataFile{path: filepath.Join(dir, databaseName)}
	must(t, os.WriteFile(file.path, nil, fileMode))
	must(t, answer(file.connect(t.Context(), "journal_mode(WAL)"))(t).Close())
	// The log has its header, and the first migration hasn't reached it.
	must(t, os.WriteFile(file.path+walSuffix, make([]byte, 32), fileMode))
	db := open(t, Options{Dir: dir})
	wantStored(t, db, insertAll(t, db, newLinks(1))...)
}
