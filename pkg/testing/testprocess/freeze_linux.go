package testprocess

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Freeze suspends the process, and waits until it has stopped: on a busy machine its other threads go on answering
// until the one that got the signal has its turn.
func (p *Process) Freeze() error {
	if err := p.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if frozen, err := p.frozen(); frozen || err != nil {
			return err
		}
	}
	return fmt.Errorf("ginnel did not freeze in %s", patience)
}

// Thaw undoes Freeze.
func (p *Process) Thaw() error { return p.Signal(syscall.SIGCONT) }

// frozen reads the main thread's state. Once one thread has stopped, the kernel has told all the others to.
func (p *Process) frozen() (bool, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	return bytes.Contains(status, []byte("\nState:\tT")), err
}
