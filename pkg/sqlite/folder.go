package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

const (
	databaseName = "ginnel.db"
	lockName     = "ginnel.lock"
	walSuffix    = "-wal"
	// stagedSuffix marks a backup that is being restored.
	stagedSuffix = ".restoring"

	folderMode = 0o700
	// SQLite gives the files beside a database the database's mode.
	fileMode = 0o600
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
	if err := os.MkdirAll(string(f), folderMode); err != nil {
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
	return lock.Unlock, nil
}

func (f folder) requireDatabase() error {
	_, err := os.Stat(f.database())
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no Ginnel data in %s: set GINNEL_DATA_DIR to the server's data folder", f)
	}
	return err
}

// ensureDatabase makes an empty file unless there is one, or a sign that there should be.
// It never opens one that exists: closing it would drop the locks that SQLite holds in this process.
func (f folder) ensureDatabase() error {
	switch {
	case hasContent(f.database()):
		return nil
	case hasContent(f.database() + stagedSuffix):
		return fmt.Errorf("a restore into %s was interrupted: run `ginnel restore FILE --replace` again", f)
	case hasContent(f.database() + walSuffix):
		return fmt.Errorf("%s is missing or empty, but its log is there: put it back, or %s", f.database(), restoreAdvice)
	}
	file, err := os.OpenFile(f.database(), os.O_CREATE|os.O_WRONLY, fileMode)
	if err != nil {
		return fmt.Errorf("can't make the database: %w", err)
	}
	return errors.Join(file.Close(), syncFolder(string(f)), syncFolder(filepath.Dir(string(f))))
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// syncFolder makes new and changed names in a folder durable, where the system offers a way.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	if err := syncPath(path, os.O_RDONLY); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func syncPath(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
