package sqlite

import (
	"context"
	"database/sql"
	"errors"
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

// access is one of write, read and survey.
type access func(ctx context.Context, operation string, job func(queries) error) error

// resultOf runs a job that has a result, which counts only if all went well: a write can fail after its job.
func resultOf[T any](ctx context.Context, run access, operation string, job func(queries) (T, error)) (result T, err error) {
	err = run(ctx, operation, func(q queries) (err error) {
		result, err = job(q)
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

// selectAll returns every row of one statement.
func selectAll[T any](ctx context.Context, run access, operation string, scan rowReader[T], text string, args ...any) ([]T, error) {
	return resultOf(ctx, run, operation, func(q queries) ([]T, error) { return collect(q, scan, text, args...) })
}

// selectOne returns the first row of one statement, or sql.ErrNoRows.
func selectOne[T any](ctx context.Context, run access, operation string, scan rowReader[T], text string, args ...any) (T, error) {
	return resultOf(ctx, run, operation, func(q queries) (T, error) { return scan(q.row(text, args...)) })
}

// inSteps visits what step returns, until that is nothing. step gets the last row visited, which at first is zero.
func inSteps[T any](step func(last T) ([]T, error), visit func(T) error) error {
	for last := *new(T); ; {
		rows, err := step(last)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, last = range rows {
			if err := visit(last); err != nil {
				return err
			}
		}
	}
}

// exec writes with one statement.
func (db *DB) exec(ctx context.Context, operation, text string, args ...any) error {
	return db.write(ctx, operation, func(q queries) error { return q.exec(text, args...) })
}

// writeEach writes all the items in one transaction.
func writeEach[T any](ctx context.Context, db *DB, operation string, items []T, write func(queries, T) error) error {
	if len(items) == 0 {
		return nil
	}
	return db.write(ctx, operation, func(q queries) error {
		for _, item := range items {
			if err := write(q, item); err != nil {
				return err
			}
		}
		return nil
	})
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

type rowReader[T any] func(scanner) (T, error)

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

func (q queries) result(text string, args ...any) (sql.Result, error) {
	statement, err := q.statements.get(q.ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(q.ctx, args...)
}

func (q queries) exec(text string, args ...any) error {
	_, err := q.result(text, args...)
	return err
}

// change is exec, and returns how many rows were changed.
func (q queries) change(text string, args ...any) (int64, error) {
	result, err := q.result(text, args...)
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

// errEnough, from a visit, ends each without a failure.
var errEnough = errors.New("no more rows are wanted")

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
		if err := visit(rows); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns every row of the answer, as scan reads it.
func collect[T any](q queries, scan rowReader[T], text string, args ...any) ([]T, error) {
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
