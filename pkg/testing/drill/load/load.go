// Package load is the drill's clients: it writes to and visits both regions, and keeps the ledger.
package load

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/testing/drill/fleet"
	"ginnel/pkg/testing/drill/ledger"
)

const (
	// maxStories and maxVisits bound what is in flight. A turn that finds no room is skipped.
	maxStories = 128
	maxVisits  = 512
	// maxWrites in flight to a region hold back new stories there, so that a slow machine isn't driven to a halt.
	maxWrites = 6
	// firstVisitTimeout is how long a visitor waits for one process, and retryTimeout for the other.
	firstVisitTimeout = time.Second
	retryTimeout      = 3 * time.Second
	// visitsPerClick keeps analytics from taking the machine: the other visits are HEAD, which answers like GET.
	visitsPerClick = 50
)

// Options are what a Load needs.
type Options struct {
	Fleet  *fleet.Fleet
	Ledger *ledger.Ledger
	// Owners make the links. Reissues need two: a key doesn't return to its previous owner.
	Owners []fleet.Account
	// Seed fixes the order of the stories and their choices. The servers' timing and keys still vary.
	Seed                              uint64
	StoriesPerSecond, VisitsPerSecond int
}

// Load is a steady stream of requests.
type Load struct {
	options Options
	admin   fleet.Account
	stock   stock
	// run keeps this run's aliases and destinations apart from an earlier one's on the same cluster.
	run    string
	serial atomic.Int64
	// writing counts the writes in flight to each region.
	writing map[topology.Region]*atomic.Int64
	// eased skips half of the stories.
	eased atomic.Bool
	// avoided is a region that gets no requests, or nil.
	avoided atomic.Pointer[topology.Region]
}

// New returns a load that has yet to run.
func New(options Options) *Load {
	return &Load{
		options: options, admin: options.Fleet.Admin(), run: rand.Text()[:6],
		writing: map[topology.Region]*atomic.Int64{fleet.East: {}, fleet.West: {}},
	}
}

// Run sends requests until the context ends, and returns when the last has been answered.
func (l *Load) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { l.pace(ctx, 1, l.options.StoriesPerSecond, maxStories, l.tell) })
	loops.Go(func() { l.pace(ctx, 2, l.options.VisitsPerSecond, maxVisits, l.visitAny) })
	loops.Wait()
}

// pace starts turns at a fixed rate however slow the answers are, so that a stall can't hide itself.
func (l *Load) pace(ctx context.Context, stream uint64, perSecond, inFlight int, turn func(context.Context, *mathrand.Rand)) {
	seeds := mathrand.New(mathrand.NewPCG(l.options.Seed, stream))
	room := make(chan struct{}, inFlight)
	ticker := time.NewTicker(time.Second / time.Duration(perSecond))
	defer ticker.Stop()
	var turns sync.WaitGroup
	defer turns.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		random := mathrand.New(mathrand.NewPCG(seeds.Uint64(), stream))
		select {
		case room <- struct{}{}:
			turns.Go(func() {
				defer func() { <-room }()
				turn(ctx, random)
			})
		default:
		}
	}
}

// Ease halves the rate of writes until undo is called.
func (l *Load) Ease() (undo func()) {
	l.eased.Store(true)
	return func() { l.eased.Store(false) }
}

// Avoid sends every request to the other region, as a global load balancer would, until undo is called.
func (l *Load) Avoid(region topology.Region) (undo func()) {
	l.avoided.Store(&region)
	return func() { l.avoided.Store(nil) }
}

func (l *Load) route(region topology.Region) topology.Region {
	if avoided := l.avoided.Load(); avoided != nil && *avoided == region {
		return fleet.Other(region)
	}
	return region
}

func (l *Load) newURL() destination.URL {
	return destination.URL(fmt.Sprintf("https://example.com/%s/%d", l.run, l.serial.Add(1)))
}

func (l *Load) newAlias() link.Key { return link.Key(fmt.Sprintf("a-%s-%d", l.run, l.serial.Add(1))) }

func pick[Item any](random *mathrand.Rand, items []Item) Item { return items[random.IntN(len(items))] }

func (l *Load) visitAny(ctx context.Context, random *mathrand.Rand) {
	if key, ok := l.stock.toVisit(random); ok {
		l.visit(ctx, random, pick(random, fleet.Regions()), key)
	}
}

func (l *Load) visit(ctx context.Context, random *mathrand.Rand, region topology.Region, key link.Key) {
	ctx = context.WithoutCancel(ctx)
	visit := ledger.Visit{Key: key, Region: l.route(region)}
	process, method := pick(random, fleet.Redirects(visit.Region)), http.MethodHead
	if random.IntN(visitsPerClick) == 0 {
		method = http.MethodGet
	}
	visit.Start = time.Now()
	visit.Answer = l.options.Fleet.Visit(ctx, method, process, key, firstVisitTimeout)
	if visit.Retried = visit.Status == 0 || visit.Status >= http.StatusInternalServerError; visit.Retried {
		visit.Answer = l.options.Fleet.Visit(ctx, method, process.Twin(), key, retryTimeout)
	}
	visit.End = time.Now()
	l.options.Ledger.AddVisit(visit)
}
