// Package paging reads the size of a page, and makes and reads cursors.
package paging

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/link"
)

const (
	defaultPageSize = 50
	// A cursor holds an ID, and for links the milliseconds of a time before it.
	idBytes   = len(link.ID{})
	timeBytes = 8
)

// Request picks a page. The zero value is the first, of the default size.
type Request struct {
	Limit  int
	Cursor api.Cursor
}

// BadLimit is the error for a page size that is out of range or not a number.
func BadLimit() error {
	return link.Invalidf("limit", "must be a whole number from 1 to %d", api.MaxPageSize)
}

// Size returns the number of rows to a page.
func (p Request) Size() (int, error) {
	if p.Limit < 0 || p.Limit > api.MaxPageSize {
		return 0, BadLimit()
	}
	return cmp.Or(p.Limit, defaultPageSize), nil
}

// newCursor adds a checksum, so that a mangled cursor is refused and doesn't silently skip rows.
func newCursor(content []byte) api.Cursor {
	return api.Cursor(base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(content))))
}

func parseCursor(cursor api.Cursor, size int) ([]byte, error) {
	raw, err := base64.RawURLEncoding.DecodeString(string(cursor))
	if err != nil || len(raw) != size+crc32.Size || newCursor(raw[:size:size]) != cursor {
		return nil, link.Invalidf("cursor", "must be the next_cursor of an earlier answer")
	}
	return raw[:size], nil
}

// AtPosition returns the cursor of a list of links, or none at its end.
func AtPosition(position link.Position) api.Cursor {
	if position.IsZero() {
		return ""
	}
	return newCursor(append(binary.BigEndian.AppendUint64(nil, uint64(position.CreatedAt.UnixMilli())), position.ID[:]...))
}

// Position reads the cursor of a list of links.
func (p Request) Position() (link.Position, error) {
	if p.Cursor == "" {
		return link.Position{}, nil
	}
	raw, err := parseCursor(p.Cursor, timeBytes+idBytes)
	if err != nil {
		return link.Position{}, err
	}
	return link.Position{CreatedAt: time.UnixMilli(int64(binary.BigEndian.Uint64(raw))).UTC(), ID: link.ID(raw[timeBytes:])}, nil
}

// ByID reads the paging of a list that is in the order of its IDs. last is zero for the first page.
func ByID[ID ~[idBytes]byte](p Request) (last ID, size int, err error) {
	if size, err = p.Size(); err != nil || p.Cursor == "" {
		return last, size, err
	}
	raw, err := parseCursor(p.Cursor, idBytes)
	copy(last[:], raw)
	return last, size, err
}

// AtID returns the cursor of the page that follows an ID.
func AtID(id [idBytes]byte) api.Cursor { return newCursor(id[:]) }
