package recorder_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"ginnel/pkg/adapter/spool"
	"ginnel/pkg/domain/click"
	"ginnel/pkg/testing/storetest"
	"ginnel/services/redirect/recorder"
)

// outage is a sink that fails until a given time.
type outage struct {
	until    time.Time
	attempts int
	batches  []click.Batch
}

func (o *outage) Send(_ context.Context, batches ...click.Batch) error {
	if o.attempts++; time.Now().Before(o.until) {
		return errors.New("down")
	}
	o.batches = append(o.batches, batches...)
	return nil
}

// forward spools the batches, and runs Forward with a context that ends after the given time.
func forward(t *testing.T, dir string, to click.Sink, runFor time.Duration, batches []click.Batch) {
	t.Helper()
	quiet := slog.New(slog.DiscardHandler)
	from, err := spool.Open(spool.Options{Dir: dir, Logger: quiet})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), runFor)
	defer cancel()
	err = errors.Join(from.Send(ctx, batches...), recorder.Forward(ctx, from, to, recorder.ForwardOptions{Logger: quiet}), from.Close())
	if err != nil {
		t.Fatal(err)
	}
}

func TestForwardWaitsOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batches, sink := storetest.NewBatches(5, 2), &outage{until: time.Now().Add(time.Minute)}
		forward(t, t.TempDir(), sink, time.Minute+3*time.Second, batches)
		if diff := cmp.Diff(batches, sink.batches); diff != "" || sink.attempts > 50 {
			t.Errorf("after %d attempts:\n%s", sink.attempts, diff)
		}
	})
}

func TestForwardStopsWithinItsBoundAndTheNextRunSendsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, start := t.TempDir(), time.Now()
		left, fresh := storetest.NewBatches(3, 2), storetest.NewBatches(3, 2)
		forward(t, dir, &outage{until: start.Add(time.Hour)}, 0, left)
		if took := time.Since(start); took != 5*time.Second {
			t.Errorf("the stop took %s", took)
		}

		// Both runs' batches go out although the context has ended already, and none goes out twice.
		sink, start := &outage{}, time.Now()
		forward(t, dir, sink, 0, fresh)
		forward(t, dir, sink, 0, nil)
		if diff := cmp.Diff(append(left, fresh...), sink.batches); diff != "" || time.Since(start) > time.Second {
			t.Errorf("after %s:\n%s", time.Since(start), diff)
		}
	})
}
