package testcluster

import (
	"errors"
	"os"
	"path/filepath"
)

// SaveLogs copies the logs of the named cluster's servers into a folder, so that they outlive Down.
func SaveLogs(name, dir string) error {
	s, err := findScript(name)
	if err != nil {
		return err
	}
	logs, err := filepath.Glob(filepath.Join(s.nodes(), "*", "log*"))
	for _, log := range logs {
		text, readErr := os.ReadFile(log)
		copied := filepath.Join(dir, filepath.Base(filepath.Dir(log))+"."+filepath.Base(log))
		err = errors.Join(err, readErr, os.WriteFile(copied, text, 0o600))
	}
	return err
}
