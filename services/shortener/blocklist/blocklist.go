// Package blocklist holds the hosts that no link may lead to, from files that can change while it runs.
package blocklist

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/platform/clock"
)

// pollInterval is how often the files are looked at. Unlike a notification, a look follows the symbolic link
// by which Kubernetes swaps a ConfigMap.
const pollInterval = time.Second

// List is safe for concurrent use. A nil List blocks nothing.
type List struct {
	files  []*file
	logger *slog.Logger
}

type file struct {
	path     string
	contents atomic.Pointer[contents]
	// tried is the state of the file when it was last read, and seen when it was last looked at. Nil is absent.
	tried, seen os.FileInfo
}

// Open reads every file, or fails. The registry may be nil.
func Open(paths []string, logger *slog.Logger, registry prometheus.Registerer) (*List, error) {
	list := &List{logger: logger}
	for _, path := range paths {
		f := &file{path: path}
		f.tried, _ = os.Stat(path) // The read fails too, and says why.
		if err := list.load(f); err != nil {
			return nil, err
		}
		list.files = append(list.files, f)
	}
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "ginnel_blocklist_hosts", Help: "Hosts in the blocklist files.",
	}, func() (hosts float64) {
		for _, f := range list.files {
			hosts += float64(len(f.contents.Load().hosts))
		}
		return hosts
	})
	return list, nil
}

func (l *List) load(f *file) error {
	opened, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer opened.Close()
	read, err := parse(opened)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	f.contents.Store(&read)
	if l.logger.Info("read a blocklist", "file", f.path, "hosts", len(read.hosts)); read.skipped > 0 {
		l.logger.Warn("a blocklist has lines that name no whole host", "file", f.path, "lines", read.skipped, "first", read.firstSkipped)
	}
	return nil
}

// Run reloads the files that change, until the context ends.
func (l *List) Run(ctx context.Context) {
	for clock.Sleep(ctx, pollInterval) {
		l.poll()
	}
}

// poll reads a file only once it has stopped changing, so that half of one never takes the place of the whole.
func (l *List) poll() {
	for _, f := range l.files {
		now, _ := os.Stat(f.path)
		unchanged := sameState(now, f.seen)
		if f.seen = now; !unchanged || sameState(now, f.tried) {
			continue
		}
		f.tried = now
		if err := l.load(f); err != nil {
			l.logger.Warn("a blocklist can't be read, so its earlier hosts stay blocked", "error", err)
		}
	}
}

func sameState(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// Blocks reports whether a destination's host, or a domain above it, is listed, and which.
func (l *List) Blocks(url destination.URL) (listed string, blocked bool) {
	if l == nil {
		return "", false
	}
	for host := hostOf(url); host != ""; _, host, _ = strings.Cut(host, ".") {
		for _, f := range l.files {
			if _, found := f.contents.Load().hosts[host]; found {
				return host, true
			}
		}
	}
	return "", false
}
