package recorder

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/platform/clock"
)

const (
	// A failed send is tried again after a pause that doubles between these bounds.
	minForwardPause = 50 * time.Millisecond
	maxForwardPause = 2 * time.Second
	// forwardTimeout bounds one send.
	forwardTimeout = 10 * time.Second
	// defaultDrainTimeout leaves most of an orchestrator's usual 30 seconds to the rest of a stop.
	defaultDrainTimeout = 5 * time.Second
	// quietPeriod is how long a stream must give nothing, at a stop, to be taken for empty.
	quietPeriod = 100 * time.Millisecond
)

// ForwardOptions adjust Forward.
type ForwardOptions struct {
	// DrainTimeout bounds the work after the context has ended. The default is 5 seconds.
	DrainTimeout time.Duration
	Logger       *slog.Logger
}

// Forward moves batches, in order, from a log that offers one stream at a time to a sink. When the context
// ends it goes on until the log is empty or DrainTimeout has passed; what is left stays in the log.
// End it after the Buffer that feeds the log has stopped.
func Forward(ctx context.Context, from click.Log, to click.Sink, options ForwardOptions) error {
	work, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	defer context.AfterFunc(ctx, func() {
		clock.Sleep(work, cmp.Or(options.DrainTimeout, defaultDrainTimeout))
		finish()
	})()
	f := forwarder{to: to, logger: cmp.Or(options.Logger, slog.Default()), running: ctx, finish: finish}
	return from.Consume(work, f.drain)
}

type forwarder struct {
	to      click.Sink
	logger  *slog.Logger
	running context.Context
	finish  func()
}

func (f forwarder) drain(claim context.Context, stream click.Stream) error {
	for {
		stopping := f.running.Err() != nil
		wait, cancel := f.waitFor(claim, stopping)
		entry, err := stream.Next(wait)
		gaveUp := wait.Err() != nil && claim.Err() == nil
		cancel()
		switch {
		case err == nil:
			if err := f.send(claim, entry.Batch); err != nil {
				return err
			}
			if err := stream.Commit(context.WithoutCancel(claim), entry.Offset); err != nil {
				return err
			}
		case !gaveUp:
			return err
		case stopping:
			f.finish()
			return nil
		}
	}
}

// waitFor bounds the wait for a batch: by the stop, and after that by the quiet period.
func (f forwarder) waitFor(claim context.Context, stopping bool) (context.Context, func()) {
	if stopping {
		return context.WithTimeout(claim, quietPeriod)
	}
	wait, cancel := context.WithCancel(claim)
	release := context.AfterFunc(f.running, cancel)
	return wait, func() { release(); cancel() }
}

// send fails only when the context ends.
func (f forwarder) send(ctx context.Context, batch click.Batch) error {
	return clock.Retry{Pause: minForwardPause, MaxPause: maxForwardPause}.Do(ctx, func(try int) error {
		attempt, cancel := context.WithTimeout(ctx, forwardTimeout)
		defer cancel()
		err := f.to.Send(attempt, batch)
		if err != nil && try == 1 {
			f.logger.WarnContext(ctx, "clicks are waiting in the spool", "error", err)
		}
		return err
	})
}
