package cassandra

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/platform/clock"
)

const (
	// slotPollInterval is how often each region's copy of the slot map is read.
	slotPollInterval = time.Second
	// slotFreshness is the oldest reading of the map that a conditional write may rest on.
	slotFreshness = 3 * time.Second
	// firstSlotStamp dates the map that Migrate records, so that it can never replace one that was moved.
	firstSlotStamp = 1
)

// ErrSlotsDiffer is in the chain of errors that come from a configured slot map that isn't the recorded one.
var ErrSlotsDiffer = errors.New("the configured slot map is not the recorded one")

// slotRecord is the recorded slot map. It is one plainly written cell, so that it can be changed while a region
// is lost, and the latest change wins everywhere when that region returns.
type slotRecord struct {
	slots topology.SlotMap
	// stamp is the cell's write time, in Unix microseconds.
	stamp int64
}

// supersedes orders records as the servers order cells.
func (r slotRecord) supersedes(other slotRecord) bool {
	if r.stamp != other.stamp {
		return r.stamp > other.stamp
	}
	return r.slots != other.slots && r.slots.String() > other.slots.String()
}

func (r slotRecord) insert() statement {
	return cql(`INSERT INTO cluster_state (topic, name, value) VALUES ('slots', 'map', ?) USING TIMESTAMP ?`, r.slots.String(), r.stamp)
}

func selectSlots(ctx context.Context, dc *datacenter) (record slotRecord, found bool, err error) {
	stored, found, err := dc.readState(ctx, "slots", "slots", "map")
	if !found {
		return record, false, err
	}
	record.stamp = stored.stamp
	record.slots, err = topology.ParseSlotMap(stored.text)
	return record, true, err
}

// slotState is what this process knows of the recorded map.
type slotState struct {
	// newest is the latest record seen in any region.
	newest atomic.Pointer[slotRecord]
	// readAt is when the latest successful read of this region's copy began.
	readAt atomic.Pointer[time.Time]
}

// readSlots returns one region's copy of the record, and adopts it if it is the newest.
func (db *DB) readSlots(ctx context.Context, dc *datacenter) (slotRecord, error) {
	start := time.Now()
	record, found, err := selectSlots(ctx, dc)
	if err != nil {
		return record, err
	}
	if !found {
		return record, fmt.Errorf("datacenter %s holds no slot map: run ginnel migrate, or rebuild the nodes of a new region", dc.region)
	}
	db.adoptSlots(record)
	if dc == db.local {
		db.slots.readAt.Store(&start)
	}
	return record, nil
}

func (db *DB) adoptSlots(record slotRecord) {
	for {
		known := db.slots.newest.Load()
		if known != nil && !record.supersedes(*known) {
			return
		}
		if db.slots.newest.CompareAndSwap(known, &record) {
			if record.slots != db.options.Slots {
				db.options.Logger.Warn("the slot map has moved: reads follow it, and writes to the slots that differ are refused",
					"recorded", record.slots.String(), "configured", db.options.Slots.String())
			}
			return
		}
	}
}

// followSlots watches other regions' copies too, because a region that was cut off has a stale one.
func (db *DB) followSlots(ctx context.Context, dc *datacenter) {
	for clock.Sleep(ctx, slotPollInterval) {
		_, _ = db.readSlots(ctx, dc) // The probe reports failures, and writers check readAt.
	}
}

// recordedSlots is the map as last read. It must not be changed.
func (db *DB) recordedSlots() *topology.SlotMap { return &db.slots.newest.Load().slots }

// readHome returns the datacenter that the recorded map gives a key to.
func (db *DB) readHome(key link.Key) (*datacenter, error) {
	region := db.recordedSlots().Home(key)
	home, known := db.datacenters[region]
	if !known {
		return nil, link.Wrap(link.ErrUnavailable, unavailableMessage, noHostsError(region))
	}
	return home, nil
}

// writeHome is readHome for a conditional write, which needs the configured map to agree.
func (db *DB) writeHome(ctx context.Context, key link.Key) (*datacenter, error) {
	if time.Since(*db.slots.readAt.Load()) > slotFreshness {
		if _, err := db.readSlots(ctx, db.local); err != nil {
			return nil, err
		}
	}
	home, err := db.readHome(key)
	if err != nil {
		return nil, err
	}
	if home.region != db.options.Slots.Home(key) {
		return nil, link.Wrap(link.ErrUnavailable, "the link is moving to another region", db.slotsDifferError())
	}
	if err := home.available(); err != nil {
		return nil, home.readError(err)
	}
	return home, nil
}

func noHostsError(region topology.Region) error {
	return fmt.Errorf("region %s is home to some slots, but no Cassandra hosts are set for it", region)
}

func (db *DB) slotsDifferError() error {
	return fmt.Errorf("%w: this process has %s, and the store has %s", ErrSlotsDiffer, &db.options.Slots, db.recordedSlots())
}

// RecordedSlots returns the newest slot map held by this region or any other that can be reached,
// and copies it to those that are behind.
func (db *DB) RecordedSlots(ctx context.Context) (topology.SlotMap, error) {
	if _, err := db.readSlots(ctx, db.local); err != nil {
		return topology.SlotMap{}, err
	}
	db.inEachRegion(func(dc *datacenter) {
		select {
		case <-dc.dialled:
			_, _ = db.readSlots(ctx, dc) // A region that is lost has no say.
		case <-ctx.Done():
		}
	})
	newest := *db.slots.newest.Load()
	db.inEachRegion(func(dc *datacenter) {
		if held, _, err := selectSlots(ctx, dc); err == nil && newest.supersedes(held) {
			_ = dc.write(ctx, "slots", newest.insert()) // Hints and repair carry it otherwise.
		}
	})
	return newest.slots, ctx.Err()
}

func (db *DB) inEachRegion(work func(*datacenter)) {
	var group sync.WaitGroup
	for _, dc := range db.datacenters {
		group.Go(func() { work(dc) })
	}
	group.Wait()
}

// CheckSlots must pass before a process writes links. It fails with ErrSlotsDiffer unless the configured map is
// the recorded one. Just after a move, it waits until writers on the old map have stopped.
func (db *DB) CheckSlots(ctx context.Context) error {
	recorded, err := db.RecordedSlots(ctx)
	if err != nil {
		return err
	}
	if recorded != db.options.Slots {
		return db.slotsDifferError()
	}
	for _, region := range recorded.Regions() {
		if db.datacenters[region] == nil {
			return noHostsError(region)
		}
	}
	return db.awaitHandover(ctx)
}

// MoveSlots records a new slot map, and needs no other region. It returns when every writer that can see the
// record has stopped writing to the slots that moved. docs/internals/cassandra.md has the steps before and after.
func (db *DB) MoveSlots(ctx context.Context, slots topology.SlotMap) error {
	replicas, err := db.local.replication(ctx, db.local.session.Load())
	if err != nil {
		return err
	}
	for _, region := range slots.Regions() {
		if replicas[region] == 0 {
			return notReplicatedError(db.options.Keyspace, region)
		}
	}
	recorded, err := db.RecordedSlots(ctx)
	if err != nil {
		return err
	}
	if recorded != slots {
		record := slotRecord{slots: slots, stamp: max(time.Now().UnixMicro(), db.slots.newest.Load().stamp+1)}
		if err := db.local.write(ctx, "slots", record.insert()); err != nil {
			return err
		}
	}
	return db.awaitMove(ctx, slots)
}

// awaitMove spreads the record just made, waits for the handover, and checks that no other move overtook it.
func (db *DB) awaitMove(ctx context.Context, slots topology.SlotMap) error {
	if _, err := db.RecordedSlots(ctx); err != nil {
		return err
	}
	if err := db.awaitHandover(ctx); err != nil {
		return err
	}
	if recorded := db.recordedSlots(); *recorded != slots {
		return fmt.Errorf("another move has since recorded %s", recorded)
	}
	return nil
}

// awaitHandover waits out the last write that can have begun on the map before the recorded one.
func (db *DB) awaitHandover(ctx context.Context) error {
	handover := slotFreshness + db.options.writeBudget()
	movedAt := time.UnixMicro(db.slots.newest.Load().stamp)
	if !clock.Sleep(ctx, min(time.Until(movedAt.Add(handover)), handover)) {
		return fmt.Errorf("waiting for writers on the old slot map to stop: %w", ctx.Err())
	}
	return nil
}
