package storetest

import (
	"fmt"
	"sync"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/memo"
)

func racingMemos(r rig) {
	ctx, name := r.t.Context(), memo.NewName("test", r.owner.String())
	none, err := r.Memos.Get(ctx, name)
	must(r.t, err)
	wantSame(r.t, "whether a memo is there before it is added", none != nil, false)

	var racers sync.WaitGroup
	bodies, errs := make([][]byte, 4), make([]error, 4)
	for i := range bodies {
		racers.Go(func() {
			bodies[i], errs[i] = r.Memos.Add(ctx, memo.Memo{Name: name, Body: fmt.Append(nil, i), Lifetime: time.Hour})
		})
	}
	racers.Wait()
	late, err := r.Memos.Add(ctx, memo.Memo{Name: name, Body: []byte("late"), Lifetime: time.Hour})
	must(r.t, err)
	stored, err := r.Memos.Get(ctx, name)
	must(r.t, err)
	wantSame(r.t, "the length of the stored body", len(stored), 1)
	wantSame(r.t, "the answer to a late memo", late, stored)
	for i, body := range bodies {
		// Contention may leave a racer without an answer, but never with a wrong one.
		if kind := link.KindOf(errs[i]); kind != link.ErrUncertain && kind != link.ErrUnavailable {
			must(r.t, errs[i])
			wantSame(r.t, "a racer's answer", body, stored)
		}
	}
}

func memoExpires(r rig) {
	ctx, name := r.t.Context(), memo.NewName("test", r.owner.String())
	_, err := r.Memos.Add(ctx, memo.Memo{Name: name, Body: []byte("first"), Lifetime: time.Second})
	must(r.t, err)
	// One engine goes by the given clock, and the other by its servers'.
	r.clock.Advance(time.Second)
	eventually(r.t, "the memo is forgotten", func() bool {
		body, err := r.Memos.Get(ctx, name)
		must(r.t, err)
		return body == nil
	})
	stored, err := r.Memos.Add(ctx, memo.Memo{Name: name, Body: []byte("second"), Lifetime: time.Hour})
	must(r.t, err)
	wantSame(r.t, "the next memo of that name", string(stored), "second")
}
