package cassandra

import (
	"context"
	"maps"
	"slices"
	"sync"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
)

// sweepBatch is how many links a sweep checks between reports of progress.
const sweepBatch = 200

// SweepReport counts what a sweep has done.
type SweepReport struct {
	// Links were examined, tombstones included.
	Links int64
	// IndexRows, Wakeups and Counts were missing or wrong, and have been repaired.
	IndexRows, Wakeups, Counts int64
	// CountsSkipped changed during the sweep, so that its own tally proves nothing.
	CountsSkipped int64
}

type sweep struct {
	linkStore
	lifecycle link.Lifecycle
	// regions are those whose wake-ups some worker reads.
	regions  []topology.Region
	progress func(SweepReport)

	report SweepReport
	active countChanges

	mu sync.Mutex
	// listed has the directory's answer for each place in the batch. Most places are shared by many links.
	listed map[place]func() (bool, error)
}

// Sweep walks every token range of short_urls, and repairs missing index rows, wake-ups and counts of active links.
// It is safe beside live traffic, but run one at a time: two would both correct a count. It calls progress,
// unless that is nil, as it goes. After an error the report says how far it got.
func (db *DB) Sweep(ctx context.Context, lifecycle link.Lifecycle, progress func(SweepReport)) (SweepReport, error) {
	s := &sweep{linkStore: linkStore{db}, lifecycle: lifecycle, progress: progress, active: countChanges{}}
	err := s.run(ctx)
	return s.report, err
}

func (s *sweep) run(ctx context.Context) error {
	before, err := s.storedCounts(ctx)
	if err != nil {
		return err
	}
	if s.regions, err = s.filingRegions(ctx); err != nil {
		return err
	}
	var batch []link.Link
	err = s.Scan(ctx, func(l link.Link) (err error) {
		if batch = append(batch, l); len(batch) == sweepBatch {
			batch, err = batch[:0], s.repair(ctx, batch)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := s.repair(ctx, batch); err != nil {
		return err
	}
	return s.repairCounts(ctx, before)
}

func (s *sweep) repair(ctx context.Context, links []link.Link) error {
	s.listed = map[place]func() (bool, error){}
	entries, wakeups := make([][]filing, len(links)), make([]link.Wakeup, len(links))
	err := inParallel(len(links), func(i int) (err error) {
		if entries[i], err = s.missingEntries(ctx, links[i]); err == nil {
			wakeups[i], err = s.missingWakeup(ctx, links[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	filings, wakeups := slices.Concat(entries...), slices.DeleteFunc(wakeups, link.Wakeup.IsZero)
	s.directory.known.Purge() // What it remembers writing may be what was lost.
	if err := s.directory.file(ctx, "sweep", filings...); err != nil {
		return err
	}
	if _, err := s.fileWakeups(ctx, wakeups...); err != nil {
		return err
	}

	for _, l := range links {
		s.active.add(l, 1)
	}
	s.report.Links += int64(len(links))
	s.report.IndexRows += int64(len(filings))
	s.report.Wakeups += int64(len(wakeups))
	if s.progress != nil {
		s.progress(s.report)
	}
	return nil
}

func (s *sweep) missingEntries(ctx context.Context, l link.Link) ([]filing, error) {
	var missing []listEntry
	for _, entry := range listEntries(l) {
		found, err := s.canBeFound(ctx, entry.place(), cql(`SELECT lane FROM link_lists`+whereEntry, entry.primaryKey()...))
		if err != nil {
			return nil, err
		}
		if !found {
			missing = append(missing, entry)
		}
	}
	return fileEntries(missing, l.Version), nil
}

// missingWakeup returns the link's next warning or step, unless that is filed. One that is overdue is always
// returned, since the workers may have passed its place; doing a step twice is harmless.
func (s *sweep) missingWakeup(ctx context.Context, l link.Link) (link.Wakeup, error) {
	now := s.now()
	next := s.lifecycle.After(link.TaskAnnounce, l)
	if !next.IsZero() && next.Task != link.TaskStep && !next.At.After(now) {
		next = s.lifecycle.After(next.Task, l)
	}
	if !next.At.After(now) {
		return next, nil
	}
	for _, region := range s.regions {
		query := cql(`SELECT lane FROM wakeups`+whereWakeup, wakeupKey(region, next)...)
		if found, err := s.canBeFound(ctx, wakeupFiling(region, next).place, query); err != nil || found {
			return link.Wakeup{}, err
		}
	}
	return next, nil
}

// canBeFound reports whether a row exists and the directory leads to it.
func (s *sweep) canBeFound(ctx context.Context, at place, selectLane statement) (bool, error) {
	if _, found, err := selectOne(ctx, s.local, "sweep", selectLane, oneColumn[int]); !found {
		return false, err
	}
	s.mu.Lock()
	listed, asked := s.listed[at]
	if !asked {
		listed = sync.OnceValues(func() (bool, error) { return s.directory.lists(ctx, at) })
		s.listed[at] = listed
	}
	s.mu.Unlock()
	return listed()
}

func (s *sweep) repairCounts(ctx context.Context, before map[link.AccountID]int64) error {
	after, err := s.storedCounts(ctx)
	if err != nil {
		return err
	}
	owners := maps.Clone(after)
	maps.Copy(owners, s.active)
	for owner := range owners {
		switch change := s.active[owner] - after[owner]; {
		case change == 0:
		case before[owner] != after[owner]:
			s.report.CountsSkipped++
		default:
			if err := s.addToCount(ctx, owner, change); err != nil {
				return err
			}
			s.report.Counts++
		}
	}
	return nil
}
