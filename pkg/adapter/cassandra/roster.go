package cassandra

import (
	"context"
	"slices"
	"time"

	"ginnel/pkg/domain/link"
)

// workerLease is how long after it last enlisted a process stays on a roster.
const workerLease = 5 * time.Second

// enlist renews this process's place on a roster, and returns all who are on it, this one included.
func (db *DB) enlist(ctx context.Context, roster string) ([]link.ID, error) {
	renew := cql(`INSERT INTO wakeup_workers (region, worker) VALUES (?, ?) USING TTL ?`, roster, db.worker, int(workerLease.Seconds()))
	if err := db.local.write(ctx, "roster", renew); err != nil {
		return nil, harmless(err)
	}
	workers, err := selectAll(ctx, db.local, "roster", cql(`SELECT worker FROM wakeup_workers WHERE region = ?`, roster),
		func(id *link.ID) []any { return []any{bytesColumn(id[:])} })
	if err == nil && !slices.Contains(workers, db.worker) {
		workers = append(workers, db.worker)
	}
	return workers, err
}

// resign hands this process's work over without the wait for its leases to lapse.
func (db *DB) resign() {
	var departures []statement
	for roster, joined := range map[string]bool{
		string(db.local.region): db.schedule.served.Load() != nil, db.queues.roster(): db.queues.enlisted.Load(),
	} {
		if joined {
			departures = append(departures, cql(`DELETE FROM wakeup_workers WHERE region = ? AND worker = ?`, roster, db.worker))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), db.options.Timeout)
	defer cancel()
	_ = db.local.write(ctx, "roster", departures...)
}
