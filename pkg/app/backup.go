package app

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"ginnel/pkg/adapter/sqlite"
	"ginnel/pkg/config"
	"ginnel/pkg/platform/datadir"
)

const notForCluster = "this is for embedded data; a cluster is backed up with Cassandra's snapshots, as docs/guides/runbooks.md describes"

// Backup copies an embedded install's data to a new file.
func Backup(ctx context.Context, settings *config.Config, file string) error {
	if settings.IsCluster() {
		return errors.New(notForCluster)
	}
	return sqlite.Backup(ctx, settings.DataDir, file)
}

// Restored says what became of the data that a restore replaced.
type Restored = sqlite.Restored

// Restore puts a backup into the data folder.
func Restore(ctx context.Context, settings *config.Config, file string, replace bool) (Restored, error) {
	if settings.IsCluster() {
		return Restored{}, errors.New(notForCluster)
	}
	return sqlite.Restore(ctx, file, settings.DataDir, replace)
}

// BackupTo is Backup to a stream.
func BackupTo(ctx context.Context, settings *config.Config, out io.Writer) error {
	return inTransit(settings.DataDir, func(path string) error {
		if err := Backup(ctx, settings, path); err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(out, file)
		return err
	})
}

// RestoreFrom is Restore from a stream.
func RestoreFrom(ctx context.Context, settings *config.Config, in io.Reader, replace bool) (restored Restored, err error) {
	if err := datadir.Make(settings.DataDir); err != nil {
		return restored, err
	}
	err = inTransit(settings.DataDir, func(path string) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, in)
		if err = errors.Join(err, file.Close()); err == nil {
			restored, err = Restore(ctx, settings, path, replace)
		}
		return err
	})
	return restored, err
}

// inTransit lends a file name in the data folder, which is the only place that a container may write to.
func inTransit(dataDir string, use func(path string) error) error {
	dir, err := os.MkdirTemp(dataDir, "transit-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(filepath.Join(dir, "backup.db"))
}
