// Package scratch keeps on disk, for a while, what may be too large for memory.
package scratch

import (
	"errors"
	"fmt"
	"os"
)

// File is a private file that is gone once it is closed, and on Unix also if the process dies.
type File struct {
	*os.File
	unlinked bool
}

// Create makes an empty file in dir, or in the system's temporary folder if dir is empty.
func Create(dir string) (*File, error) {
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, fmt.Errorf("making a folder for temporary files: %w", err)
		}
	}
	file, err := os.CreateTemp(dir, "ginnel-scratch-")
	if err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	// Windows won't remove a file that is open.
	return &File{File: file, unlinked: os.Remove(file.Name()) == nil}, nil
}

// Close closes and removes the file.
func (f *File) Close() error {
	err := f.File.Close()
	if !f.unlinked {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
