package scratch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync"
)

const (
	keyBytes    = 16
	entryBytes  = keyBytes + 8
	bucketBytes = 32 * entryBytes
	// The first level has room for about 130,000 entries, and each level for growth times the one before.
	firstBuckets = 4096
	growth       = 4
)

// Key must be evenly spread, as a hash is.
type Key [keyBytes]byte

// Table maps keys to numbers in a file, with a fixed use of memory.
//
// A key has one bucket in each level, and lives in the first that had room. So nothing ever moves, and a
// look-up reads one bucket for each fourfold growth.
type Table struct {
	dir string

	mu     sync.Mutex
	file   *File
	bucket [bucketBytes]byte
}

// NewTable returns an empty table. Its file, in dir, is made at the first write.
func NewTable(dir string) *Table { return &Table{dir: dir} }

// Update stores what change makes of a key's number, and returns the number before. An absent key has 0,
// and change must not return 0.
func (t *Table) Update(key Key, change func(before uint64) uint64) (before uint64, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file == nil {
		if t.file, err = Create(t.dir); err != nil {
			return 0, err
		}
	}
	offset, before, err := t.find(key)
	if err != nil {
		return 0, err
	}
	if _, err := t.file.WriteAt(binary.LittleEndian.AppendUint64(key[:], change(before)), offset); err != nil {
		return 0, fmt.Errorf("writing a temporary file: %w", err)
	}
	return before, nil
}

// Get returns a key's number, or 0.
func (t *Table) Get(key Key) (uint64, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file == nil {
		return 0, nil
	}
	_, value, err := t.find(key)
	return value, err
}

// find returns the place of a key's entry, or of the free one that it would take.
func (t *Table) find(key Key) (offset int64, value uint64, err error) {
	hash := binary.LittleEndian.Uint64(key[:])
	for first, buckets := uint64(0), uint64(firstBuckets); ; first, buckets = first+buckets, buckets*growth {
		index, _ := bits.Mul64(hash, buckets)
		start := int64(first+index) * bucketBytes
		n, err := t.file.ReadAt(t.bucket[:], start)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, 0, fmt.Errorf("reading a temporary file: %w", err)
		}
		clear(t.bucket[n:])
		for at := 0; at < bucketBytes; at += entryBytes {
			value := binary.LittleEndian.Uint64(t.bucket[at+keyBytes:])
			if value == 0 || Key(t.bucket[at:]) == key {
				return start + int64(at), value, nil
			}
		}
	}
}

// Close removes the table's file.
func (t *Table) Close() error {
	if t.file == nil {
		return nil
	}
	return t.file.Close()
}
