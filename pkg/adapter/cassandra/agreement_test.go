//go:build cluster

package cassandra

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"ginnel/pkg/testing/testcluster"
)

// stopAtWait is a log that ends a context when a migration says that it is waiting for agreement.
type stopAtWait struct{ stop context.CancelFunc }

func (w stopAtWait) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "waiting for the Cassandra nodes to agree") {
		w.stop()
	}
	return len(line), nil
}

// laggingPeer starts a node of another cluster, and lists it among the shared node's peers. To a client it is then
// a node that answers, and never gets a change of schema.
func laggingPeer(t *testing.T) (cluster *testcluster.Cluster, address string) {
	name := "lagging-" + strconv.Itoa(os.Getpid())
	t.Cleanup(func() { must(t, testcluster.Down(name)) })
	cluster, err := testcluster.Up(name, testcluster.Options{})
	must(t, err)
	address = cluster.Settings().Cassandra.Hosts[0]
	host, _, err := net.SplitHostPort(address)
	must(t, err)
	must(t, administer(fmt.Sprintf(`INSERT INTO system.peers (peer, rpc_address) VALUES ('%s', '%[1]s')`, host)))
	t.Cleanup(func() { must(t, administer(fmt.Sprintf(`DELETE FROM system.peers WHERE peer = '%s'`, host))) })
	return cluster, address
}

// This test isn't parallel, because its peer would hold up the others' migrations.
func TestMigrateWaitsForALaggingNodeButNotADeadOne(t *testing.T) {
	options := ownOptions(t)
	peer, address := laggingPeer(t)

	// The first run makes the keyspace, and the second finds it made.
	for range 2 {
		ctx, stop := context.WithCancel(t.Context())
		watched := options
		watched.Logger = slog.New(slog.NewTextHandler(stopAtWait{stop}, nil))
		err := Migrate(ctx, watched, 1)
		stop()
		if !errors.Is(err, errNoAgreement) {
			t.Fatalf("got %v, want errNoAgreement", err)
		}
		wantMessage(t, err, address, options.Hosts[0])
		wantMessage(t, administer("SELECT * FROM "+options.Keyspace+".cluster_state"), "does not exist")
	}

	must(t, peer.Kill(testcluster.CassandraServer))
	var log strings.Builder
	logged := options
	logged.Logger = slog.New(slog.NewTextHandler(&log, nil))
	must(t, Migrate(t.Context(), logged, 1))
	if want := `doesn't answer" node=` + address; !strings.Contains(log.String(), want) {
		t.Errorf("the log doesn't say %s:\n%s", want, &log)
	}
	must(t, open(t, options).Ping(t.Context()))
}
