package cassandra

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/clock"
)

// A release that knows no families stores aliases without listing them. FollowAliases lists those that it makes
// from their events, and one scan of short_urls lists those that it made earlier.

const (
	// aliasScanPause, after each page, keeps a process's scan under 5,000 rows a second.
	aliasScanPause = 100 * time.Millisecond
	// aliasScanInMigration is how long a migration scans, which finishes a small install before its services start.
	aliasScanInMigration = 30 * time.Second
	// aliasWatchInterval is how often a region records that its events are being followed.
	aliasWatchInterval = time.Minute
	// maxUnwatched is well under Kafka's retention. After a longer gap, as in a rollback, the scan starts again.
	maxUnwatched = 6 * time.Hour
	// scanDone takes the place of the last token that was read.
	scanDone = "done"
)

// FollowAliases keeps every alias listed in its family until the context ends. Any number of processes may run it.
func (db *DB) FollowAliases(ctx context.Context, events link.Subscriber) {
	var scan sync.WaitGroup
	defer scan.Wait()
	scan.Go(func() { db.watchAliasScan(ctx) })
	events.Subscribe(ctx, db.aliasGroup(), func(ctx context.Context, batch []link.Event) error {
		links := make([]link.Link, len(batch))
		for i, event := range batch {
			links[i] = event.Link
		}
		return db.local.listAliases(ctx, links)
	})
}

// aliasGroup is a new one, since that release's processes share the others and would take some of the events.
func (db *DB) aliasGroup() string { return "aliases-" + string(db.local.region) }

func (db *DB) watchAliasScan(ctx context.Context) {
	for pause := time.Duration(0); clock.Sleep(ctx, pause); {
		done, err := db.local.scanAliases(ctx, time.Now())
		if done {
			err = db.local.recordAliasScan(ctx, scanDone)
		}
		if pause = aliasScanPause; done || err != nil {
			pause = aliasWatchInterval
		}
		if err != nil && ctx.Err() == nil {
			db.options.Logger.WarnContext(ctx, "the scan for aliases is held up", "error", err)
		}
	}
}

// startAliasScan leaves what it has no time for to FollowAliases.
func (d *datacenter) startAliasScan(ctx context.Context) error {
	for deadline := time.Now().Add(aliasScanInMigration); time.Now().Before(deadline); {
		if done, err := d.scanAliases(ctx, time.Now()); done || err != nil {
			return err
		}
	}
	d.options.Logger.InfoContext(ctx, "the expiration service will finish the scan for aliases")
	return nil
}

// scanAliases lists the aliases of the region's next page, unless the scan was done already.
func (d *datacenter) scanAliases(ctx context.Context, now time.Time) (done bool, err error) {
	last, found, err := d.readState(ctx, "alias_scan", "alias_scan", string(d.region))
	after := int64(math.MinInt64)
	switch {
	case err != nil:
		return false, err
	case !found || now.Sub(time.UnixMicro(last.stamp)) > maxUnwatched:
	case last.text == scanDone:
		return true, nil
	default:
		if after, err = strconv.ParseInt(last.text, 10, 64); err != nil {
			return false, fmt.Errorf("the scan's position in cluster_state: %w", err)
		}
	}

	type row struct {
		token int64
		link.Link
	}
	query := cql(`SELECT token(domain, short_key), domain, short_key, kind FROM short_urls WHERE token(domain, short_key) > ? LIMIT ?`,
		after, defaultPageSize)
	rows, err := selectAll(ctx, d, "alias_scan", query, func(r *row) []any { return []any{&r.token, &r.Domain, &r.Key, &r.Kind} })
	if err != nil {
		return false, err
	}
	links := make([]link.Link, len(rows))
	for i, r := range rows {
		links[i] = r.Link
	}
	if err := d.listAliases(ctx, links); err != nil {
		return false, err
	}
	if len(rows) < defaultPageSize {
		d.options.Logger.InfoContext(ctx, "every stored alias can be found in any case")
		return false, d.recordAliasScan(ctx, scanDone)
	}
	// The last token is read again, since two keys can share one.
	return false, d.recordAliasScan(ctx, strconv.FormatInt(rows[len(rows)-1].token-1, 10))
}

func (d *datacenter) recordAliasScan(ctx context.Context, position string) error {
	return d.write(ctx, "alias_scan", cql(`INSERT INTO cluster_state (topic, name, value) VALUES ('alias_scan', ?, ?)`, d.region, position))
}
