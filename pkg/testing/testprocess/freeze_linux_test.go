package testprocess

import (
	"errors"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestFreezeReturnsOnlyOnceTheProcessHasStopped(t *testing.T) {
	process, err := Start(exec.Command("sh", "-c", `echo '{"msg":"serving"}'; exec sleep 600`), filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer process.Kill()
	for range 20 {
		freezeErr := process.Freeze()
		if frozen, err := process.frozen(); !frozen || errors.Join(freezeErr, err) != nil {
			t.Fatalf("the process runs after Freeze: %v", errors.Join(freezeErr, err))
		}
		thawErr := process.Thaw()
		if frozen, err := process.frozen(); frozen || errors.Join(thawErr, err) != nil {
			t.Fatalf("the process is frozen after Thaw: %v", errors.Join(thawErr, err))
		}
	}
	process.Kill()
	if process.Freeze() == nil {
		t.Error("a process that has ended was frozen")
	}
}
