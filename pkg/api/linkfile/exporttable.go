package linkfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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
	e := &exportTable{table: t, tally: tally{partial: position(reasonColumn) >= 0}, columns: linkColumns(CSV, r.detected.ExportVersion), mark: mark}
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
		if err := column.parse(link, cells[e.positions[i]]); err != nil {
			return nil, err
		}
	}
	if err := link.normalize(); err != nil {
		return nil, err
	}
	return link, nil
}
