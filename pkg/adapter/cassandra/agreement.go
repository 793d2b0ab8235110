package cassandra

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gocql/gocql"

	"ginnel/pkg/platform/clock"
)

const (
	// agreementPatience outlasts the two minutes that a node may take to fetch a change that it missed.
	agreementPatience = 3 * time.Minute
	// agreementPollInterval is the pause between two looks at the nodes.
	agreementPollInterval = time.Second
	// agreementLogGap is the least time between two warnings of one wait.
	agreementLogGap = 10 * time.Second
)

var errNoAgreement = errors.New("couldn't confirm that the Cassandra nodes have the same schema")

// nodeAddress is the host and port of a node's CQL service.
type nodeAddress string

// schemaVersions groups the nodes that answered by the schema that each has.
type schemaVersions map[gocql.UUID][]nodeAddress

func (v schemaVersions) String() string {
	var groups []string
	for version, nodes := range v {
		groups = append(groups, fmt.Sprintf("%v have %s", nodes, version))
	}
	slices.Sort(groups)
	return strings.Join(groups, ", ")
}

// awaitLiveNodes returns once every node that answers has the same schema. A node that gets a change to a table
// that it has missed can no longer load the keyspace, whereas one that is down fetches the whole schema as it starts.
// The driver's own wait can't tell the two apart, and hides its failure.
func (d *datacenter) awaitLiveNodes(ctx context.Context, session *gocql.Session) error {
	var warnedAt time.Time
	return untilAgreed(ctx, "run this again once nodetool describecluster shows one version", func() error {
		versions, err := d.schemaVersions(ctx, session)
		if err != nil || len(versions) <= 1 {
			return err
		}
		if time.Since(warnedAt) > agreementLogGap {
			warnedAt = time.Now()
			d.options.Logger.WarnContext(ctx, "waiting for the Cassandra nodes to agree on the schema", "versions", versions.String())
		}
		return errors.New(versions.String())
	})
}

// awaitEveryNode counts nodes that are down too. One that missed a change of replication sends no writes to the new region.
func awaitEveryNode(ctx context.Context, session *gocql.Session) error {
	return untilAgreed(ctx, "start any that are down, and run this again", func() error { return session.AwaitSchemaAgreement(ctx) })
}

func untilAgreed(ctx context.Context, advice string, look func() error) error {
	retry := clock.Retry{Pause: agreementPollInterval, Patience: agreementPatience}
	if err := retry.Do(ctx, func(int) error { return look() }); err != nil {
		return fmt.Errorf("%w; %s: %w", errNoAgreement, advice, err)
	}
	return nil
}

// schemaVersions asks each node itself, because one that has dropped out of gossip reports old versions for the others.
func (d *datacenter) schemaVersions(ctx context.Context, session *gocql.Session) (schemaVersions, error) {
	nodes, err := clusterNodes(ctx, session)
	if err != nil || len(nodes) == 1 {
		return nil, err
	}
	answers := make([]gocql.UUID, len(nodes))
	failures := make([]error, len(nodes))
	err = inParallel(len(nodes), func(i int) error {
		answers[i], failures[i] = d.schemaVersionOf(ctx, nodes[i])
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	versions := schemaVersions{}
	for i, node := range nodes {
		if failures[i] == nil {
			versions[answers[i]] = append(versions[answers[i]], node)
		} else {
			d.options.Logger.WarnContext(ctx, "not waiting for a Cassandra node that doesn't answer", "node", node, "error", failures[i])
		}
	}
	return versions, nil
}

// clusterNodes lists the nodes of every datacenter, up or not.
func clusterNodes(ctx context.Context, session *gocql.Session) ([]nodeAddress, error) {
	rows := session.Query(`SELECT rpc_address FROM system.peers`).WithContext(ctx).Iter()
	var hosts []net.IP
	for host := net.IP(nil); rows.Scan(&host); host = nil {
		if len(host) > 0 && !host.IsUnspecified() {
			hosts = append(hosts, host)
		}
	}
	if err := rows.Close(); err != nil {
		return nil, fmt.Errorf("listing the nodes: %w", err)
	}
	asked := rows.Host()
	var nodes []nodeAddress
	for _, host := range append(hosts, asked.ConnectAddress()) {
		nodes = append(nodes, nodeAddress(net.JoinHostPort(host.String(), strconv.Itoa(asked.Port()))))
	}
	slices.Sort(nodes)
	return nodes, nil
}

func (d *datacenter) schemaVersionOf(ctx context.Context, node nodeAddress) (version gocql.UUID, err error) {
	ctx, cancel := context.WithTimeout(ctx, d.options.Timeout)
	defer cancel()
	alone := &datacenter{options: d.options, hosts: []string{string(node)}}
	config := alone.clusterConfig()
	config.DisableInitialHostLookup, config.NumConns = true, 1
	config.HostFilter = gocql.WhiteListHostFilter(alone.hosts...)
	session, err := alone.dial(ctx, config)
	if err != nil {
		return version, err
	}
	defer closeSession(session)
	err = session.Query(`SELECT schema_version FROM system.local`).WithContext(ctx).Scan(&version)
	return version, err
}
