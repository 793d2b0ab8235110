package expiration_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/platform/clock"
	"ginnel/pkg/testing/storetest"
	"ginnel/services/expiration"
	"ginnel/services/redirect/linkcache"
)

// splitStore has a link only in its other region, which can't be reached until a given time.
type splitStore struct {
	link.Reader
	remote   link.Link
	healedAt time.Time
	tries    atomic.Int64
}

func (s *splitStore) Get(_ context.Context, _ link.Ref, reach link.Reach) (link.Link, error) {
	if reach != link.Everywhere {
		return link.Link{}, link.ErrNotFound
	}
	if s.tries.Add(1); time.Now().Before(s.healedAt) {
		return link.Link{}, link.ErrUnavailable
	}
	return s.remote, nil
}

func TestALateCreateIsRepairedOnceEveryReplicaAnswers(t *testing.T) {
	for outage, wantRepaired := range map[time.Duration]bool{0: true, time.Hour: true, 4 * time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			made := storetest.NewLink(link.NewAccountID(), time.Now())
			event := link.Announcement(link.TaskAnnounce, made, time.Now())
			time.Sleep(time.Minute)
			store, cache := &splitStore{remote: made, healedAt: time.Now().Add(outage)}, linkcache.New(linkcache.Options{})
			ctx, cancel := context.WithTimeout(t.Context(), outage+time.Minute)
			defer cancel()
			expiration.NewInvalidator(expiration.InvalidatorOptions{
				Region: "east", Events: map[topology.Region]link.Subscriber{"west": oneBatch{[]link.Event{event}, make(chan error, 1)}},
				Store: store, Cache: cache, CacheLifetime: 5 * time.Minute, Clock: clock.System{}, Logger: slog.New(slog.DiscardHandler),
			}).Run(ctx)

			if _, err := cache.Get(t.Context(), made.Ref); (err == nil) != wantRepaired {
				t.Errorf("after an outage of %s the cache says %v; want repaired %t", outage, err, wantRepaired)
			}
			if tries, most := store.tries.Load(), int64(outage/(2*time.Second))+2; tries > most {
				t.Errorf("an outage of %s cost %d reads, want at most %d", outage, tries, most)
			}
		})
	}
}
