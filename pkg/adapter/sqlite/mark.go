package sqlite

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"ginnel/pkg/platform/datadir"
)

const (
	markName = "ginnel.mark"
	// firstCountedFormat is the first that has the table commits.
	firstCountedFormat = 4
	selectCommits      = `SELECT count FROM commits`
)

// mark is a file that says how many commits have been acknowledged. The database counts them too, so one with
// a lower count has lost some: SQLite itself takes a damaged or missing log for a shorter one.
//
// It is written after each commit and needs no fsync, since a mark that is behind accuses nobody.
type mark struct {
	file   *os.File
	logger *slog.Logger
	// database is the path of the file that was opened.
	database string
	opened   fs.FileInfo
}

func (f folder) markPath() string { return filepath.Join(string(f), markName) }

func markText(commits int64) string {
	count := fmt.Sprintf("%019d", commits)
	return fmt.Sprintf("%s %08x\n", count, crc32.ChecksumIEEE([]byte(count)))
}

// openMark is for the holder of the lock, once the database is current. A nil mark does nothing.
func (f folder) openMark(ctx context.Context, conn connection, logger *slog.Logger) (*mark, error) {
	opened, err := os.Stat(f.database())
	if err != nil {
		return nil, err
	}
	commits, err := scanValue[int64](conn.QueryRowContext(ctx, selectCommits))
	if err != nil {
		return nil, err
	}
	m := &mark{logger: logger, database: f.database(), opened: opened}
	if m.file, err = os.OpenFile(f.markPath(), os.O_WRONLY, 0); err != nil {
		m.file, err = datadir.Create(f.markPath())
	}
	if err != nil {
		// As on a full disk, where links must still redirect.
		logger.Warn("until a restart, a loss of the latest writes in a crash would go unnoticed", "error", err)
	}
	m.set(commits)
	return m, nil
}

// next counts the transaction that is about to commit.
func (m *mark) next(q queries) (int64, error) {
	if m == nil {
		return 0, nil
	}
	if err := q.exec(`UPDATE OR FAIL commits SET count = count + 1`); err != nil {
		return 0, err
	}
	return scanValue[int64](q.row(selectCommits))
}

func (m *mark) set(commits int64) {
	if m == nil || m.file == nil {
		return
	}
	if _, err := m.file.WriteAt([]byte(markText(commits)), 0); err != nil {
		m.logger.Warn("a loss of the latest writes in a crash would go unnoticed", "error", err)
	}
}

// checkInPlace keeps writes from being acknowledged into a file that the next start won't find.
func (m *mark) checkInPlace() error {
	if m == nil {
		return nil
	}
	info, err := os.Stat(m.database)
	if err == nil && info.Size() > 0 && os.SameFile(info, m.opened) {
		return nil
	}
	m.logger.Error("the database was removed, emptied or replaced under the server, so writes are refused: "+
		"save what can still be read with `ginnel export` before you stop it", "path", m.database)
	return fmt.Errorf("%s is no longer the file that was opened", m.database)
}

func (m *mark) close() error {
	if m == nil || m.file == nil {
		return nil
	}
	return m.file.Close()
}

// acknowledged is 0 if the mark is missing or damaged.
func (f folder) acknowledged() (commits int64) {
	text, _ := os.ReadFile(f.markPath())
	if _, err := fmt.Sscanf(string(text), "%19d", &commits); err != nil || string(text) != markText(commits) {
		return 0
	}
	return commits
}

// wasUsed looks for what a server leaves beside its database. A cluster's spool has its locks one level down.
// A log counts only if its database has gone, since a first start that is killed leaves both.
func (f folder) wasUsed() bool {
	return exists(f.markPath()) || exists(filepath.Join(string(f), "spool", "lock")) ||
		(hasContent(f.database()+walSuffix) && !hasContent(f.database()))
}

// checkWhole refuses a folder that has lost its database, or the latest writes to it, and leaves it as it was.
func (f folder) checkWhole(ctx context.Context) error {
	format, lost, err := f.inspect(ctx)
	switch {
	case err != nil:
		return explain(f.database(), err)
	case format == 0 && hasContent(f.database()+stagedSuffix):
		return fmt.Errorf("a restore into %s was interrupted: run `ginnel restore FILE --replace` again", f)
	case format == 0 && f.wasUsed():
		return fmt.Errorf("%s is missing or empty, though a server has kept data there: put it back, or %s. "+
			"To begin again with no links, move the whole folder away, or set GINNEL_DATA_DIR to another", f.database(), restoreAdvice)
	case lost > 0:
		return fmt.Errorf("%[1]s has lost the last %[2]d of its acknowledged commits, so links or changes are missing: "+
			"its write-ahead log is damaged or was removed, or the file is an older copy. Put the right files back, or %[3]s. "+
			"To go on with what is left, run `ginnel restore %[1]s --replace`", f.database(), lost, restoreAdvice)
	}
	return nil
}

// inspect returns the format, which is 0 for a database that is missing or empty, and how many commits were lost.
func (f folder) inspect(ctx context.Context) (format int, lost int64, err error) {
	// Read first, because a running server raises it after the database's count.
	acknowledged := f.acknowledged()
	conn, err := peek(ctx, f.database())
	if errors.Is(err, errNoDatabase) {
		return 0, 0, nil
	}
	if err != nil {
		return 0, 0, err
	}
	defer conn.Close()
	if format, err = formatOf(ctx, conn, f.database()); err != nil || format < firstCountedFormat {
		return format, 0, err
	}
	commits, err := scanValue[int64](conn.QueryRowContext(ctx, selectCommits))
	return format, max(acknowledged-commits, 0), err
}
