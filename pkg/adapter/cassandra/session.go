package cassandra

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/gocql/gocql"

	"ginnel/pkg/domain/topology"
)

const (
	// reconnectInterval is how soon the driver tries a node again. Its own default is a minute.
	reconnectInterval = time.Second
	// maxSchemaWait bounds the driver's wait for nodes to agree after a schema change, which a dead node never does.
	maxSchemaWait = 10 * time.Second
	// maxCloseWait bounds the wait for a session to close.
	maxCloseWait = time.Second
	// protocolVersion is the newest that both Cassandra and ScyllaDB speak.
	protocolVersion = 4
)

// clusterConfig sets everything whose default would break a promise.
func (d *datacenter) clusterConfig() *gocql.ClusterConfig {
	config := gocql.NewCluster(d.hosts...)
	config.ProtoVersion = protocolVersion
	config.Consistency, config.SerialConsistency = gocql.LocalQuorum, gocql.LocalSerial
	config.Timeout, config.ConnectTimeout = 2*max(d.options.Timeout, d.options.ReadTimeout), 2*d.options.Timeout
	config.ReconnectInterval = reconnectInterval
	config.ReconnectionPolicy = &gocql.ConstantReconnectionPolicy{MaxRetries: 1}
	config.MaxWaitSchemaAgreement = maxSchemaWait
	config.WriteCoalesceWaitTime = 0
	// The driver's retry policies would repeat writes that aren't idempotent. datacenter.do retries instead.
	config.RetryPolicy = nil
	config.Logger = slog.NewLogLogger(d.options.Logger.Handler(), slog.LevelDebug)
	if d.options.Username != "" {
		config.Authenticator = gocql.PasswordAuthenticator{Username: d.options.Username, Password: d.options.Password}
	}
	if d.options.TLS != nil {
		config.SslOpts = &gocql.SslOptions{Config: d.options.TLS}
	}
	return config
}

// dial makes a session, and gives up waiting for it when the context ends.
func (d *datacenter) dial(ctx context.Context, config *gocql.ClusterConfig) (*gocql.Session, error) {
	type dialled struct {
		session *gocql.Session
		err     error
	}
	result := make(chan dialled)
	go func() {
		session, err := config.CreateSession()
		select {
		case result <- dialled{session, err}:
		case <-ctx.Done():
			if err == nil {
				session.Close()
			}
		}
	}()
	select {
	case r := <-result:
		if r.err != nil {
			return nil, d.connectError(r.err)
		}
		return r.session, nil
	case <-ctx.Done():
		return nil, d.connectError(ctx.Err())
	}
}

// closeSession doesn't wait long, because the driver first waits for its own queries to nodes that may be frozen.
func closeSession(session *gocql.Session) {
	closed := make(chan struct{})
	go func() {
		session.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(maxCloseWait):
	}
}

// dialContactPoints makes a session that needs no keyspace, and checks that it is in the right datacenter.
func (d *datacenter) dialContactPoints(ctx context.Context) (*gocql.Session, error) {
	config := d.clusterConfig()
	config.DisableInitialHostLookup, config.NumConns = true, 1
	session, err := d.dial(ctx, config)
	if err != nil {
		return nil, err
	}
	var found topology.Region
	if err = session.Query(`SELECT data_center FROM system.local`).WithContext(ctx).Scan(&found); err != nil {
		err = d.connectError(err)
	} else if found != d.region {
		err = fmt.Errorf("the Cassandra hosts %s are in datacenter %q, not %q: a region must have its datacenter's name",
			strings.Join(d.hosts, ","), found, d.region)
	}
	if err != nil {
		closeSession(session)
		return nil, err
	}
	return session, nil
}

// dialKeyspace makes the session that queries run on. It uses this datacenter's nodes alone, because "local"
// in a consistency level means the coordinator's datacenter.
func (d *datacenter) dialKeyspace(ctx context.Context) (*gocql.Session, error) {
	// The driver reports a missing keyspace as "no connections", and panics on one with no replicas here.
	first, err := d.dialContactPoints(ctx)
	if err != nil {
		return nil, err
	}
	replicas, err := d.replication(ctx, first)
	closeSession(first)
	if err != nil {
		return nil, err
	}
	if replicas[d.region] == 0 {
		return nil, notReplicatedError(d.options.Keyspace, d.region)
	}

	config := d.clusterConfig()
	config.Keyspace = d.options.Keyspace
	config.HostFilter = gocql.DataCentreHostFilter(string(d.region))
	policy := newHostPolicy(d.options.Keyspace, d.region)
	config.PoolConfig.HostSelectionPolicy, config.QueryObserver = policy, policy
	return d.dial(ctx, config)
}

// replication returns how many replicas the keyspace has in each region. It may fail with errNoKeyspace.
func (d *datacenter) replication(ctx context.Context, session *gocql.Session) (map[topology.Region]int, error) {
	var settings map[string]string
	rows := session.Query(`SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?`, d.options.Keyspace).
		WithContext(ctx).Iter()
	found := rows.Scan(&settings)
	if err := rows.Close(); err != nil {
		return nil, d.connectError(err)
	}
	if !found {
		return nil, fmt.Errorf("keyspace %s %w", d.options.Keyspace, errNoKeyspace)
	}
	if !strings.HasSuffix(settings["class"], "NetworkTopologyStrategy") {
		return nil, fmt.Errorf("keyspace %s uses %s, and must use NetworkTopologyStrategy", d.options.Keyspace, settings["class"])
	}
	replicas := map[topology.Region]int{}
	for name, value := range settings {
		if count, err := strconv.Atoi(value); err == nil {
			replicas[topology.Region(name)] = count
		}
	}
	return replicas, nil
}
