package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"ginnel/pkg/platform/datadir"
)

const (
	databaseName = datadir.DatabaseName
	lockName     = datadir.LockName
	walSuffix    = "-wal"
	// stagedSuffix marks a backup that is being restored.
	stagedSuffix = ".restoring"

	// SQLite gives the files beside a database the database's mode.
	fileMode = datadir.FileMode
)

// folder is the absolute path of a data folder.
type folder string

func newFolder(dir string) (folder, error) {
	if dir == "" {
		return "", errors.New("no data folder was named: set GINNEL_DATA_DIR")
	}
	path, err := filepath.Abs(dir)
	return folder(path), err
}

func (f folder) database() string { return filepath.Join(string(f), databaseName) }

// lock makes the folder if need be, and keeps other servers and restores out of it.
func (f folder) lock() (unlock func() error, err error) {
	if err := datadir.Make(string(f)); err != nil {
		return nil, fmt.Errorf("can't make the data folder (GINNEL_DATA_DIR names another): %w", err)
	}
	lock := flock.New(filepath.Join(string(f), lockName), flock.SetPermissions(fileMode))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("can't lock the data folder (GINNEL_DATA_DIR names another): %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another Ginnel server is using %s: stop it, or set GINNEL_DATA_DIR to another folder", f)
	}
	if err := datadir.HandOver(lock.Path()); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock.Unlock, nil
}

func (f folder) requireDatabase() error {
	_, err := os.Stat(f.database())
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no Ginnel data in %s: set GINNEL_DATA_DIR to the server's data folder", f)
	}
	return err
}

// ensureDatabase makes an empty file unless there is one.
// It never opens one that exists: closing it would drop the locks that SQLite holds in this process.
func (f folder) ensureDatabase() error {
	if exists(f.database()) {
		return nil
	}
	file, err := datadir.Create(f.database())
	if err != nil {
		return fmt.Errorf("can't make the database: %w", err)
	}
	return errors.Join(file.Close(), datadir.SyncNames(string(f)), datadir.SyncNames(filepath.Dir(string(f))))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
