package clock

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// witnessTick is how often the clock is compared with the time that has passed, and saveEvery how often the
	// result is stored. A crash forgets up to that much, which only puts erasures off.
	witnessTick = 250 * time.Millisecond
	saveEvery   = time.Minute
	saveTimeout = 2 * time.Second
	// readingError is a lead too small to be a jump: two clocks are never read at one instant.
	readingError = 100 * time.Millisecond
	// A lead that grows by more than these at once, in a running process or over a stop, is taken for a jump.
	runningJump = time.Minute
	stoppedJump = 24 * time.Hour
	// returnTime is how long a clock that jumped is given to come back.
	returnTime = 10 * time.Minute
)

// Testimony is what a Witness keeps between runs.
type Testimony struct {
	// Reached is the time that has certainly come.
	Reached time.Time `json:"reached"`
	// The clock has been at least Lead ahead of Reached for as long as Watched.
	Lead    time.Duration `json:"lead_ns"`
	Watched time.Duration `json:"watched_ns"`
	// Known is as much of the clock's latest lead as has had its time to come back, and so is no news at a start.
	Known time.Duration `json:"known_ns"`
}

// Testimonies keeps one Testimony for the processes that share a store.
type Testimonies interface {
	// Load returns the zero value if none is stored.
	Load(ctx context.Context) (Testimony, error)
	Save(ctx context.Context, testimony Testimony) error
}

// after returns the testimony once elapsed has passed and the clock says now.
func (t Testimony) after(elapsed time.Duration, now time.Time, patience time.Duration) Testimony {
	t.Reached = t.Reached.Add(elapsed)
	lead := now.Sub(t.Reached)
	switch {
	case lead <= readingError:
		return Testimony{Reached: now}
	case t.Lead == 0:
		return Testimony{Reached: t.Reached, Lead: lead}
	}
	// Only the least lead counts, so that a jump gains nothing from the time for which an earlier one was watched.
	if t.Lead, t.Watched = min(t.Lead, lead), t.Watched+elapsed; t.Watched >= patience {
		return Testimony{Reached: t.Reached.Add(t.Lead)}.after(0, now, patience)
	}
	return t
}

// WitnessOptions are what a Witness needs.
type WitnessOptions struct {
	Clock Clock
	Store Testimonies
	// Patience is how long the clock must stay ahead, while some process watches, to be believed.
	Patience time.Duration
	Logger   *slog.Logger
	// Monotonic measures the time that passes. The default is the machine's monotonic clock.
	Monotonic Clock
}

// Witness is the Clock for steps that can't be undone. It is never ahead of the clock that it watches, and moves
// only as fast as time is seen to pass. It can't tell a jump from a stop, so it catches up with either after Patience.
type Witness struct {
	options WitnessOptions

	mu        sync.RWMutex
	testimony Testimony
	// at is the monotonic time of the testimony, and returnBy that at which the latest jump has had its returnTime.
	at, returnBy time.Time
	// lead is how far ahead the clock was then.
	lead time.Duration
	// wentBack says that the clock has taken the testimony far back since the last save, which must then not undo that:
	// links may have been dated by it.
	wentBack bool
}

// NewWitness goes on from the stored testimony. With none, it has only the clock's word for where to start.
func NewWitness(ctx context.Context, options WitnessOptions) (*Witness, error) {
	if options.Monotonic == nil {
		options.Monotonic = System{}
	}
	stored, err := options.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	w := &Witness{options: options, testimony: stored, at: options.Monotonic.Now(), lead: stored.Known}
	if stored.Reached.IsZero() {
		w.testimony.Reached = w.wall()
		w.save(ctx)
	}
	w.look(stoppedJump)
	return w, nil
}

// wall strips the monotonic reading, by which time.Time would otherwise compare and so hide every jump.
func (w *Witness) wall() time.Time { return w.options.Clock.Now().Round(0) }

// Now returns the time that has certainly come.
func (w *Witness) Now() time.Time {
	w.mu.RLock()
	defer w.mu.RUnlock()
	reached, now := w.testimony.Reached.Add(w.options.Monotonic.Now().Sub(w.at)), w.wall()
	if now.Sub(reached) <= readingError {
		return now
	}
	return reached
}

// Doubt is how far the clock is ahead of Now.
func (w *Witness) Doubt() time.Duration {
	now := w.wall()
	return max(now.Sub(w.Now()), 0)
}

// Jumped reports whether the clock has jumped forward so recently that it may yet come back.
func (w *Witness) Jumped() bool {
	w.look(runningJump)
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.lead > runningJump && w.at.Before(w.returnBy)
}

// look brings the testimony up to date.
func (w *Witness) look(jump time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at, now := w.options.Monotonic.Now(), w.wall()
	elapsed := at.Sub(w.at)
	if gained := now.Sub(w.testimony.Reached.Add(elapsed)) - w.lead; gained > jump {
		w.returnBy = at.Add(returnTime)
		w.options.Logger.Warn("the clock is far ahead of the time last seen, after a jump or a long stop: "+
			"nothing is erased on its word until it has stayed so for the length of grace", "ahead", gained.Round(time.Second).String())
	} else if gained < -jump {
		w.returnBy = time.Time{}
	}
	w.wentBack = w.wentBack || w.testimony.Reached.Sub(now) > jump
	known := w.testimony.Known
	w.testimony, w.at = w.testimony.after(elapsed, now, w.options.Patience), at
	w.lead = now.Sub(w.testimony.Reached)
	if w.testimony.Known = w.lead; at.Before(w.returnBy) {
		w.testimony.Known = min(known, w.lead)
	}
}

// Run watches the clock until the context ends.
func (w *Witness) Run(ctx context.Context) {
	for savedAt := time.Now(); Sleep(ctx, witnessTick); {
		if w.look(runningJump); time.Since(savedAt) >= min(saveEvery, w.options.Patience) {
			w.save(ctx)
			savedAt = time.Now()
		}
	}
	w.look(runningJump)
	w.save(context.WithoutCancel(ctx))
}

// save first takes over a stored testimony that has got further, so that a process that started late holds none back.
func (w *Witness) save(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	stored, err := w.options.Store.Load(ctx)
	if err == nil {
		w.mu.Lock()
		if own := w.testimony; !w.wentBack && stored.Reached.After(own.Reached) && !stored.Reached.After(w.wall()) {
			w.testimony, w.lead = stored, w.lead-stored.Reached.Sub(own.Reached)
		}
		own := w.testimony
		w.wentBack = false
		w.mu.Unlock()
		err = w.options.Store.Save(ctx, own)
	}
	if err != nil {
		w.options.Logger.WarnContext(ctx, "the time seen so far was not stored", "error", err)
	}
}
