// Package unpack reads the compact binary formats of clicks and statistics from bytes that may be damaged.
package unpack

import "encoding/binary"

// Reader gives zeros for what it can't read, and remembers that it failed, so that its user checks once.
type Reader struct {
	Rest   []byte
	Failed bool
}

// Take returns the next bytes. The length must be a constant or come from Length.
func (r *Reader) Take(length int) []byte {
	if length > len(r.Rest) {
		r.Failed = true
		return make([]byte, length)
	}
	taken := r.Rest[:length]
	r.Rest = r.Rest[length:]
	return taken
}

// ID reads 16 bytes.
func (r *Reader) ID() [16]byte { return [16]byte(r.Take(16)) }

// Uvarint reads an unsigned number.
func (r *Reader) Uvarint() uint64 {
	value, length := binary.Uvarint(r.Rest)
	r.skipVarint(length)
	return value
}

// Varint reads a signed number.
func (r *Reader) Varint() int64 {
	value, length := binary.Varint(r.Rest)
	r.skipVarint(length)
	return value
}

func (r *Reader) skipVarint(length int) {
	if length <= 0 {
		r.Failed = true
		return
	}
	r.Rest = r.Rest[length:]
}

// Length reads a count of items that take at least itemBytes each, and fails if the rest is too short for them.
func (r *Reader) Length(itemBytes int) int {
	length := r.Uvarint()
	if length > uint64(len(r.Rest)/itemBytes) {
		r.Failed = true
		return 0
	}
	return int(length)
}

// Whole reports whether everything was read, and nothing more.
func (r *Reader) Whole() bool { return !r.Failed && len(r.Rest) == 0 }
