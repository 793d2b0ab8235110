package redirect

import (
	"context"
	"sync"
	"testing"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/services/redirect/linkcache"
)

func TestAnOutageUndoesNoEarlierChange(t *testing.T) {
	for name, test := range map[string]struct {
		fault         fault
		before, after time.Duration
	}{
		"down long after":    {fault: down, before: 305 * time.Second},
		"frozen long after":  {fault: frozen, before: 305 * time.Second},
		"down straight away": {fault: down, after: 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			for key, change := range map[string]func(*link.Link){
				"edited": moved, "locked": f.withPassword("sesame"), "deleted": func(l *link.Link) { l.DeletedAt = f.clock.Now() },
			} {
				f.add(key)
				f.expect("/"+key, to(key))
				f.edit(key, change)
			}
			blocked := f.add("blocked")
			f.expect("/blocked", to("blocked"))
			if _, err := f.writer.SetTakedown(t.Context(), blocked, true, "spam"); err != nil {
				t.Fatal(err)
			}
			f.clock.Advance(test.before)
			f.store.set(test.fault)
			f.expect("/none", "503")
			f.clock.Advance(test.after)
			var visitors sync.WaitGroup
			for _, target := range []string{"/edited", "/locked", "/deleted", "/blocked"} {
				visitors.Go(func() { f.expect(target, "503") })
			}
			visitors.Wait()
		})
	}
}

// endOfRedis makes the shared cache as empty as it is once its entries' time is up.
func endOfRedis(context.Context, link.Ref, link.Reach) error { return link.ErrNotFound }

// pass moves the clock on in steps short enough for one outage, and has a read fail in each.
func (f *fixture) pass(span time.Duration) {
	for ; span > 0; span -= time.Second {
		f.clock.Advance(time.Second)
		f.expect("/none", "503")
	}
}

func TestALinkReadFromTheSharedCacheDuringAnOutageOutlastsIt(t *testing.T) {
	t.Parallel()
	f, shared := withShared(t)
	f.writeTo(f.store.nearby, shared.Cache)
	f.add("sale")
	f.store.set(down)
	eventually(t, "a probe finds the outage", func() bool { return f.nearby.failing(f.clock.Now()) != nil })
	f.clock.Advance(time.Millisecond)
	f.expect("/sale", to("sale"))
	shared.set(endOfRedis)
	f.pass(10 * time.Minute)
	f.expect("/sale", to("sale"))

	f.store.set(nil)
	eventually(t, "a probe finds its end", func() bool { return f.nearby.failing(f.clock.Now()) == nil })
	f.edit("sale", moved)
	f.clock.Advance(2 * time.Second)
	f.store.set(down)
	f.expect("/sale", "503")
}

func TestFailuresFarApartAreNotOneOutage(t *testing.T) {
	f := newFixture(t, nil)
	f.add("sale")
	f.expect("/sale", to("sale"))
	f.store.set(down)
	f.expect("/none", "503")
	f.store.set(nil)
	f.edit("sale", moved)
	f.clock.Advance(time.Minute)
	f.store.set(down)
	f.expect("/sale", "503")
}

func TestABusyLinkOutlastsAnOutageOfItsOwnReplicas(t *testing.T) {
	f := newFixture(t, nil)
	f.add("sale")
	f.expect("/sale", to("sale"))
	f.store.set(func(_ context.Context, ref link.Ref, _ link.Reach) error {
		if ref.Key == "sale" {
			return link.ErrUnavailable
		}
		return nil
	})
	for range 20 {
		f.clock.Advance(linkcache.DefaultFreshFor)
		f.expect("/sale", to("sale"))
		f.expect("/none", "404")
	}
	f.clock.Advance(time.Second)
	f.expect("/sale", "503")
}
