package sqlite

import (
	"context"
	"database/sql/driver"
	"slices"
	"sync"

	"modernc.org/sqlite"

	"ginnel/pkg/domain/link"
)

// defineStem gives migrations the function alias_stem, because SQLite's own lower knows only ASCII.
var defineStem = sync.OnceValue(func() error {
	return sqlite.RegisterDeterministicScalarFunction("alias_stem", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		key, _ := args[0].(string)
		return string(link.Ref{Key: link.Key(key)}.Stem().Key), nil
	})
})

func (s links) Family(ctx context.Context, stem link.Ref, _ link.Reach) (link.Family, error) {
	spellings, err := selectAll(ctx, s.db.read, "family", scanSpelling,
		`SELECT key, revision, id, owner, reserved_at, twin FROM alias_spellings
		WHERE stem = ? AND domain = ? ORDER BY revision DESC LIMIT ?`, string(stem.Key), string(stem.Domain), link.MaxSpellings)
	return link.NewFamily(spellings), err
}

func scanSpelling(row scanner) (s link.Spelling, err error) {
	err = row.Scan((*string)(&s.Key), &s.Revision, fixedColumn(s.ID[:]), fixedColumn(s.Owner[:]), timeColumn{&s.ReservedAt}, &s.Twin)
	return s, err
}

func (s links) Reserve(ctx context.Context, reservations []link.Reservation) []error {
	errs := make([]error, len(reservations))
	err := s.db.write(ctx, "reserve", func(q queries) error {
		for i, r := range reservations {
			stored, err := q.change(`INSERT OR REPLACE INTO alias_spellings (stem, domain, key, revision, id, owner, reserved_at, twin)
				SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
				WHERE ?4 = (SELECT coalesce(max(revision), 0) + 1 FROM alias_spellings WHERE stem = ?1 AND domain = ?2)`,
				string(r.Stem().Key), string(r.Domain), string(r.Key), r.Revision, r.ID[:], r.Owner[:], millis(r.ReservedAt), r.Twin)
			if err != nil {
				return err
			}
			if errs[i] = nil; stored == 0 {
				errs[i] = link.Errorf(link.ErrStale, "another spelling has been reserved")
			}
		}
		return nil
	})
	if err != nil {
		return slices.Repeat([]error{err}, len(reservations))
	}
	return errs
}
