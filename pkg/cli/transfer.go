package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	unknownSize = -1
	redrawEvery = 100 * time.Millisecond
)

func isTerminal(out io.Writer) bool {
	file, ok := verbatim(out).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress is a bar of bytes on standard error, or nothing if that isn't a terminal. A bar that can't be drawn
// is no reason to stop a transfer, so its errors are dropped.
type progress struct {
	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	stage string
}

func (p *program) newProgress(stage string, size int64) *progress {
	if !isTerminal(p.Err) || size == 0 {
		return &progress{}
	}
	return &progress{stage: stage, bar: progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(verbatim(p.Err)), progressbar.OptionSetDescription(stage), progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(redrawEvery), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0),
	)}
}

// Write counts bytes.
func (p *progress) Write(data []byte) (int, error) {
	p.draw(func() error { return p.bar.Add(len(data)) })
	return len(data), nil
}

// show sets the count, and starts the bar again for a new stage.
func (p *progress) show(stage string, bytes int64) {
	p.draw(func() error {
		if stage != p.stage {
			p.stage = stage
			p.bar.Reset()
			p.bar.Describe(stage)
		}
		return p.bar.Set64(bytes)
	})
}

// clear makes way for a line of text.
func (p *progress) clear() { p.draw(func() error { return p.bar.Clear() }) }

func (p *progress) draw(change func() error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = change()
	}
}

// wholeFile takes its name only once it is complete. Only its owner can read it.
type wholeFile struct {
	*os.File
	// path is empty for a device or a pipe, which is written directly.
	path string
}

func createWhole(path string) (*wholeFile, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &wholeFile{File: file}, err
	}
	// A path that doesn't resolve is a new file.
	target, _ := filepath.EvalSymlinks(path)
	target = cmp.Or(target, path)
	file, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".part-")
	if err != nil {
		return nil, fmt.Errorf("can't write %s: %w", path, errors.Unwrap(err))
	}
	return &wholeFile{File: file, path: target}, nil
}

func (f *wholeFile) keep() error {
	if f.path == "" {
		return f.Close()
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), f.path)
}

// discard does nothing after keep.
func (f *wholeFile) discard() {
	_ = f.Close()
	if f.path != "" {
		_ = os.Remove(f.Name())
	}
}
