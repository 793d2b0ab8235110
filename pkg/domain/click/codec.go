package click

import (
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/unpack"
	"ginnel/pkg/platform/unreadable"
)

// A batch is encoded as below. Counts, lengths and indexes are unsigned varints.
//
//	version (1 byte), source (16), number, count of clicks, and for each click:
//	flags (1), link (16), visitor (8), milliseconds since the previous click or 1970 (signed varint),
//	owner, agent, referrer host, country
//
// The last four are indexes into a table of owners and a table of strings, which start with the zero value
// alone. An index equal to its table's length adds the value that follows: 16 bytes, or a length and text.
const (
	codecVersion = 1
	flagInGrace  = 1
	// minClickBytes lets the decoder refuse a count that the input is too short for.
	minClickBytes = 1 + 16 + 8 + 1 + 4
)

// AppendBatch appends the encoding of a batch to data. Times are kept to the millisecond.
func AppendBatch(data []byte, batch Batch) []byte {
	data = append(append(data, codecVersion), batch.Source[:]...)
	data = binary.AppendUvarint(binary.AppendUvarint(data, batch.Number), uint64(len(batch.Clicks)))
	owners, texts := table[link.AccountID]{}, table[string]{}
	var previous int64
	for i := range batch.Clicks {
		c := &batch.Clicks[i]
		var flags byte
		if c.InGrace {
			flags |= flagInGrace
		}
		data = binary.LittleEndian.AppendUint64(append(append(data, flags), c.Link[:]...), c.Visitor)
		at := c.At.UnixMilli()
		data, previous = binary.AppendVarint(data, at-previous), at

		index, added := owners.index(c.Owner)
		if data = binary.AppendUvarint(data, index); added {
			data = append(data, c.Owner[:]...)
		}
		for _, text := range [...]string{c.Agent, c.ReferrerHost, c.Country} {
			index, added := texts.index(text)
			if data = binary.AppendUvarint(data, index); added {
				data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
			}
		}
	}
	return data
}

// table numbers values in the order that they are first seen. The zero value is 0.
type table[T comparable] map[T]uint64

func (t table[T]) index(value T) (index uint64, added bool) {
	var zero T
	if value == zero {
		return 0, false
	}
	if index, known := t[value]; known {
		return index, false
	}
	index = uint64(len(t)) + 1
	t[value] = index
	return index, true
}

// DecodeBatch reads what AppendBatch writes. It takes any bytes, keeps none of them, and allocates in
// proportion to their length.
func DecodeBatch(data []byte) (Batch, error) {
	if len(data) > 0 && data[0] != codecVersion {
		return Batch{}, fmt.Errorf("the click batch has format %d, and this version reads %d", data[0], codecVersion)
	}
	d, owners, texts := &unpack.Reader{Rest: data}, make([]link.AccountID, 1), make([]string, 1)
	owner := func() link.AccountID { return d.ID() }
	text := func() string { return strings.ToValidUTF8(string(d.Take(d.Length(1))), "") }
	d.Take(1)
	batch := Batch{Source: d.ID(), Number: d.Uvarint()}
	if count := d.Length(minClickBytes); count > 0 {
		batch.Clicks = make([]Click, count)
	}
	var at int64
	for i := 0; i < len(batch.Clicks) && !d.Failed; i++ {
		c := &batch.Clicks[i]
		c.InGrace = d.Take(1)[0]&flagInGrace != 0
		c.Link, c.Visitor = d.ID(), binary.LittleEndian.Uint64(d.Take(8))
		at += d.Varint()
		c.At, c.Owner = time.UnixMilli(at).UTC(), indexed(d, &owners, owner)
		c.Agent, c.ReferrerHost, c.Country = indexed(d, &texts, text), indexed(d, &texts, text), indexed(d, &texts, text)
	}
	if !d.Whole() {
		return Batch{}, fmt.Errorf("the click batch is %w", unreadable.ErrMalformed)
	}
	return batch, nil
}

// indexed reads an index into a table, and the value that follows if it is new to the table.
func indexed[T any](d *unpack.Reader, table *[]T, read func() T) T {
	index := d.Uvarint()
	if index == uint64(len(*table)) {
		*table = append(*table, read())
	}
	if index >= uint64(len(*table)) {
		d.Failed, index = true, 0
	}
	return (*table)[index]
}
