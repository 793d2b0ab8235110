package transfer

import (
	"bytes"
	"io"
	"testing"

	"ginnel/pkg/domain/link"
)

// smallDisk counts what it is given.
type smallDisk struct {
	io.ReaderAt
	free int64
}

func (d *smallDisk) Write(data []byte) (int, error) {
	d.free -= int64(len(data))
	return len(data), nil
}

func (d *smallDisk) Free() (int64, error) { return d.free, nil }

func TestAnUploadTakesAThirdOfTheFreeDisk(t *testing.T) {
	const mib, room = 1 << 20, 30 << 20
	for _, test := range []struct {
		size, declared, mostKept int64
		want                     link.ErrorKind
	}{
		{size: 9 * mib, declared: 9 * mib, mostKept: 9 * mib},
		{size: 9 * mib, declared: -1, mostKept: 9 * mib},
		{size: 11 * mib, declared: 11 * mib, mostKept: roomStep, want: link.ErrTooLarge},
		{size: 31 * mib, declared: -1, mostKept: room/3 + 2*roomStep, want: link.ErrTooLarge},
	} {
		disk := &smallDisk{free: room}
		upload := Upload{Body: bytes.NewReader(make([]byte, test.size)), Size: test.declared}
		_, err := io.Copy(io.Discard, &intake{Upload: upload, to: disk, allowed: func() error { return nil }})
		if kept := room - disk.free; link.KindOf(err) != test.want || kept > test.mostKept {
			t.Errorf("%+v kept %d bytes, and ended with %v", test, kept, err)
		}
	}
}
