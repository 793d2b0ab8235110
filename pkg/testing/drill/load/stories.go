package load

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/platform/clock"
	"ginnel/pkg/testing/drill/fleet"
	"ginnel/pkg/testing/drill/ledger"
)

const (
	// MaxTTL is the longest life of a link that is meant to expire during the drill.
	MaxTTL = 4 * time.Second
	// maxPause is the most that a story waits before it undoes a delete or a takedown. It is well inside grace.
	maxPause = 1500 * time.Millisecond
)

// story is what one client does to one key.
type story struct {
	*Load
	random *rand.Rand
	region topology.Region
}

// tell picks a story and plays it.
func (l *Load) tell(ctx context.Context, random *rand.Rand) {
	s := story{Load: l, random: random, region: pick(random, fleet.Regions())}
	switch percent := random.IntN(100); {
	case l.busy(s.region), l.eased.Load() && random.IntN(2) == 0:
	case percent < 36:
		s.create(ctx, pick(random, l.options.Owners), ledger.Write{})
	case percent < 46:
		ttl := time.Second + time.Duration(random.Int64N(int64(MaxTTL))).Truncate(time.Second)
		s.create(ctx, pick(random, l.options.Owners), ledger.Write{TTL: ttl})
	case percent < 56:
		s.claimAlias(ctx)
	case percent < 62:
		s.raceForAlias(ctx)
	case percent < 82:
		s.change(ctx, s.edit)
	case percent < 89:
		s.change(ctx, s.raceToEdit)
	case percent < 96:
		s.change(ctx, s.remove)
	default:
		s.change(ctx, s.takeDown)
	}
}

// CreateIn makes generated links in one region, beside the usual load, until the context ends.
func (l *Load) CreateIn(ctx context.Context, region topology.Region, perSecond int) {
	l.pace(ctx, 3, perSecond, maxStories, func(ctx context.Context, random *rand.Rand) {
		if !l.busy(region) {
			story{Load: l, random: random, region: region}.create(ctx, pick(random, l.options.Owners), ledger.Write{})
		}
	})
}

// create tries the other region if the first gives no verdict and that one has room. It visits the new link at once,
// in the region that didn't make it.
func (s story) create(ctx context.Context, owner fleet.Account, w ledger.Write) {
	w.Op, w.Region, w.URL = ledger.Create, s.region, s.newURL()
	var idempotencyKey string
	if s.random.IntN(3) == 0 {
		idempotencyKey = string(w.URL)
	}
	made := s.send(ctx, owner, w, idempotencyKey)
	if (made.Outcome == ledger.Unknown || made.Outcome == ledger.Failed) && !s.busy(fleet.Other(s.region)) {
		w.Region = fleet.Other(s.region)
		made = s.send(ctx, owner, w, idempotencyKey)
	}
	if made.Outcome != ledger.Acknowledged {
		return
	}
	s.visit(ctx, s.random, fleet.Other(made.Region), made.Key)
	if w.TTL == 0 {
		s.stock.put(owned{key: made.Key, owner: owner, alias: w.Alias, version: made.Link.Version})
	}
}

func (s story) claimAlias(ctx context.Context) {
	key := s.newAlias()
	if s.random.IntN(4) == 0 {
		s.visit(ctx, s.random, fleet.Other(s.region), key)
	}
	s.create(ctx, pick(s.random, s.options.Owners), ledger.Write{Key: key, Alias: true})
}

// inBothRegions plays a part in each region at the same moment.
func (s story) inBothRegions(part func(i int, s story)) {
	var parts sync.WaitGroup
	for i, region := range []topology.Region{s.region, fleet.Other(s.region)} {
		twin := story{Load: s.Load, random: rand.New(rand.NewPCG(s.random.Uint64(), 0)), region: region}
		parts.Go(func() { part(i, twin) })
	}
	parts.Wait()
}

func (s story) raceForAlias(ctx context.Context) {
	key := s.newAlias()
	s.inBothRegions(func(i int, s story) {
		s.create(ctx, s.options.Owners[i%len(s.options.Owners)], ledger.Write{Key: key, Alias: true})
	})
}

// change lends a link to a story, which reports whether it is still live and fit for another.
func (s story) change(ctx context.Context, play func(context.Context, *owned) (keep bool)) {
	if l, ok := s.stock.take(s.random); ok && play(ctx, &l) {
		s.stock.put(l)
	}
}

func (s story) write(ctx context.Context, l *owned, op ledger.Op, ifVersion link.Version) ledger.Write {
	w := ledger.Write{Op: op, Key: l.key, Region: s.region, IfVersion: ifVersion}
	if op == ledger.Edit {
		w.URL = s.newURL()
	}
	return s.send(ctx, l.owner, w, "")
}

// edit drops a link after half its unknown outcomes: each one doubles the orders that the checker must try.
func (s story) edit(ctx context.Context, l *owned) bool {
	w := s.write(ctx, l, ledger.Edit, pick(s.random, []link.Version{0, l.version}))
	l.version = max(l.version, w.Link.Version)
	return w.Outcome != ledger.Unknown || s.random.IntN(2) == 0
}

func (s story) raceToEdit(ctx context.Context, l *owned) bool {
	var writes [2]ledger.Write
	ifVersion := pick(s.random, []link.Version{0, l.version})
	s.inBothRegions(func(i int, s story) { writes[i] = s.write(ctx, l, ledger.Edit, ifVersion) })
	l.version = max(l.version, writes[0].Link.Version, writes[1].Link.Version)
	return writes[0].Outcome != ledger.Unknown && writes[1].Outcome != ledger.Unknown
}

// remove deletes a link, and then restores it, claims its alias again after grace, or leaves it to be erased.
func (s story) remove(ctx context.Context, l *owned) bool {
	if w := s.write(ctx, l, ledger.Delete, 0); w.Outcome != ledger.Acknowledged {
		return w.Outcome == ledger.Failed
	}
	s.region = pick(s.random, fleet.Regions())
	switch {
	case s.random.IntN(3) == 0:
		if s.pause(ctx) {
			w := s.write(ctx, l, ledger.Restore, 0)
			l.version = w.Link.Version
			return w.Outcome == ledger.Acknowledged
		}
	case l.alias:
		// The two claims straddle the end of grace.
		if clock.Sleep(ctx, fleet.Grace-maxPause/4) && s.pause(ctx) {
			s.inBothRegions(func(_ int, s story) { s.create(ctx, l.owner, ledger.Write{Key: l.key, Alias: true}) })
		}
	}
	return false
}

// takeDown races a takedown in one region against an edit in the other, and sometimes lifts it.
func (s story) takeDown(ctx context.Context, l *owned) bool {
	var writes [2]ledger.Write
	s.inBothRegions(func(i int, s story) { writes[i] = s.write(ctx, l, []ledger.Op{ledger.TakeDown, ledger.Edit}[i], 0) })
	if writes[0].Outcome == ledger.Acknowledged && s.random.IntN(3) == 0 && s.pause(ctx) {
		s.write(ctx, l, ledger.Lift, 0)
	}
	return false
}

func (s story) pause(ctx context.Context) bool {
	return clock.Sleep(ctx, time.Duration(s.random.Int64N(int64(maxPause))))
}
