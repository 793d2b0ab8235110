//go:build unix

package scratch

import "golang.org/x/sys/unix"

// Free returns how many more bytes the file's disk can take.
func (f *File) Free() (int64, error) {
	var disk unix.Statfs_t
	err := unix.Fstatfs(int(f.Fd()), &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // The types differ by system.
}
