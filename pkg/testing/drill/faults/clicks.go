package faults

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/testing/drill/fleet"
	"ginnel/pkg/testing/drill/promises"
	"ginnel/pkg/testing/testcluster"
)

const (
	// totalClicks are sent in equal bursts: one before the four faults, and one during each.
	totalClicks = 100_000
	bursts      = 5
	// clickTimeout is long because a click that goes unanswered may or may not have been counted.
	clickTimeout = 30 * time.Second
)

// clicks breaks the east's analytics and Kafka in turn while one link is clicked, and then counts.
func (s *scene) clicks(ctx context.Context) error {
	l, err := s.Tester.NewLink(ctx, fleet.East)
	if err != nil {
		return err
	}
	f, broker := s.Fleet, testcluster.KafkaServer.In(east)
	brokerProbes, err := serverProbes(f, broker)
	if err != nil {
		return err
	}
	first, second := fleet.Analytics.In(fleet.East), fleet.Analytics.In(fleet.East).Twin()
	group := analyticsGroup{brokers: f.Servers(fleet.East).Kafka.Brokers}
	await := func(condition step) step { return func() error { return promises.Eventually(ctx, condition) } }
	// during sends a burst beside the steps.
	during := func(what string, steps ...step) step {
		return s.timed(what, func() error {
			return fleet.Each([]step{
				func() error { return s.burst(ctx, l) },
				func() error { return inOrder(ctx, steps...) },
			}, func(part step) error { return part() })
		})
	}
	s.takeHold()
	err = inOrder(ctx,
		func() error { return s.Tester.AwaitServed(ctx, l, fleet.Regions()...) },
		during("clicks with no fault", await(func() error { return s.counted(ctx, l, 1, totalClicks) })),
		during("clicks while a second analytics process joins and leaves",
			on(f.Start, second), await(group.hasMembers(2)), on(f.Stop, second)),
		during("clicks while analytics is killed", on(f.Kill, first), proveSilent(processProbes(f, first))),
		on(f.Start, first),
		func() error { return f.Cluster.Stop(broker) }, proveSilent(brokerProbes),
		during("clicks while Kafka is stopped"),
		func() error { return f.Cluster.Start(broker) }, awaitAnswers(ctx, brokerProbes),
		during("clicks while analytics replays its topic", on(f.Stop, first), await(group.rewind), on(f.Start, first)),
		func() error { return s.sustain(ctx) })
	if err != nil {
		return err
	}
	// The total is final only when analytics has read everything, the repeats too.
	err = inOrder(ctx, await(func() error { return s.counted(ctx, l, totalClicks, math.MaxInt64) }), func() error {
		ends, err := group.ends()
		if err != nil {
			return err
		}
		return await(group.hasRead(ends))()
	})
	s.Tester.Note("100,000 clicks count as exactly 100,000 through a kill, a rebalance, a replay and a stop of Kafka",
		errors.Join(err, s.counted(ctx, l, totalClicks, totalClicks)))
	return nil
}

// burst sends four clicks in five to the east, where the faults are.
func (s *scene) burst(ctx context.Context, l api.Link) error {
	inEast := fleet.Redirects(fleet.East)
	clickers := append(append(inEast, inEast...), fleet.Redirect.In(fleet.West))
	return fleet.Each(clickers, func(m fleet.Member) error {
		for range totalClicks / bursts / len(clickers) {
			if got := s.Fleet.Visit(ctx, http.MethodGet, m, l.Key, clickTimeout); got.Status != http.StatusFound {
				return fmt.Errorf("%s answered a click with %d", m, got.Status)
			}
		}
		return nil
	})
}

// counted fails unless both regions give the link a total within the bounds.
func (s *scene) counted(ctx context.Context, l api.Link, least, most int64) error {
	for region, admin := range s.Fleet.Admin().In {
		err := promises.Eventually(ctx, func() (err error) {
			var got api.Link
			if got, err = admin.Get(ctx, client.NameOf(l)); err == nil && got.ClicksIncomplete {
				err = errors.New("the counts can't be read")
			}
			l.Clicks = got.Clicks
			return err
		})
		if err != nil {
			return err
		}
		if l.Clicks < least || l.Clicks > most {
			return fmt.Errorf("%s counts %d clicks", region, l.Clicks)
		}
	}
	return nil
}
