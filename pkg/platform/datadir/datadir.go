// Package datadir makes files in a data folder: private, and the folder's user's even when root makes them.
package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// The files by which a folder is known.
const (
	DatabaseName = "ginnel.db"
	LockName     = "ginnel.lock"
)

// The modes of what Ginnel makes.
const (
	FolderMode = 0o700
	FileMode   = 0o600
)

// Make makes a folder and any that are missing above it.
func Make(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return os.MkdirAll(dir, FolderMode)
	}
	if err := Make(filepath.Dir(filepath.Clean(dir))); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, FolderMode); err != nil {
		return err
	}
	return HandOver(dir)
}

// Create makes an empty file in place of any that has the name. It never writes through a link.
func Create(path string) (*os.File, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, FileMode)
	if err != nil {
		return nil, err
	}
	if err := HandOver(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Write is Create with content, and returns once that is on disk.
func Write(path, content string) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Sync(), file.Close(), SyncNames(filepath.Dir(path)))
}

// SyncNames makes new and changed names in a folder durable, where the system offers a way.
func SyncNames(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
