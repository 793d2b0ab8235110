//go:build unix

package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// HandOver gives a file or folder of root's to the user of the folder that it is in, if that is someone else.
// It does nothing unless root calls it.
func HandOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	user := userOf(filepath.Dir(path))
	if user == nil {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	// A file with a second name may not be the folder's at all.
	if held := info.Sys().(*syscall.Stat_t); held.Uid != 0 || (!info.IsDir() && held.Nlink > 1) {
		return nil
	}
	err = os.Lchown(path, int(user.Uid), int(user.Gid))
	// Some mounts and containers let nobody change an owner, and Ginnel must still run there.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

// userOf asks the data before the folder, since a Kubernetes volume is root's and open to the service's group.
func userOf(dir string) *syscall.Stat_t {
	for _, name := range []string{DatabaseName, LockName, "."} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Sys().(*syscall.Stat_t).Uid != 0 {
			return info.Sys().(*syscall.Stat_t)
		}
	}
	return nil
}

// IsRoots reports whether this process is root's, and found nobody else to give the folder's files to.
func IsRoots(dir string) bool { return os.Geteuid() == 0 && userOf(dir) == nil }
