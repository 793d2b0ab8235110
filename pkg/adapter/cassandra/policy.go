package cassandra

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"

	"ginnel/pkg/domain/topology"
	"ginnel/pkg/platform/clock"
)

const (
	// speculationDelay is how long an idempotent query waits for one node before it also asks the next.
	speculationDelay = 30 * time.Millisecond
	// speculations is how many further nodes it may ask.
	speculations = 2
	// retrialInterval is how often a silent node gets one query that can afford to wait for it.
	retrialInterval = 500 * time.Millisecond
)

// hostPolicy is the token-aware policy, but asks last the nodes that have stopped answering. Left alone,
// the driver keeps sending a frozen node its share of the queries for about 20 seconds.
// One can serve only one session.
type hostPolicy struct {
	gocql.HostSelectionPolicy
	keyspace string
	region   topology.Region
	session  *gocql.Session

	nodes  sync.Map // by host ID, of *nodeRecord
	routed sync.Map // the statements whose partition keys the driver has looked up
}

type nodeRecord struct {
	// silences counts the queries left unanswered since the last answer.
	silences atomic.Int64
	// triedAt is when it was last picked while silent, and answeredAt when it last answered, in Unix nanoseconds.
	triedAt, answeredAt atomic.Int64
}

func newHostPolicy(keyspace string, region topology.Region) *hostPolicy {
	tokenAware := gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy(), gocql.ShuffleReplicas())
	return &hostPolicy{HostSelectionPolicy: tokenAware, keyspace: keyspace, region: region}
}

func (p *hostPolicy) node(host *gocql.HostInfo) *nodeRecord {
	record, known := p.nodes.Load(host.HostID())
	if !known {
		record, _ = p.nodes.LoadOrStore(host.HostID(), &nodeRecord{})
	}
	return record.(*nodeRecord)
}

// ObserveQuery hears of every attempt, even one abandoned because another node answered first.
func (p *hostPolicy) ObserveQuery(_ context.Context, query gocql.ObservedQuery) {
	switch {
	case !isSilence(query.Err):
		p.node(query.Host).silences.Store(0)
		p.node(query.Host).answeredAt.Store(query.End.UnixNano())
	case query.End.Sub(query.Start) >= speculationDelay:
		p.node(query.Host).silences.Add(1)
	}
}

// Pick orders the nodes for one query.
func (p *hostPolicy) Pick(query gocql.ExecutableQuery) gocql.NextHost {
	speculates, routable := query != nil && query.IsIdempotent(), query
	if !p.canRoute(query) {
		routable = nil
	}
	next, start := p.silentLast(p.HostSelectionPolicy.Pick(routable), speculates), time.Now()
	var asked *nodeRecord
	return func() gocql.SelectedHost {
		isSpeculation := speculates && time.Since(start) >= speculationDelay
		if isSpeculation && asked != nil && !asked.awaitSilence(query.Context()) {
			return nil
		}
		host := next()
		if host != nil {
			asked = p.node(host.Info())
		} else if isSpeculation {
			// A speculation with no node left to ask fails at once, and the driver would take that as the answer
			// although a slow node is still working. So it waits until the attempt is over.
			<-query.Context().Done()
		}
		return host
	}
}

// awaitSilence waits until the node has answered no query for speculationDelay, or the context ends. A node that
// answers others is only busy, and asking a second one would multiply the load just when there is too much.
func (n *nodeRecord) awaitSilence(ctx context.Context) bool {
	for {
		left := speculationDelay - time.Since(time.Unix(0, n.answeredAt.Load()))
		if left <= 0 {
			return true
		}
		if !clock.Sleep(ctx, left) {
			return false
		}
	}
}

// silentLast reorders hosts. A query that can wait for a silent node is now and then sent to one first.
func (p *hostPolicy) silentLast(next gocql.NextHost, canWait bool) gocql.NextHost {
	var silent []gocql.SelectedHost
	return func() gocql.SelectedHost {
		for host := next(); host != nil; host = next() {
			if node := p.node(host.Info()); node.silences.Load() == 0 || (canWait && node.takeRetrial()) {
				return host
			}
			silent = append(silent, host)
		}
		if len(silent) == 0 {
			return nil
		}
		best := slices.MinFunc(silent, func(a, b gocql.SelectedHost) int {
			return cmp.Compare(p.node(a.Info()).silences.Load(), p.node(b.Info()).silences.Load())
		})
		silent = slices.DeleteFunc(silent, func(host gocql.SelectedHost) bool { return host == best })
		return best
	}
}

func (n *nodeRecord) takeRetrial() bool {
	last, now := n.triedAt.Load(), time.Now().UnixNano()
	return now-last >= int64(retrialInterval) && n.triedAt.CompareAndSwap(last, now)
}

// canRoute reports whether the query's replicas can be found without waiting. On a statement's first use the
// driver asks an arbitrary node about it, and a frozen one would use up the query's whole time.
func (p *hostPolicy) canRoute(executable gocql.ExecutableQuery) bool {
	query, single := executable.(*gocql.Query)
	if !single {
		return true
	}
	text := query.Statement() // It copies the query, so it can't be called once that is running.
	if _, known := p.routed.Load(text); known {
		return true
	}
	routed := make(chan bool, 1)
	go func() {
		_, err := query.GetRoutingKey()
		if err == nil {
			p.routed.Store(text, true)
		}
		routed <- err == nil
	}()
	select {
	case ok := <-routed:
		return ok
	case <-time.After(speculationDelay):
		return false
	}
}

// Init is called once, before any other method.
func (p *hostPolicy) Init(session *gocql.Session) {
	p.session = session
	p.HostSelectionPolicy.Init(session)
}

// KeyspaceChanged follows changes to our keyspace alone.
func (p *hostPolicy) KeyspaceChanged(event gocql.KeyspaceUpdateEvent) {
	if event.Keyspace == p.keyspace && !p.lostReplicas() {
		p.HostSelectionPolicy.KeyspaceChanged(event)
	}
}

// AddHost puts a node in the ring.
func (p *hostPolicy) AddHost(host *gocql.HostInfo) {
	if !p.lostReplicas() {
		p.HostSelectionPolicy.AddHost(host)
	}
}

// RemoveHost takes a node out of the ring.
func (p *hostPolicy) RemoveHost(host *gocql.HostInfo) {
	p.nodes.Delete(host.HostID())
	if !p.lostReplicas() {
		p.HostSelectionPolicy.RemoveHost(host)
	}
}

// lostReplicas reports whether the keyspace has been taken out of this datacenter, as when a region is retired.
// The token-aware policy panics if it works out replicas then.
func (p *hostPolicy) lostReplicas() bool {
	keyspace, err := p.session.KeyspaceMetadata(p.keyspace)
	if err != nil {
		return false
	}
	replicas, listed := keyspace.StrategyOptions[string(p.region)]
	return !listed || replicas == "0"
}
