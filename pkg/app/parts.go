package app

import (
	"context"
	"errors"
	"slices"
)

// parts are what a process has started. They stop in reverse order, so each outlives all that depend on it.
type parts struct {
	stops []func() error
	// failed gets the first error of a part that ended by itself.
	failed chan error
}

func newParts() *parts { return &parts{failed: make(chan error, 1)} }

func (p *parts) onStop(stop func() error) { p.stops = append(p.stops, stop) }

// run starts a loop that ends with its context.
func (p *parts) run(loop func(context.Context)) {
	p.runChecked(func(ctx context.Context) error {
		loop(ctx)
		return nil
	})
}

// runChecked starts a loop that can fail. A failure before its stop ends the process.
func (p *parts) runChecked(loop func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		err := loop(ctx)
		if err != nil && ctx.Err() == nil {
			p.fail(err)
			err = nil
		}
		done <- err
	}()
	p.onStop(func() error {
		cancel()
		return <-done
	})
}

func (p *parts) fail(err error) {
	select {
	case p.failed <- err:
	default:
	}
}

func (p *parts) stop() error {
	var errs []error
	for _, stop := range slices.Backward(p.stops) {
		errs = append(errs, stop())
	}
	p.stops = nil
	return errors.Join(errs...)
}
