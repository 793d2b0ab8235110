package cassandra

import (
	"context"
	"strconv"

	"ginnel/pkg/domain/topology"
)

// Drained reports whether an operator has told the global load balancer to avoid a region.
func (db *DB) Drained(ctx context.Context, region topology.Region) (bool, error) {
	query := cql(`SELECT value FROM cluster_state WHERE topic = 'drained' AND name = ?`, region)
	value, _, err := selectOne(ctx, db.local, "drained", query, oneColumn[string])
	return value == strconv.FormatBool(true), err
}

// SetDrained drains a region or puts it back. It needs no other region.
func (db *DB) SetDrained(ctx context.Context, region topology.Region, drained bool) error {
	return db.local.write(ctx, "drained",
		cql(`INSERT INTO cluster_state (topic, name, value) VALUES ('drained', ?, ?)`, region, strconv.FormatBool(drained)))
}
