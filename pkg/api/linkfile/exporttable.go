package linkfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/spreadsheet"
)

// The last column of a CSV export is named for the version. It is empty but for the last link,
// where it gives the count, so that every row is a link and a cut file is noticed.
const (
	versionPrefix = versionName + "_v"
	endMarkFormat = "end of %d links"
)

func isVersionColumn(name string) bool {
	return strings.HasPrefix(fold(name), fold(versionPrefix))
}

// linkColumn converts one field of a Link to and from a cell.
type linkColumn struct {
	name   string
	format func(*Link) (string, error)
	parse  func(*Link, string) error
}

// linkColumns returns those of a version of the export.
func linkColumns(version int) []linkColumn {
	columns := []linkColumn{
		textColumn("id", func(l *Link) *string { return &l.ID }),
		textColumn("domain", func(l *Link) *string { return &l.Domain }),
		textColumn("key", func(l *Link) *string { return &l.Key }),
		textColumn("kind", func(l *Link) *string { return (*string)(&l.Kind) }),
		textColumn("owner_id", func(l *Link) *string { return &l.OwnerID }),
		textColumn("short_url", func(l *Link) *string { return &l.ShortURL }),
		textColumn("url", func(l *Link) *string { return &l.URL }),
		textColumn("title", func(l *Link) *string { return &l.Title }),
		jsonColumn("tags", func(l *Link) *[]string { return &l.Tags }),
		jsonColumn("metadata", func(l *Link) *json.RawMessage { return &l.Metadata }),
		textColumn("status", func(l *Link) *string { return &l.Status }),
		countColumn("version", func(l *Link) *int64 { return &l.Version }),
		timeColumn("created_at", func(l *Link) *time.Time { return &l.CreatedAt }),
		timeColumn("updated_at", func(l *Link) *time.Time { return &l.UpdatedAt }),
		timeColumn("expires_at", func(l *Link) *time.Time { return &l.ExpiresAt }),
		timeColumn("deleted_at", func(l *Link) *time.Time { return &l.DeletedAt }),
		timeColumn("erased_at", func(l *Link) *time.Time { return &l.ErasedAt }),
		flagColumn("takedown_active", func(l *Link) *bool { return &l.Takedown.Active }),
		timeColumn("takedown_at", func(l *Link) *time.Time { return &l.Takedown.At }),
		textColumn("takedown_reason", func(l *Link) *string { return &l.Takedown.Reason }),
		countColumn("clicks", func(l *Link) *int64 { return &l.Clicks }),
	}
	if version < 2 {
		return columns
	}
	return append(columns,
		timeColumn("not_before", func(l *Link) *time.Time { return &l.NotBefore }),
		blankAtZero(countColumn("max_clicks", func(l *Link) *int64 { return &l.MaxClicks })),
		blankAtZero(countColumn("spent_clicks", func(l *Link) *int64 { return &l.SpentClicks })),
		textColumn("password_hash", func(l *Link) *string { return &l.PasswordHash }),
		blankAtZero(countColumn("redirect_status", func(l *Link) *int64 { return &l.RedirectStatus })),
		flagColumn("forward_query", func(l *Link) *bool { return &l.ForwardQuery }),
		textColumn("expired_url", func(l *Link) *string { return &l.ExpiredURL }),
	)
}

func blankAtZero(column linkColumn) linkColumn {
	format := column.format
	column.format = func(l *Link) (string, error) {
		cell, err := format(l)
		return strings.TrimLeft(cell, "0"), err
	}
	return column
}

func textColumn(name string, field func(*Link) *string) linkColumn {
	return linkColumn{name,
		func(l *Link) (string, error) { return spreadsheet.Escape(*field(l)), nil },
		func(l *Link, cell string) error {
			*field(l) = spreadsheet.Unescape(cell)
			return nil
		}}
}

// jsonColumn holds an array or an object. A spreadsheet leaves both alone.
func jsonColumn[T ~[]E, E any](name string, field func(*Link) *T) linkColumn {
	return linkColumn{name,
		func(l *Link) (string, error) {
			if len(*field(l)) == 0 {
				return "", nil
			}
			var text bytes.Buffer
			err := newEncoder(&text).Encode(*field(l))
			return strings.TrimSuffix(text.String(), "\n"), err
		},
		func(l *Link, cell string) error { return json.Unmarshal([]byte(cell), field(l)) }}
}

func countColumn(name string, field func(*Link) *int64) linkColumn {
	return linkColumn{name,
		func(l *Link) (string, error) { return strconv.FormatInt(*field(l), 10), nil },
		func(l *Link, cell string) (err error) {
			*field(l), err = parseCount(trim(cell), false)
			return err
		}}
}

func timeColumn(name string, field func(*Link) *time.Time) linkColumn {
	return linkColumn{name,
		func(l *Link) (string, error) {
			if field(l).IsZero() {
				return "", nil
			}
			return field(l).Format("2006-01-02T15:04:05.000Z"), nil
		},
		func(l *Link, cell string) (err error) {
			if end, ok := link.ParseLastDay(trim(cell), time.UTC); ok && name == string(FieldExpiresAt) {
				*field(l) = end
			} else if *field(l), err = time.Parse(time.RFC3339, trim(cell)); err != nil {
				return errNotDate
			}
			return nil
		}}
}

func flagColumn(name string, field func(*Link) *bool) linkColumn {
	return linkColumn{name,
		func(l *Link) (string, error) {
			if *field(l) {
				return "yes", nil
			}
			return "", nil
		},
		func(l *Link, cell string) error {
			if *field(l) = isYes(cell); !*field(l) && !isNo(cell) {
				return errors.New("is neither yes nor no")
			}
			return nil
		}}
}

// exportTable reads Ginnel's export in CSV, whose columns may have been moved about.
type exportTable struct {
	*table
	tally
	columns   []linkColumn
	positions []int // of each column
	mark      int   // the position of the version column
}

func (r *Reader) openExportTable(t *table, mark int) (err error) {
	version := strings.TrimPrefix(fold(t.header[mark]), fold(versionPrefix))
	if r.detected.ExportVersion, err = checkVersion(version); err != nil {
		return err
	}
	position := func(wanted string) int {
		return slices.IndexFunc(t.header, func(name string) bool { return fold(name) == fold(wanted) })
	}
	t.exact = true
	e := &exportTable{table: t, tally: tally{partial: position(reasonColumn) >= 0}, columns: linkColumns(r.detected.ExportVersion), mark: mark}
	for _, column := range e.columns {
		at := position(column.name)
		if at < 0 {
			return fmt.Errorf("%w: the export has lost its column %s", ErrUnreadable, column.name)
		}
		e.positions = append(e.positions, at)
	}
	r.format = e
	return nil
}

func (e *exportTable) next(d *draft) error {
	for {
		rec, cells, err := e.nextCells()
		if errors.Is(err, io.EOF) {
			return cmp.Or(e.check(), err)
		} else if err != nil {
			return err
		}
		if rec.Problem == "" {
			rec.Problem = e.checkWidth(cells)
		}
		if e.mark < len(cells) && e.readMark(cells[e.mark]) && allBlank(slices.Delete(slices.Clone(cells), e.mark, e.mark+1)) {
			continue // an export of no links has only its mark
		}
		if e.seen++; rec.Problem == "" {
			if rec.Link, err = e.parseLink(cells); err != nil {
				rec.Problem = oneLine(err)
			}
		}
		d.Record = rec
		return nil
	}
}

func (e *exportTable) readMark(cell string) bool {
	if cell == "" {
		return false
	}
	var links int64
	if _, err := fmt.Sscanf(trim(cell), endMarkFormat, &links); err != nil {
		return false
	}
	e.end(links)
	return true
}

func (e *exportTable) parseLink(cells []string) (*Link, error) {
	link := new(Link)
	for i, column := range e.columns {
		if cell := cells[e.positions[i]]; cell != "" {
			if err := column.parse(link, cell); err != nil {
				return nil, fmt.Errorf("%s %s: %w", column.name, quoted(cell), err)
			}
		}
	}
	if err := link.settle(); err != nil {
		return nil, err
	}
	return link, nil
}
