package review_test

import (
	"bytes"
	"testing"
	"time"

	"ginnel/pkg/adapter/sqlite"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/review"
	"ginnel/pkg/testing/storetest"
)

func TestAVerdictKeepsTheFieldsOfANewerRelease(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	db, err := sqlite.Open(ctx, sqlite.Options{Dir: t.TempDir()})
	check(err)
	defer db.Close()
	journal, queue := db.Journal(), review.NewQueue(db.Journal())
	report := review.About(storetest.NewLink(link.NewAccountID(), time.Now()), review.FromPublic, review.Spam, time.Now())
	check(queue.Put(ctx, report))
	newer, err := journal.Get(ctx, "reports", report.ID)
	check(err)
	newer.Body = append(bytes.TrimSuffix(newer.Body, []byte("}")), `,"evidence":{"n":12345678901234567890,"text":"\u003c"}}`...)
	check(journal.Put(ctx, newer))

	report, err = queue.Get(ctx, report.ID)
	check(err)
	report.Status = review.Dismissed
	check(queue.Put(ctx, report))
	stored, err := journal.Get(ctx, "reports", report.ID)
	check(err)
	if want := bytes.Replace(newer.Body, []byte(`"open"`), []byte(`"dismissed"`), 1); !bytes.Equal(stored.Body, want) {
		t.Errorf("stored %s, want %s", stored.Body, want)
	}
}
