package gather

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestCallersOnOneCoreShareTripsAndGetTheirOwnAnswers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const callers, maxBatch = 640, 32
	q := NewQueue[int, int](maxBatch, t.Context().Done())
	var trips atomic.Int64
	negate := func(batch []*Call[int, int]) {
		if trips.Add(1); len(batch) > maxBatch {
			t.Errorf("a batch has %d calls", len(batch))
		}
		for _, call := range batch {
			call.Answer = -call.Question
		}
	}
	// Idle workers must not split a batch between them.
	for range callers {
		go q.Work(negate)
	}
	runtime.Gosched()
	var asking sync.WaitGroup
	for n := range callers {
		asking.Go(func() {
			if answer, err := q.Ask(t.Context(), n); answer != -n || err != nil {
				t.Errorf("%d got %d, %v", n, answer, err)
			}
		})
	}
	if asking.Wait(); trips.Load() > callers/4 {
		t.Errorf("%d callers took %d trips", callers, trips.Load())
	}
}

func TestACallerLeavesWhenItsContextEndsOrTheQueueStops(t *testing.T) {
	stopped := make(chan struct{})
	q := NewQueue[int, int](1, stopped)
	ctx, cancel := context.WithCancel(t.Context())
	go q.Work(func([]*Call[int, int]) {
		cancel()
		<-stopped
	})
	if _, err := q.Ask(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
	close(stopped)
	if _, err := NewQueue[int, int](1, stopped).Ask(t.Context(), 1); !errors.Is(err, ErrStopped) {
		t.Errorf("after a stop: %v", err)
	}
}
