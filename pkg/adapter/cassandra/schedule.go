package cassandra

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
)

// rosterInterval is how often a worker renews its lease and looks for others.
const rosterInterval = time.Second

// schedule shares the lanes among a region's workers by their rank in a roster. Two that disagree about the
// roster repeat some work, or leave a lane for a few seconds; neither loses a wake-up.
type schedule struct {
	db *DB
	// served are the regions whose wake-ups Due has been returning, or nil before the first.
	served atomic.Pointer[[]topology.Region]

	mu       sync.Mutex
	rosterAt time.Time
	lanes    []int
	readers  []*wakeupReader
}

// Schedule returns the wake-ups that this region has filed or adopted.
func (db *DB) Schedule() link.Schedule { return db.schedule }

func (s *schedule) Due(ctx context.Context, limit int) ([]link.Wakeup, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.rosterAt) >= rosterInterval {
		if err := s.share(ctx); err != nil {
			return nil, err
		}
		s.rosterAt = time.Now()
	}
	var due []link.Wakeup
	for _, reader := range s.readers {
		if len(due) >= limit {
			break
		}
		found, err := reader.due(ctx, limit-len(due))
		if err != nil {
			return nil, err
		}
		due = append(due, found...)
	}
	if len(s.readers) > 1 { // Take turns, so that one region's backlog doesn't starve another's wake-ups.
		s.readers = append(s.readers[1:], s.readers[0])
	}
	slices.SortStableFunc(due, func(a, b link.Wakeup) int { return a.At.Compare(b.At) })
	return due, nil
}

// share works out which lanes of which regions are this worker's, and starts afresh if that has changed.
func (s *schedule) share(ctx context.Context) error {
	lanes, err := s.claimLanes(ctx)
	if err != nil {
		return err
	}
	regions, err := s.db.servedRegions(ctx)
	if err != nil {
		return err
	}
	if served := s.served.Load(); served != nil && slices.Equal(*served, regions) && slices.Equal(s.lanes, lanes) {
		return nil
	}
	var readers []*wakeupReader
	for _, region := range regions {
		if len(lanes) == 0 {
			break
		}
		reader, err := newWakeupReader(ctx, s.db, region, lanes)
		if err != nil {
			return err
		}
		readers = append(readers, reader)
	}
	s.lanes, s.readers = lanes, readers
	s.served.Store(&regions)
	return nil
}

func (s *schedule) claimLanes(ctx context.Context) ([]int, error) {
	workers, err := s.db.enlist(ctx, string(s.db.local.region))
	if err != nil {
		return nil, err
	}
	var lanes []int
	for lane := slices.Index(workers, s.db.worker); lane < wakeupLanes; lane += len(workers) {
		lanes = append(lanes, lane)
	}
	return lanes, nil
}

func (s *schedule) Finish(ctx context.Context, outcomes []link.Outcome) error {
	// A wake-up doesn't say where it was filed. A flag where it wasn't is a row that nothing returns.
	regions := []topology.Region{s.db.local.region}
	if served := s.served.Load(); served != nil {
		regions = *served
	}
	var nexts []link.Wakeup
	var flags []statement
	for _, outcome := range outcomes {
		if !outcome.Next.IsZero() {
			nexts = append(nexts, outcome.Next)
		}
		for _, region := range regions {
			flags = append(flags, finishWakeup(region, outcome.Done))
		}
	}
	if _, err := s.db.fileWakeups(ctx, nexts...); err != nil {
		return err
	}
	return harmless(s.db.local.write(ctx, "finish", flags...))
}
