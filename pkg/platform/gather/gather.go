// Package gather lets callers that arrive together share one trip to a server or a disk.
package gather

import (
	"context"
	"errors"
	"runtime"
	"sync"
)

// ErrStopped is the answer once a queue's workers have been told to stop.
var ErrStopped = errors.New("the connection is closed")

// Call is one caller's question, and a place for its answer.
type Call[Question, Answer any] struct {
	Question Question
	Answer   Answer
	Err      error
	done     chan struct{}
}

// Queue holds calls until a worker takes them. When it is full, callers wait.
type Queue[Question, Answer any] struct {
	calls    chan *Call[Question, Answer]
	maxBatch int
	stopped  <-chan struct{}
	// gathering is held by one worker at a time. Otherwise each call would wake an idle worker, and go alone.
	gathering sync.Mutex
}

// room is how many calls a queue holds.
const room = 256

// NewQueue returns an empty queue. Its workers and its callers give up when stopped is closed.
func NewQueue[Question, Answer any](maxBatch int, stopped <-chan struct{}) *Queue[Question, Answer] {
	return &Queue[Question, Answer]{calls: make(chan *Call[Question, Answer], room), maxBatch: maxBatch, stopped: stopped}
}

// Ask waits for an answer from a trip that begins after it is called.
func (q *Queue[Question, Answer]) Ask(ctx context.Context, question Question) (none Answer, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	call := &Call[Question, Answer]{Question: question, done: make(chan struct{})}
	// The queue is offered the call until it takes it.
	for queue := q.calls; ; {
		select {
		case queue <- call:
			queue = nil
		case <-call.done:
			return call.Answer, call.Err
		case <-ctx.Done():
			return none, ctx.Err()
		case <-q.stopped:
			return none, ErrStopped
		}
	}
}

// Work has answer fill in one batch of calls after another. Several workers may share a queue.
func (q *Queue[Question, Answer]) Work(answer func([]*Call[Question, Answer])) {
	batch := make([]*Call[Question, Answer], 0, q.maxBatch)
	for {
		if batch = q.fill(batch[:0]); len(batch) == 0 {
			return
		}
		answer(batch)
		for _, call := range batch {
			close(call.done)
		}
	}
}

// fill waits for a call, and takes those that came with it. It takes none once the queue is stopped.
func (q *Queue[Question, Answer]) fill(batch []*Call[Question, Answer]) []*Call[Question, Answer] {
	q.gathering.Lock()
	defer q.gathering.Unlock()
	select {
	case first := <-q.calls:
		batch = append(batch, first)
	case <-q.stopped:
		return nil
	}
	for len(batch) < q.maxBatch {
		next, ok := Next(q.calls)
		if !ok {
			break
		}
		batch = append(batch, next)
	}
	return batch
}

// Next takes an item that is waiting, or that a goroutine which is ready to run is about to send.
//
// Go runs a receiver straight after the sender that woke it. Without giving way, on one core every batch would
// have one item, however many requests had arrived.
func Next[T any](queue <-chan T) (item T, ok bool) {
	if len(queue) == 0 {
		runtime.Gosched()
	}
	select {
	case item, ok = <-queue:
	default:
	}
	return item, ok
}
