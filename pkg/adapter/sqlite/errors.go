package sqlite

import (
	"database/sql"
	"errors"
	"fmt"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"ginnel/pkg/domain/link"
)

const restoreAdvice = "restore a backup with `ginnel restore FILE --replace`"

// extendedCode returns SQLite's code for an error, or 0 if the error isn't SQLite's.
func extendedCode(err error) int {
	if known, ok := errors.AsType[*driver.Error](err); ok {
		return known.Code()
	}
	return 0
}

func primaryCode(err error) int { return extendedCode(err) & 0xff }

// isOutOfRoom reports whether a file couldn't grow. A quota or a size limit shows as a failed write.
func isOutOfRoom(err error) bool {
	switch extendedCode(err) {
	case codes.SQLITE_FULL, codes.SQLITE_IOERR_WRITE, codes.SQLITE_IOERR_SHMSIZE, codes.SQLITE_IOERR_SHMOPEN:
		return true
	}
	return false
}

func isDamage(err error) bool {
	return primaryCode(err) == codes.SQLITE_CORRUPT || primaryCode(err) == codes.SQLITE_NOTADB
}

// isAnswer reports whether the database did its job, even if by saying no.
func isAnswer(err error) bool {
	return err == nil || link.KindOf(err) != "" || errors.Is(err, sql.ErrNoRows)
}

// unavailable is for a failure that changed nothing.
func unavailable(cause error) error {
	if isOutOfRoom(cause) {
		return link.Wrap(link.ErrUnavailable, "the store can't be written: its disk is full or failing", cause)
	}
	return link.Wrap(link.ErrUnavailable, "the store is unavailable", cause)
}

// commitFailure tells a commit whose last record never reached the log from one that a restart may find there.
func commitFailure(cause error) error {
	if code := extendedCode(cause); code == codes.SQLITE_FULL || code == codes.SQLITE_IOERR_WRITE {
		return cause
	}
	return link.Wrap(link.ErrUncertain, "the store could not confirm the write", cause)
}

// orNotFound turns the lack of a row into ErrNotFound.
func orNotFound(err error, what string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return link.Errorf(link.ErrNotFound, "there is no such %s", what)
	}
	return err
}

// orNothing takes the lack of a row for no error.
func orNothing(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// explain tells an operator what to do about a database that SQLite couldn't open.
func explain(path string, err error) error {
	switch code := primaryCode(err); {
	case code == 0:
		return err
	case isDamage(err):
		return fmt.Errorf("%s is damaged, or is not a Ginnel database: %s (%w)", path, restoreAdvice, err)
	case isOutOfRoom(err):
		return fmt.Errorf("there is no room to write %s: free some space and try again (%w)", path, err)
	case code == codes.SQLITE_BUSY:
		return fmt.Errorf("%s is locked by another program, or by a server that started on a full disk: "+
			"stop that and try again (%w)", path, err)
	default:
		return fmt.Errorf("can't use %s: check that this user may read and write it and its folder (%w)", path, err)
	}
}
