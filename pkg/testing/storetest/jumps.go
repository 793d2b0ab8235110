package storetest

import (
	"slices"
	"time"

	"ginnel/pkg/domain/job"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

const jump = 6 * link.Year

func testimonyIsKept(r rig) {
	for _, want := range []clock.Testimony{{}, {Reached: r.now().Add(jump)}, {Reached: r.now(), Lead: jump, Watched: time.Second, Known: time.Hour}} {
		if !want.Reached.IsZero() {
			must(r.t, r.Testimonies.Save(r.t.Context(), want))
		}
		got, err := r.Testimonies.Load(r.t.Context())
		must(r.t, err)
		wantSame(r.t, "the testimony", got, want)
	}
}

func jobsOutlastAJump(r rig) {
	ctx, queue := r.t.Context(), job.QueueName(r.owner.String())
	add := func(after time.Duration) job.Job {
		job := job.Job{Queue: queue, At: r.now().Add(after), ID: job.NewID(), Subject: link.NewID(), Payload: []byte("x")}
		must(r.t, r.Queues.Add(ctx, job))
		return job
	}
	before := add(0)
	r.clock.Advance(jump)
	during := add(time.Minute)
	_, _, err := r.Queues.Due(ctx, queue, 9)
	must(r.t, err)
	r.clock.Advance(time.Second - jump)
	after := add(0)
	for range 2 {
		due, _, err := r.Queues.Due(ctx, queue, 9)
		must(r.t, err)
		wantSame(r.t, "the jobs that are due", due, []job.Job{before, after, during})
	}
}

func wakeupsOutlastAJump(r rig) {
	ctx := r.t.Context()
	r.clock.Advance(jump)
	for more := true; more; {
		due, err := r.Schedule.Due(ctx, 100)
		must(r.t, err)
		for _, w := range due {
			must(r.t, r.Schedule.Finish(ctx, []link.Outcome{{Done: w}}))
		}
		more = len(due) > 0
	}
	// No worker is there to see the clock come back.
	r.clock.Advance(time.Hour - jump)
	filed := r.insert(r.newLink())[0]
	r.clock.Advance(time.Hour)
	due, err := r.Schedule.Due(ctx, 100)
	must(r.t, err)
	wantSame(r.t, "whether the wake-up is due", slices.Contains(due, filed), true)
}
