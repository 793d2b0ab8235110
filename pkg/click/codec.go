package click

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"ginnel/pkg/link"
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
	d := decoder{rest: data, owners: make([]link.AccountID, 1), texts: make([]string, 1)}
	d.take(1)
	batch := Batch{Source: d.id(), Number: d.uvarint()}
	if count := d.uvarint(); count > uint64(len(d.rest)/minClickBytes) {
		d.failed = true
	} else if count > 0 {
		batch.Clicks = make([]Click, count)
	}
	var at int64
	for i := 0; i < len(batch.Clicks) && !d.failed; i++ {
		c := &batch.Clicks[i]
		c.InGrace = d.take(1)[0]&flagInGrace != 0
		c.Link, c.Visitor = d.id(), binary.LittleEndian.Uint64(d.take(8))
		at += d.varint()
		c.At, c.Owner = time.UnixMilli(at).UTC(), d.owner()
		c.Agent, c.ReferrerHost, c.Country = d.text(), d.text(), d.text()
	}
	if d.failed || len(d.rest) > 0 {
		return Batch{}, errors.New("the click batch is malformed")
	}
	return batch, nil
}

// decoder gives zeros for what it can't read, and remembers that it failed.
type decoder struct {
	rest   []byte
	failed bool
	owners []link.AccountID
	texts  []string
}

func (d *decoder) take(length int) []byte {
	if length > len(d.rest) {
		d.failed = true
		return make([]byte, length)
	}
	taken := d.rest[:length]
	d.rest = d.rest[length:]
	return taken
}

func (d *decoder) id() [16]byte { return [16]byte(d.take(16)) }

func (d *decoder) uvarint() uint64 {
	value, length := binary.Uvarint(d.rest)
	d.skipVarint(length)
	return value
}

func (d *decoder) varint() int64 {
	value, length := binary.Varint(d.rest)
	d.skipVarint(length)
	return value
}

func (d *decoder) skipVarint(length int) {
	if length <= 0 {
		d.failed = true
		return
	}
	d.rest = d.rest[length:]
}

func (d *decoder) owner() link.AccountID {
	index := d.uvarint()
	if index == uint64(len(d.owners)) {
		d.owners = append(d.owners, d.id())
	}
	if index >= uint64(len(d.owners)) {
		d.failed, index = true, 0
	}
	return d.owners[index]
}

func (d *decoder) text() string {
	index := d.uvarint()
	if index == uint64(len(d.texts)) {
		if length := d.uvarint(); length <= uint64(len(d.rest)) {
			d.texts = append(d.texts, validText(d.take(int(length))))
		}
	}
	if index >= uint64(len(d.texts)) {
		d.failed, index = true, 0
	}
	return d.texts[index]
}
