package sqlite

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// write runs job in a transaction, and returns nil once its changes are on disk. If job fails, they are undone.
//
// job runs on the one writer, so it should be brief and must not call write. It runs again if a neighbour
// spoils the transaction that they share, so it must set its results rather than add to them.
// It never runs after write has returned. Errors are as for read, or ErrUncertain.
func (db *DB) write(ctx context.Context, operation string, job func(queries) error) error {
	start := time.Now()
	outcome := db.writer.do(ctx, job)
	if ctx.Err() == nil || outcome.fault == nil {
		db.writeProbe.Observe(operation, start, outcome.fault)
	}
	return outcome.err
}

// read runs a brief look-up. Each statement sees every acknowledged write, and has its own snapshot.
// job must not start a statement inside another's rows, since it could wait for a connection for ever.
// An error with a kind, and sql.ErrNoRows, are returned as they are. Any other becomes ErrUnavailable.
func (db *DB) read(ctx context.Context, operation string, job func(queries) error) error {
	return db.readOn(ctx, db.lookups, operation, job)
}

// survey is read for work that may take long, such as a search or a report.
func (db *DB) survey(ctx context.Context, operation string, job func(queries) error) error {
	return db.readOn(ctx, db.surveys, operation, job)
}

func (db *DB) readOn(ctx context.Context, pool *statements, operation string, job func(queries) error) error {
	start := time.Now()
	err := job(queries{ctx: ctx, statements: pool})
	if isAnswer(err) {
		db.readProbe.Observe(operation, start, nil)
		return err
	}
	if ctx.Err() == nil {
		db.readProbe.Observe(operation, start, err)
	}
	return unavailable(err)
}

// statements prepares each text once. Texts never hold data, so there are only as many as the code spells.
type statements struct {
	source interface {
		PrepareContext(ctx context.Context, text string) (*sql.Stmt, error)
	}
	prepared sync.Map
}

func (s *statements) get(ctx context.Context, text string) (*sql.Stmt, error) {
	if known, ok := s.prepared.Load(text); ok {
		return known.(*sql.Stmt), nil
	}
	fresh, err := s.source.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	if known, raced := s.prepared.LoadOrStore(text, fresh); raced {
		return known.(*sql.Stmt), fresh.Close()
	}
	return fresh, nil
}

// close is needed only where the source is one connection: a pool closes its statements itself.
func (s *statements) close() {
	for _, statement := range s.prepared.Range {
		statement.(*sql.Stmt).Close()
	}
}

// queries runs the statements of one job.
type queries struct {
	ctx        context.Context
	statements *statements
}

// scanner is a row of an answer.
type scanner interface{ Scan(columns ...any) error }

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

func (q queries) exec(text string, args ...any) (sql.Result, error) {
	statement, err := q.statements.get(q.ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(q.ctx, args...)
}

// change is exec, and returns how many rows were changed.
func (q queries) change(text string, args ...any) (int64, error) {
	result, err := q.exec(text, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// row returns the first row of the answer. Its Scan gives sql.ErrNoRows if there is none.
func (q queries) row(text string, args ...any) scanner {
	statement, err := q.statements.get(q.ctx, text)
	if err != nil {
		return failedRow{err}
	}
	return statement.QueryRowContext(q.ctx, args...)
}

// each visits the rows of the answer until visit fails.
func (q queries) each(visit func(scanner) error, text string, args ...any) error {
	statement, err := q.statements.get(q.ctx, text)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(q.ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns every row of the answer, as scan reads it.
func collect[T any](q queries, scan func(scanner) (T, error), text string, args ...any) ([]T, error) {
	var all []T
	err := q.each(func(row scanner) error {
		one, err := scan(row)
		all = append(all, one)
		return err
	}, text, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// scanValue reads a row of one column.
func scanValue[T any](row scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}
