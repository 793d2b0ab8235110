//go:build clients

package e2e

import (
	"os"
	"os/exec"
	"testing"
)

func TestClientOfShlink(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/shlink")); err != nil {
		t.Fatal(err)
	}
	s := newInstall(t).serve("GINNEL_COMPAT=shlink", "GINNEL_DOMAINS=other.example")
	for _, words := range [][]string{{"npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"}, {"node", "sdk.mjs", s.URL, string(s.newUser(t).key)}} {
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", words[0], err, output)
		}
	}
}
