package sqlite

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/datadir"
)

func TestABackupTakenDuringWritesRestores(t *testing.T) {
	ctx, dir, backups := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "it's #1 %41")
	must(t, os.Mkdir(backups, datadir.FolderMode))
	file := filepath.Join(backups, "monday.db")
	server := open(t, Options{Dir: dir})
	links := insertAll(t, server, newLinks(300))
	must(t, server.Keys().AddBatch(ctx, []link.Key{link.GenerateKey()}))
	must(t, server.Keys().Recycle(ctx, link.GenerateKey()))

	var done atomic.Bool
	var writing sync.WaitGroup
	writing.Go(func() {
		for !done.Load() {
			if err := server.Links().Insert(ctx, newLinks(10))[0].Err; err != nil {
				t.Error(err)
			}
		}
	})
	err := Backup(ctx, dir, file)
	done.Store(true)
	writing.Wait()
	must(t, err)
	wantMode(t, file, fileMode)
	original := readFile(t, file)
	wantRefusal(t, Backup(ctx, dir, file), "never overwrites")

	restoredDir := filepath.Join(t.TempDir(), "new")
	wantEqual(t, answer(Restore(ctx, file, restoredDir, false))(t), Restored{})
	wantEqual(t, bytes.Equal(readFile(t, file), original), true)
	wantEqual(t, len(answer(os.ReadDir(backups))(t)), 1)
	restored := open(t, Options{Dir: restoredDir})
	wantStored(t, restored, links...)
	var count int64
	must(t, restored.Links().Scan(ctx, func(link.Link) error { count++; return nil }))
	wantEqual(t, count%10, 0)
	wantEqual(t, answer(restored.Links().CountActive(ctx, link.AdminAccountID()))(t), count)
	wantEqual(t, answer(restored.Secret(ctx))(t), answer(server.Secret(ctx))(t))
	wantEqual(t, answer(restored.Keys().Depth(ctx))(t), 0)
	wantEqual(t, answer(restored.Keys().TakeRecycled(ctx, 1))(t), nil)
}

func TestRestoreKeepsTheOldDataAndItsLogAside(t *testing.T) {
	ctx, dir, file := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "backup")
	server := open(t, Options{Dir: dir})
	early := insertAll(t, server, newLinks(1))
	must(t, Backup(ctx, dir, file))
	late := insertAll(t, server, newLinks(1))
	_, err := Restore(ctx, file, dir, true)
	wantRefusal(t, err, "another Ginnel server")

	// A copy of an idle server's folder is what a crash leaves: the late link is only in the log.
	crashed := t.TempDir()
	must(t, os.CopyFS(crashed, os.DirFS(dir)))
	_, err = Restore(ctx, filepath.Join(crashed, databaseName), t.TempDir(), false)
	wantRefusal(t, err, "has its latest writes in")
	_, err = Restore(ctx, file, crashed, false)
	wantRefusal(t, err, "--replace")
	keptIn := answer(Restore(ctx, file, crashed, true))(t).KeptIn

	restored := open(t, Options{Dir: crashed})
	wantStored(t, restored, early...)
	_, err = restored.Links().Get(ctx, late[0].Ref, link.Nearby)
	wantKind(t, err, link.ErrNotFound)
	wantStored(t, open(t, Options{Dir: keptIn}), early[0], late[0])
}

func TestABadBackupIsRefusedAndChangesNothing(t *testing.T) {
	dir := t.TempDir()
	server := open(t, Options{Dir: dir})
	links := insertAll(t, server, newLinks(100))
	must(t, server.Close())
	spoil := spoilers(t)
	spoil["is empty"] = func(path string) { must(t, os.Truncate(path, 0)) }
	spoil["can't read the backup"] = func(path string) { must(t, os.Remove(path)) }
	spoil["is damaged: try another"] = func(path string) {
		// In a link's row, unlike in its index, the ID follows the key.
		id := string(links[0].ID[:])
		must(t, os.WriteFile(path, bytes.ReplaceAll(readFile(t, path), []byte(string(links[0].Key)+id), []byte("mangled"+id)), fileMode))
	}
	for advice, spoil := range spoil {
		file := filepath.Join(t.TempDir(), "backup")
		must(t, Backup(t.Context(), dir, file))
		spoil(file)
		_, err := Restore(t.Context(), file, dir, true)
		wantRefusal(t, err, advice)
		wantEqual(t, answer(filepath.Glob(filepath.Join(dir, "*")))(t), []string{filepath.Join(dir, databaseName), filepath.Join(dir, lockName), filepath.Join(dir, markName)})
	}
	wantStored(t, open(t, Options{Dir: dir}), links...)
}
