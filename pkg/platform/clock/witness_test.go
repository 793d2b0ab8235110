package clock

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"ginnel/pkg/testing/testclock"
)

const (
	day      = 24 * time.Hour
	sixYears = 6 * 365 * day
	patience = 30 * day
)

// watch is a witness with both its clocks and its store.
type watch struct {
	*Witness
	t             *testing.T
	wall, passing *testclock.Manual
	stored        Testimony
}

func (w *watch) Load(context.Context) (Testimony, error) { return w.stored, nil }

func (w *watch) Save(_ context.Context, t Testimony) error {
	w.stored = t
	return nil
}

func newWatch(t *testing.T) *watch {
	w := &watch{t: t, wall: testclock.NewManual(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), passing: testclock.NewManual(time.Unix(0, 0))}
	w.start()
	return w
}

func (w *watch) start() {
	var err error
	w.Witness, err = NewWitness(w.t.Context(), WitnessOptions{
		Clock: w.wall, Monotonic: w.passing, Store: w, Patience: patience, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *watch) pass(d time.Duration) {
	w.look(runningJump)
	w.wall.Advance(d)
	w.passing.Advance(d)
	w.look(runningJump)
	w.save(w.t.Context())
}

func (w *watch) want(when string, doubt time.Duration, jumped bool) {
	w.t.Helper()
	if w.Doubt() != doubt || w.Jumped() != jumped {
		w.t.Errorf("%s: the doubt is %v and Jumped %v, want %v and %v", when, w.Doubt(), w.Jumped(), doubt, jumped)
	}
}

func TestAJumpIsBelievedOnlyOnceItHasBeenWatched(t *testing.T) {
	w := newWatch(t)
	w.pass(day)
	w.want("with a sound clock", 0, false)
	w.wall.Advance(sixYears)
	w.want("at a jump", sixYears, true)
	w.pass(5 * time.Second)
	w.start()
	w.want("after a restart during it", sixYears, true)
	w.wall.Advance(-sixYears)
	w.want("once it is back", 0, false)

	w.wall.Advance(sixYears)
	w.pass(patience - day)
	w.start()
	w.want("after a restart, a day short", sixYears, false)
	w.pass(day)
	w.want("when it has stayed", 0, false)
}

func TestTimeWhileStoppedIsNotSeen(t *testing.T) {
	w := newWatch(t)
	w.wall.Advance(time.Hour)
	w.start()
	w.want("after a short stop", time.Hour, false)
	w.pass(patience - time.Second)
	w.wall.Advance(sixYears)
	w.start()
	w.want("after a start with a wrong clock", sixYears+time.Hour, true)
	w.pass(time.Second)
	w.want("when the short stop is believed", sixYears, true)
}

func TestStopsThatAddUpToDaysAreNoJump(t *testing.T) {
	w := newWatch(t)
	for night := range 5 {
		w.wall.Advance(16 * time.Hour)
		w.start()
		w.want("after a night", time.Duration(night+1)*16*time.Hour, false)
		w.pass(time.Minute)
	}
	w.wall.Advance(2 * day)
	w.start()
	w.want("after a weekend", 128*time.Hour, true)
	w.pass(returnTime)
	w.start()
	w.want("at the next start", 128*time.Hour, false)
}

func TestTheReturnOfAClockThatWasBehindIsAJump(t *testing.T) {
	w := newWatch(t)
	w.wall.Advance(-sixYears)
	w.look(runningJump)
	w.wall.Advance(sixYears)
	w.pass(time.Second)
	w.want("after the return", sixYears, true)
}

func TestAWitnessTakesOverFromOneThatGotFurther(t *testing.T) {
	w := newWatch(t)
	w.wall.Advance(time.Hour)
	w.start()
	w.stored = Testimony{Reached: w.wall.Now().Add(-time.Second)}
	w.save(t.Context())
	w.want("after a save", time.Second, false)
}
