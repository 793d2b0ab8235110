package sqlite

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"
)

const (
	// checkpointPages, 32 MiB, is when SQLite copies the log to the database. A longer log writes busy
	// pages fewer times, and makes a longer pause.
	checkpointPages = 8192
	// maxLogBytes is passed only when readers have kept SQLite from starting the log again, or by one
	// very large transaction.
	maxLogBytes = 96 << 20
	// readerWait bounds how long writes pause for readers to leave the log.
	readerWait = 250 * time.Millisecond
	// logRetryPause spaces out the tries that fail, as they do for as long as a backup reads.
	logRetryPause = 5 * time.Second
)

// writeAheadLog keeps the log short. Only the writer uses it, between transactions.
type writeAheadLog struct {
	conn    connection
	path    string
	logger  *slog.Logger
	nextTry time.Time
}

func (l *writeAheadLog) keepBounded() {
	if info, err := os.Stat(l.path); err == nil && info.Size() > maxLogBytes {
		l.checkpoint("TRUNCATE")
	}
}

// empty also rids the log of old copies of what has been erased.
func (l *writeAheadLog) empty() {
	if hasContent(l.path) {
		l.checkpoint("TRUNCATE")
	}
}

// makeRoom lets the next write start at the top of the log, in space that the file already has.
func (l *writeAheadLog) makeRoom() { l.checkpoint("RESTART") }

func (l *writeAheadLog) checkpoint(mode string) {
	if time.Now().Before(l.nextTry) {
		return
	}
	l.setPatience(readerWait)
	defer l.setPatience(busyTimeout)
	var blocked bool
	var pages, copied int
	err := l.conn.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint("+mode+")").Scan(&blocked, &pages, &copied)
	if err != nil || blocked {
		l.nextTry = time.Now().Add(logRetryPause)
	}
	if err != nil {
		l.logger.Warn("the write-ahead log can't be emptied", "error", err)
	} else if blocked {
		l.logger.Debug("the write-ahead log waits for a reader", "pages", pages, "copied", copied)
	}
}

func (l *writeAheadLog) setPatience(wait time.Duration) {
	// The pragma touches no file, and so can't fail on an open connection.
	_, _ = l.conn.ExecContext(context.Background(), fmt.Sprintf("PRAGMA busy_timeout = %d", wait.Milliseconds()))
}
