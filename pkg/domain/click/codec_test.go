package click

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ginnel/pkg/domain/link"
)

// version1 is in spools and topics, and must stay readable.
const version1 = `
	01 aa0000000000000000000000000000bb ac02 03
	00 01000000000000000000000000000000 0807060504030201 d00f
	   01 02000000000000000000000000000000 01 04 6375726c 02 04 742e636f 03 02 4e5a
	01 03000000000000000000000000000000 0900000000000000 01 01 01 00 03
	00 00000000000000000000000000000000 0000000000000000 00 00 00 00 00`

func version1Sample(tb testing.TB) (Batch, []byte) {
	data, err := hex.DecodeString(strings.Join(strings.Fields(version1), ""))
	if err != nil {
		tb.Fatal(err)
	}
	owner, earlier := link.AccountID{2}, time.UnixMilli(999).UTC()
	return Batch{Source: SourceID{0: 0xaa, 15: 0xbb}, Number: 300, Clicks: []Click{
		{
			Link: link.ID{1}, Owner: owner, At: time.UnixMilli(1000).UTC(), Visitor: 0x0102030405060708,
			Agent: "curl", ReferrerHost: "t.co", Country: "NZ",
		},
		{Link: link.ID{3}, Owner: owner, At: earlier, InGrace: true, Visitor: 9, Agent: "curl", Country: "NZ"},
		{At: earlier},
	}}, data
}

func TestVersion1IsPinned(t *testing.T) {
	batch, data := version1Sample(t)
	if diff := cmp.Diff(data, AppendBatch(nil, batch)); diff != "" {
		t.Errorf("encoding:\n%s", diff)
	}
	decoded, err := DecodeBatch(data)
	if diff := cmp.Diff(batch, decoded); err != nil || diff != "" {
		t.Errorf("decoding: %v\n%s", err, diff)
	}
}

func TestDecodeRefusesAnyOtherLengthOrVersion(t *testing.T) {
	_, data := version1Sample(t)
	for length := range data {
		if _, err := DecodeBatch(data[:length]); err == nil {
			t.Errorf("the first %d bytes were accepted", length)
		}
	}
	if _, err := DecodeBatch(append(data, 0)); err == nil {
		t.Error("an extra byte was accepted")
	}
	data[0] = 2
	if _, err := DecodeBatch(data); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a later format gives %v", err)
	}
}

func FuzzDecodeBatch(f *testing.F) {
	_, data := version1Sample(f)
	f.Add(data)
	f.Add(append(data[:18:18], 0x01, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f))
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := DecodeBatch(data)
		if err != nil {
			return
		}
		again, err := DecodeBatch(AppendBatch(nil, batch))
		if diff := cmp.Diff(batch, again); err != nil || diff != "" {
			t.Errorf("round trip: %v\n%s", err, diff)
		}
	})
}
