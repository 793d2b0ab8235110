package spool

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"ginnel/pkg/testing/storetest"
)

func TestARunInAnUnknownFormatWaitsForAReleaseThatKnowsIt(t *testing.T) {
	dir, batches := t.TempDir(), storetest.NewBatches(4, 2)
	newer := openIn(t, dir, 0)
	must(t, newer.Send(t.Context(), batches[:3]...))
	must(t, newer.Close())
	files, err := filepath.Glob(filepath.Join(dir, "*.clicks"))
	must(t, err)
	setFormatOfSecond := func(format byte) {
		data, err := os.ReadFile(files[0])
		must(t, err)
		record := data[headerBytes+len(appendRecord(nil, batches[0])):][:len(appendRecord(nil, batches[1]))]
		record[recordHeaderBytes] = format
		binary.LittleEndian.PutUint32(record[4:], checksum(record[recordHeaderBytes:]))
		must(t, os.WriteFile(files[0], data, 0o600))
	}

	setFormatOfSecond(2)
	older := openIn(t, dir, 0)
	must(t, older.Send(t.Context(), batches[3]))
	expect(t, older, batches[0], batches[3])
	if alarms, skipped := testutil.ToFloat64(older.unreadable), testutil.ToFloat64(older.damaged); alarms != 1 || skipped != 0 {
		t.Errorf("%v alarms and %v skipped", alarms, skipped)
	}
	must(t, older.Close())

	setFormatOfSecond(1)
	expect(t, openIn(t, dir, 0), batches[1:3]...)
}
