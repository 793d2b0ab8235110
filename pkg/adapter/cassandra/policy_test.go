package cassandra

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/gocql/gocql"
)

func TestSilentNodesAreAskedLast(t *testing.T) {
	policy := &hostPolicy{HostSelectionPolicy: gocql.RoundRobinHostPolicy()}
	hosts := make([]*gocql.HostInfo, 3)
	for i := range hosts {
		hosts[i] = (&gocql.HostInfo{}).SetConnectAddress(net.IPv4(127, 0, 0, byte(i+1)))
		hosts[i].SetHostID(gocql.MustRandomUUID().String())
		policy.HostSelectionPolicy.AddHost(hosts[i])
	}
	observe := func(host *gocql.HostInfo, waited time.Duration, err error) {
		start := time.Now()
		policy.ObserveQuery(t.Context(), gocql.ObservedQuery{Host: host, Start: start, End: start.Add(waited), Err: err})
	}
	// places counts, over one turn of the round robin, how often a host comes first, second and third.
	places := func(host *gocql.HostInfo) (counts [3]int) {
		for range hosts {
			next := policy.Pick(nil)
			for place := range counts {
				if next().Info() == host {
					counts[place]++
				}
			}
			if next() != nil {
				t.Fatal("a node was offered twice")
			}
		}
		return counts
	}
	expect := func(what string, host *gocql.HostInfo, want [3]int) {
		t.Helper()
		if got := places(host); got != want {
			t.Errorf("%s: came first, second and third %v times, want %v", what, got, want)
		}
	}

	observe(hosts[0], time.Millisecond, context.Canceled)
	expect("a node whose caller left at once", hosts[0], [3]int{1, 1, 1})
	observe(hosts[0], speculationDelay, context.Canceled)
	observe(hosts[0], time.Second, context.DeadlineExceeded)
	expect("a silent node", hosts[0], [3]int{0, 0, 3})
	observe(hosts[1], speculationDelay, context.Canceled)
	expect("a node that was slow once", hosts[1], [3]int{0, 3, 0})
	observe(hosts[0], time.Millisecond, nil)
	observe(hosts[1], time.Millisecond, &gocql.RequestErrUnavailable{})
	expect("a node that answers again", hosts[0], [3]int{1, 1, 1})
}

// idempotentQuery is as much of a query as the policy looks at.
type idempotentQuery struct {
	gocql.ExecutableQuery
	ctx context.Context
}

func (idempotentQuery) IsIdempotent() bool { return true }

func (q idempotentQuery) Context() context.Context { return q.ctx }

func TestOnlyASilentNodeMakesAQueryAskAnother(t *testing.T) {
	for name, test := range map[string]struct {
		lastAnswer  time.Duration
		asksAnother bool
	}{
		"a node that has stopped answering": {-time.Hour, true},
		"a node that goes on answering":     {time.Hour, false},
	} {
		policy := &hostPolicy{HostSelectionPolicy: gocql.RoundRobinHostPolicy()}
		for i := range 2 {
			host := (&gocql.HostInfo{}).SetConnectAddress(net.IPv4(127, 0, 0, byte(i+1)))
			host.SetHostID(gocql.MustRandomUUID().String())
			policy.HostSelectionPolicy.AddHost(host)
		}
		attempt, cancel := context.WithTimeout(t.Context(), 2*speculationDelay)
		next := policy.Pick(idempotentQuery{ctx: attempt})
		policy.ObserveQuery(attempt, gocql.ObservedQuery{Host: next().Info(), End: time.Now().Add(test.lastAnswer)})
		<-attempt.Done()
		cancel()
		if got := next() != nil; got != test.asksAnother {
			t.Errorf("%s: asked another node: %t, want %t", name, got, test.asksAnother)
		}
	}
}

func TestAPatientReaderKeepsTheWriteBudgetThatOthersCountOn(t *testing.T) {
	d := &datacenter{options: Options{Timeout: time.Second, ReadTimeout: 15 * time.Second}}
	if read, write := d.readLimits().budget, d.writeLimits().budget; read != 15*time.Second || write != 4*time.Second {
		t.Errorf("%s for a read and %s for a write", read, write)
	}
}
