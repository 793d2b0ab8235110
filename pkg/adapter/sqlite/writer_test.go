package sqlite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/idempotency"
	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/testing/testclock"
)

// holdWriter keeps the writer inside a transaction until release, which returns that write's outcome.
func holdWriter(ctx context.Context, t *testing.T, db *DB) (release func() error) {
	started, released, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	start := sync.OnceFunc(func() { close(started) })
	go func() {
		ended <- db.write(ctx, "hold", func(q queries) error {
			err := q.exec(`INSERT INTO stopped_sources VALUES ('held')`)
			start()
			<-released
			return err
		})
	}()
	<-started
	release = sync.OnceValue(func() error {
		close(released)
		return <-ended
	})
	t.Cleanup(func() { _ = release() })
	return release
}

func awaitQueued(t *testing.T, db *DB, count int) {
	for deadline := time.Now().Add(time.Minute); len(db.writer.queue) < count; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d writes are queued, want %d", len(db.writer.queue), count)
		}
	}
}

func TestJobsThatShareATransactionStandAlone(t *testing.T) {
	for _, failure := range []error{link.Errorf(link.ErrStale, "refused"), errors.New("broken")} {
		db := open(t, Options{Dir: t.TempDir()})
		release := holdWriter(t.Context(), t, db)
		outcomes := make([]error, 5)
		var writing sync.WaitGroup
		for i := range outcomes {
			writing.Go(func() {
				outcomes[i] = db.write(t.Context(), "test", func(q queries) error {
					if err := q.exec(`INSERT INTO stopped_sources VALUES (?)`, fmt.Sprint(i)); err != nil || i%2 == 1 {
						return err
					}
					return failure
				})
			})
			awaitQueued(t, db, i+1)
		}
		must(t, release())
		writing.Wait()
		for i, err := range outcomes {
			if i%2 == 0 && !errors.Is(err, failure) || i%2 == 1 && err != nil {
				t.Fatalf("job %d ended with %v", i, err)
			}
		}
		wantEqual(t, answer(db.Keys().Stopped(t.Context()))(t), []keypool.Source{"1", "3", "held"})
	}
}

func TestABusyWriterRefusesQuicklyAndTellsTheTruth(t *testing.T) {
	dir := t.TempDir()
	db := open(t, Options{Dir: dir})
	ctx, leave := context.WithCancel(t.Context())
	release := holdWriter(ctx, t, db)
	outcomes := make(chan error, maxQueuedWrites)
	for range maxQueuedWrites {
		go func() { outcomes <- db.Keys().SetStopped(ctx, "abandoned", true) }()
	}
	awaitQueued(t, db, maxQueuedWrites)
	wantKind(t, db.Keys().SetStopped(t.Context(), "refused", true), link.ErrUnavailable)
	wantEqual(t, answer(db.Keys().Stopped(t.Context()))(t), nil)

	leave()
	for range maxQueuedWrites {
		wantKind(t, <-outcomes, link.ErrUnavailable)
	}
	must(t, release())
	must(t, db.Close())
	wantEqual(t, answer(open(t, Options{Dir: dir}).Keys().Stopped(t.Context()))(t), []keypool.Source{"held"})
}

func TestErasedDetailsLeaveTheFiles(t *testing.T) {
	dir := t.TempDir()
	db := open(t, Options{Dir: dir})
	links := newLinks(200)
	l := &links[100]
	l.URL += destination.URL(strings.Repeat("/private", 1000))
	l.Title, l.Tags, l.Metadata = "private", []link.Tag{"private"}, `{"private":1}`
	l.DeletedAt = l.CreatedAt
	insertAll(t, db, links)
	answer(db.Links().Replace(t.Context(), *l, link.Link{Ref: l.Ref, ID: l.ID, Version: 2, ErasedAt: l.CreatedAt}))(t)

	db.writer.emptyLogSoon()
	path := filepath.Join(dir, databaseName)
	for deadline := time.Now().Add(time.Minute); hasContent(path + walSuffix); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the log was not emptied")
		}
	}
	content := readFile(t, path)
	wantEqual(t, bytes.Contains(content, []byte(links[0].URL)), true)
	wantEqual(t, bytes.Contains(content, []byte("private")), false)
}

func TestALogThatOutgrowsItsBoundIsEmptied(t *testing.T) {
	dir := t.TempDir()
	db := open(t, Options{Dir: dir})
	path := filepath.Join(dir, databaseName+walSuffix)
	must(t, os.Truncate(path, maxLogBytes+1))
	links := append(insertAll(t, db, newLinks(1)), insertAll(t, db, newLinks(1))...)
	if size := answer(os.Stat(path))(t).Size(); size > maxLogBytes/2 {
		t.Fatalf("the log has %d bytes", size)
	}
	wantStored(t, db, links...)
}

func TestOnlyExpiredPlansAreSwept(t *testing.T) {
	now := testclock.NewManual(time.Now())
	db := open(t, Options{Dir: t.TempDir(), Clock: now})
	must(t, db.write(t.Context(), "test", func(q queries) (err error) {
		for i := range 2*sweepStep + 2 {
			err = errors.Join(err, storePlan(q, idempotency.Plan{Name: idempotency.PlanName{Key: fmt.Sprint(i)}, CreatedAt: now.Now()}))
		}
		return errors.Join(err, storePlan(q, idempotency.Plan{Name: idempotency.PlanName{Key: "new"}, CreatedAt: now.Now().Add(time.Second)}))
	}))
	now.Advance(idempotency.PlanLifetime)
	must(t, db.sweep(t.Context()))
	left := queries{ctx: t.Context(), statements: db.lookups}
	wantEqual(t, answer(collect(left, scanValue[string], `SELECT name FROM plans`))(t), []string{"new"})
}

func TestASearchFillsItsPageAcrossWindows(t *testing.T) {
	db := open(t, Options{Dir: t.TempDir()})
	links := newLinks(400)
	var want []link.Link
	// The windows of a page of five end after 6, 54 and 438 links.
	for _, fromNewest := range []int{5, 6, 53, 54, 399} {
		l := &links[len(links)-1-fromNewest]
		l.Title = "a needle here"
		want = append(want, *l)
	}
	insertAll(t, db, links)
	query := link.ListQuery{Owner: link.AdminAccountID(), Text: "A NEEDLE", Limit: len(want)}
	wantEqual(t, answer(db.Links().List(t.Context(), query))(t), link.Page{Links: want})
}
