package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"ginnel/schema"
)

// Restore checks a backup and makes a copy of it the database of a data folder that no server is using.
// A folder that has data is refused unless replace is set. That data then moves to a new folder inside it,
// whose path is returned.
func Restore(ctx context.Context, file, dir string, replace bool) (keptIn string, err error) {
	target, err := newFolder(dir)
	if err != nil {
		return "", err
	}
	if err := requireLoneFile(file); err != nil {
		return "", err
	}
	unlock, err := target.lock()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	present := target.databaseFiles()
	if len(present) > 0 && !replace {
		return "", fmt.Errorf("%s has data already: add --replace to set that aside, or restore into another folder", target)
	}

	staged := target.database() + stagedSuffix
	if err := stage(ctx, file, staged); err != nil {
		os.Remove(staged)
		return "", err
	}
	// From here until the rename, the staged file keeps a server from starting on an empty folder.
	if keptIn, err = target.setAside(present); err != nil {
		return keptIn, fmt.Errorf("setting the old data aside: %w", err)
	}
	if err := os.Rename(staged, target.database()); err != nil {
		return keptIn, err
	}
	return keptIn, syncFolder(string(target))
}

func requireLoneFile(file string) error {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return fmt.Errorf("can't read the backup: %w", err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file: name one that `ginnel backup` made", file)
	case hasContent(file + walSuffix):
		return fmt.Errorf("%s has its latest writes in %s: run `ginnel backup` on that folder, and restore the result",
			file, filepath.Base(file)+walSuffix)
	}
	return nil
}

// stage copies a backup, checks the copy and readies it for use. The backup itself is only read.
func stage(ctx context.Context, file, staged string) error {
	if err := copyFile(file, staged); err != nil {
		return fmt.Errorf("copying the backup: %w", err)
	}
	err := checkAndReady(ctx, file, staged)
	if isDamage(err) {
		return fmt.Errorf("%s is damaged, or is not a Ginnel backup: try another (%w)", file, err)
	}
	if err != nil {
		return explain(staged, err)
	}
	return syncPath(staged, os.O_RDWR)
}

func checkAndReady(ctx context.Context, file, staged string) error {
	migrations, err := schema.Migrations(schema.SQLite)
	if err != nil {
		return err
	}
	// With no journal on disk, an interrupted restore leaves none to be applied to the next one's copy.
	conn, err := dataFile{path: staged}.connect(ctx, "journal_mode(MEMORY)")
	if err != nil {
		return err
	}
	defer conn.Close()
	format, err := knownFormatOf(ctx, conn, file, len(migrations))
	if err != nil {
		return err
	}
	if format == 0 {
		return fmt.Errorf("%s is empty, and so is not a Ginnel backup: try another", file)
	}
	var verdict string
	if err := conn.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%s is damaged: try another backup (%s)", file, verdict)
	}
	// The pool's keys may have been issued since the backup, to links that are printed somewhere.
	prepared := &statements{source: conn}
	defer prepared.close()
	return discardPool(queries{ctx: ctx, statements: prepared})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// databaseFiles returns those of the database's files that exist, itself first.
func (f folder) databaseFiles() (paths []string) {
	for _, suffix := range []string{"", walSuffix, "-shm", "-journal"} {
		if _, err := os.Lstat(f.database() + suffix); err == nil {
			paths = append(paths, f.database()+suffix)
		}
	}
	return paths
}

// setAside moves files to a new folder, which then works as a data folder of its own.
func (f folder) setAside(paths []string) (string, error) {
	if len(paths) == 0 {
		return "", nil
	}
	aside, err := os.MkdirTemp(string(f), "replaced-"+time.Now().UTC().Format("20060102-150405")+"-")
	if err != nil {
		return "", err
	}
	for _, path := range paths {
		if err := os.Rename(path, filepath.Join(aside, filepath.Base(path))); err != nil {
			return aside, err
		}
	}
	return aside, errors.Join(syncFolder(aside), syncFolder(string(f)))
}
