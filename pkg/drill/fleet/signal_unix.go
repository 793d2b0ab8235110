//go:build unix

package fleet

import (
	"syscall"

	"ginnel/pkg/testprocess"
)

func freeze(process *testprocess.Process) error { return process.Signal(syscall.SIGSTOP) }

func thaw(process *testprocess.Process) error { return process.Signal(syscall.SIGCONT) }
