package linkfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ginnel/pkg/domain/link"
)

// The look-ahead finds the date order and a JSON file's members. It ends at whichever bound comes first.
const (
	lookAheadRecords = 10_000
	lookAheadBytes   = 2 << 20
)

// format yields a file's records in order, then io.EOF.
type format interface {
	next(d *draft) error
}

// Reader reads a file of links in any format that this package knows. It isn't safe for concurrent use.
type Reader struct {
	src      *source
	format   format
	detected Detected
	header   string // as it was, for a RejectWriter
	rows     rowParser
	ahead    []draft
	current  draft
	err      error // what follows the records in ahead
}

// NewReader reads the start of a file to find its format. It fails if there is no record to be had.
func NewReader(in io.Reader, opts Options) (*Reader, error) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	text, encoding, err := openText(in, opts.Encoding)
	if err != nil {
		return nil, err
	}
	r := &Reader{src: &source{in: text, buf: make([]byte, 4*windowBytes), line: 1, encoding: encoding}}
	r.detected.Encoding = encoding
	if err := r.detect(); err != nil {
		return nil, err
	}
	r.lookAhead()
	if len(r.ahead) == 0 && !errors.Is(r.err, io.EOF) {
		return nil, r.err
	}
	r.detected.DateOrder = cmp.Or(opts.DateOrder, agreedOrder(r.ahead))
	r.rows = rowParser{
		dates:        dateParser{order: r.detected.DateOrder, location: cmp.Or(opts.Location, time.UTC)},
		now:          opts.Now(),
		decimalComma: r.detected.Delimiter == ";",
	}
	return r, nil
}

func (r *Reader) lookAhead() {
	for size := 0; len(r.ahead) < lookAheadRecords && size < lookAheadBytes; {
		var d draft
		if r.err = r.format.next(&d); r.err != nil {
			return
		}
		r.ahead = append(r.ahead, d)
		size += len(d.raw)
	}
}

// agreedOrder returns the date order that some dates prove and none contradicts.
func agreedOrder(drafts []draft) DateOrder {
	var agreed DateOrder
	for i := range drafts {
		for _, field := range [...]Field{FieldCreatedAt, FieldExpiresAt, FieldStartsAt} {
			order := provenOrder(drafts[i].text[field])
			if order != "" && agreed != "" && order != agreed {
				return ""
			}
			agreed = cmp.Or(agreed, order)
		}
	}
	return agreed
}

// Detected describes the file as far as it has been read.
func (r *Reader) Detected() Detected {
	d := r.detected
	d.Columns, d.Warnings = slices.Clone(d.Columns), slices.Clone(d.Warnings)
	return d
}

// Next returns the next record, which may be a bad row, or io.EOF after the last. Any other error
// means that the rest of the file is lost, though the records before it are sound. Errors repeat.
func (r *Reader) Next() (Record, error) {
	d := &r.current
	if len(r.ahead) > 0 {
		*d, r.ahead = r.ahead[0], r.ahead[1:]
	} else {
		if *d = (draft{}); r.err == nil {
			r.err = r.format.next(d)
		}
		if r.err != nil {
			return Record{}, r.err
		}
	}
	if d.Problem == "" && d.longestList() > link.MaxListItems {
		// Kept with its batch, such a record would take many times its size.
		d.Record = Record{Line: d.Line, raw: d.raw, Problem: fmt.Sprintf("the record has a list of over %d tags or other items", link.MaxListItems)}
	}
	if d.Problem == "" && r.detected.ExportVersion == 0 {
		var err error
		if d.Row, err = r.rows.parse(d); err != nil {
			d.Problem = err.Error()
		}
	}
	return d.Record, nil
}

func (d *draft) longestList() int {
	switch {
	case d.Link != nil:
		return len(d.Link.Tags)
	case d.Account != nil:
		return len(d.Account.AllowedDomains)
	case d.APIKey != nil:
		return len(d.APIKey.Scopes)
	}
	return len(d.tags)
}

// DropTags frees a record's tags once they have been copied. Short ones take eight times their size in the file.
func (r *Record) DropTags() {
	if r.Row != nil {
		r.Row.Tags = nil
	}
	if r.Link != nil {
		r.Link.Tags = nil
	}
}
