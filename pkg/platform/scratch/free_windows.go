package scratch

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// Free returns how many more bytes the file's disk can take.
func (f *File) Free() (int64, error) {
	dir, err := windows.UTF16PtrFromString(filepath.Dir(f.Name()))
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(dir, &free, nil, nil)
	return int64(free), err
}
