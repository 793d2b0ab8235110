package analytics

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/stats"
	"ginnel/pkg/platform/clock"
	"ginnel/pkg/platform/useragent"
)

const (
	// quietPeriod is how long a stream must give nothing, at a stop, to be taken for empty.
	quietPeriod = 100 * time.Millisecond
	// A failed flush is tried again after a pause that doubles between these bounds.
	minRetryPause = 50 * time.Millisecond
	maxRetryPause = 5 * time.Second
)

// counter reads one stream for as long as it is claimed. It goes on reading while a flush runs.
type counter struct {
	*Service
	stream   click.Stream
	progress *progress
	filling  *window
	lastRead time.Time
	traits   []stats.Traits

	// flushing is nil when no flush runs. flushed gets that flush's result.
	flushing *window
	flushed  chan error
}

// count returns when the claim ends, or when running has ended and the stream is drained.
func (s *Service) count(claim, running context.Context, stream click.Stream) (drained bool, err error) {
	progress, err := s.resume(claim, stream)
	if err != nil {
		return false, err
	}
	c := &counter{Service: s, stream: stream, progress: progress, flushed: make(chan error, 1)}
	c.open()
	defer func() { c.forget(c.filling) }()

	// Writes outlive the claim. That is safe even when another process has the stream by then.
	writing, stopWriting := context.WithCancel(context.WithoutCancel(claim))
	defer stopWriting()
	drained, err = c.read(claim, running, writing)
	defer time.AfterFunc(s.options.StopTimeout, stopWriting).Stop()
	return drained, errors.Join(err, c.finish(writing))
}

func (c *counter) read(claim, running, writing context.Context) (drained bool, err error) {
	for claim.Err() == nil {
		if err := c.tend(claim, writing); err != nil {
			return false, err
		}
		stopping, patience := running.Err() != nil, c.options.FlushInterval/4
		if stopping {
			patience = quietPeriod
		}
		wait, cancel := context.WithTimeout(claim, patience)
		entry, err := c.stream.Next(wait)
		interrupted := wait.Err() != nil
		cancel()
		switch {
		case err == nil:
			if err := c.changeLap(claim, writing, entry.Offset); err != nil {
				return false, err
			}
			c.take(entry)
		case !interrupted:
			return false, err
		case stopping:
			return true, nil
		}
	}
	return false, nil
}

// tend commits a flush that has ended and starts one that is due. It waits only when there is no room to read.
func (c *counter) tend(claim, writing context.Context) error {
	full := c.limits.full(c.filling)
	// A quiet stream may be the end of an earlier run's spool, which must be committed before more is offered.
	quiet := time.Since(c.lastRead) >= c.options.FlushInterval
	if c.flushing != nil {
		c.flushing.urgent.Store(full || quiet)
		if !full && len(c.flushed) == 0 {
			return nil
		}
		if err := c.awaitFlush(claim, writing); err != nil || claim.Err() != nil {
			return err
		}
	}
	if full || quiet || time.Since(c.filling.opened) >= c.limits.delay(c.filling, c.options.FlushInterval) {
		c.startFlush(writing)
	}
	return nil
}

// awaitFlush commits the flush that is running, unless the claim ends first.
func (c *counter) awaitFlush(claim, writing context.Context) error {
	select {
	case err := <-c.flushed:
		return c.commit(writing, err)
	case <-claim.Done():
		return nil
	}
}

// changeLap starts a new window if an offset belongs to another lap than the one that is filling.
func (c *counter) changeLap(claim, writing context.Context, offset click.Offset) error {
	lap := c.progress.lapOf(offset)
	if offset <= c.progress.countedTo || lap == c.progress.lap {
		return nil
	}
	if lap > c.progress.lap {
		c.metrics.rewinds.Inc()
		c.options.Logger.WarnContext(claim, "the log of clicks has lost batches, and counting goes on with those that took their offsets",
			"stream", c.stream.ID(), "offset", offset)
	}
	if c.flushing != nil {
		c.flushing.urgent.Store(true)
		if err := cmp.Or(c.awaitFlush(claim, writing), claim.Err()); err != nil {
			return err
		}
	}
	c.startFlush(writing)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.filling.stream = c.stream.ID().Lap(lap)
	return nil
}

// finish stores and commits everything that was read.
func (c *counter) finish(writing context.Context) error {
	for c.startFlush(writing); c.flushing != nil; c.startFlush(writing) {
		c.flushing.urgent.Store(true)
		if err := c.commit(writing, <-c.flushed); err != nil {
			return err
		}
	}
	return nil
}

func (c *counter) take(entry click.Entry) {
	c.lastRead = time.Now()
	if c.filling.isEmpty() {
		c.filling.opened = c.lastRead
	}
	c.filling.through = entry.Offset
	if entry.Offset <= c.progress.countedTo {
		return
	}
	if !c.progress.advance(entry) {
		c.metrics.repeats.Inc()
		return
	}
	c.describe(entry.Batch.Clicks)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.filling.add(entry, c.traits)
	c.metrics.unflushed.Add(float64(len(c.traits)))
}

// describe fills c.traits. It is apart from adding to the window so that reports needn't wait for it.
func (c *counter) describe(clicks []click.Click) {
	var counts [classes]int
	c.traits = c.traits[:0]
	for i := range clicks {
		traits := traitsOf(&clicks[i])
		c.traits = append(c.traits, traits)
		counts[traits.Class]++
	}
	for class, count := range counts {
		c.metrics.clicks[class].Add(float64(count))
	}
}

func traitsOf(clicked *click.Click) stats.Traits {
	profile := useragent.Classify(clicked.Agent)
	if clicked.InGrace {
		return stats.Traits{Class: stats.InGrace, InPrint: !profile.Robot}
	}
	if profile.Robot {
		return stats.Traits{Class: stats.Robot}
	}
	return stats.Traits{Class: stats.Person, Names: [...]string{
		stats.Referrer: clicked.ReferrerHost, stats.Country: clicked.Country,
		stats.Device: string(profile.Device), stats.Browser: string(profile.Browser), stats.System: string(profile.System),
	}}
}

// startFlush does nothing if one is running, or if nothing was read.
func (c *counter) startFlush(ctx context.Context) {
	if c.flushing != nil || c.filling.isEmpty() {
		return
	}
	w, checkpoint := c.filling, c.progress.checkpoint()
	c.flushing = w
	c.open()
	go func() { c.flushed <- c.flushUntilDone(ctx, w, checkpoint) }()
}

// flushUntilDone fails only when the context ends, so no later window is ever stored over a gap.
func (s *Service) flushUntilDone(ctx context.Context, w *window, checkpoint stats.Checkpoint) error {
	defer s.forget(w)
	return clock.Retry{Pause: minRetryPause, MaxPause: maxRetryPause}.Do(ctx, func(try int) error {
		started := time.Now()
		err := s.flush(ctx, w, checkpoint)
		if err == nil {
			s.metrics.flushDuration.Observe(time.Since(started).Seconds())
			return nil
		}
		s.metrics.flushFailures.Inc()
		if try == 1 || ctx.Err() != nil {
			s.options.Logger.WarnContext(ctx, "click counts can't be stored yet, and wait in the log", "error", err)
		}
		return err
	})
}

// commit ends a flush, given its result.
func (c *counter) commit(ctx context.Context, flushErr error) error {
	through := c.flushing.through
	c.flushing = nil
	if flushErr != nil {
		return flushErr
	}
	return c.stream.Commit(ctx, through)
}

func (c *counter) open() {
	c.filling = newWindow(c.stream.ID().Lap(c.progress.lap))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.windows = append(c.windows, c.filling)
}

func (s *Service) forget(w *window) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.windows = slices.DeleteFunc(s.windows, func(other *window) bool { return other == w })
	s.metrics.unflushed.Sub(float64(w.clicks))
}
