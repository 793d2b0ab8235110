package memory

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
	"ginnel/pkg/testing/storetest"
	"ginnel/pkg/testing/testclock"
)

func TestHotKeys(t *testing.T) { storetest.HotKeys(t, NewHotKeys()) }

func TestLimiter(t *testing.T) { storetest.Limiter(t, NewLimiter(clock.System{})) }

func TestEvents(t *testing.T) {
	storetest.Events(t, func(*testing.T) (link.Publisher, link.Subscriber) {
		events := NewEvents()
		return events, events
	})
}

func TestLimiterForgetsOnlyTheIdlestBuckets(t *testing.T) {
	limiter, rate := NewLimiter(testclock.NewManual(time.Now())), identity.Rate{PerSecond: 1, Burst: 1}
	limiter.Take(t.Context(), "busy", rate)
	for i := range maxBuckets + 1000 {
		limiter.Take(t.Context(), identity.Bucket(fmt.Sprint(i)), rate)
		if i%1000 == 0 && limiter.Take(t.Context(), "busy", rate) != time.Second {
			t.Fatalf("a bucket in use was forgotten after %d others", i)
		}
	}
	if limiter.buckets.Len() != maxBuckets {
		t.Fatalf("%d buckets are kept", limiter.buckets.Len())
	}
}

func TestPublishFailsUnlessTheEventsAreHandled(t *testing.T) {
	for name, handle := range map[string]func(context.Context, []link.Event) error{
		"failing": func(context.Context, []link.Event) error { return errors.New("no") },
		"stuck": func(ctx context.Context, _ []link.Event) error {
			<-ctx.Done()
			return nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			events, batch := NewEvents(), make([]link.Event, 1)
			if err := events.Publish(t.Context(), batch); err != nil {
				t.Fatalf("with no subscriber: %v", err)
			}
			go events.Subscribe(t.Context(), name, handle)
			synctest.Wait()
			if err := events.Publish(t.Context(), batch); !errors.Is(err, link.ErrUnavailable) {
				t.Fatalf("with a %s subscriber: %v", name, err)
			}
		})
	}
}
