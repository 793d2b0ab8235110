package cli

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each message may appear logBurst times at once, and after that once in every logPeriod.
const (
	logBurst  = 10
	logPeriod = 30 * time.Second
)

// thinLog returns a handler that limits the warnings which carry an error value, each message apart from the others.
// The next line with that message says how many were left out. Work that was cancelled is no failure, and is dropped.
func thinLog(next slog.Handler) slog.Handler {
	return thinned{Handler: next, messages: &loggedMessages{known: map[string]*loggedMessage{}}}
}

type thinned struct {
	slog.Handler
	messages *loggedMessages
}

func (t thinned) Handle(ctx context.Context, record slog.Record) error {
	if failure := failureOf(record); failure != nil {
		if ctx.Err() != nil && errors.Is(failure, context.Canceled) {
			return nil
		}
		leftOut, admitted := t.messages.admit(record.Message, record.Time)
		if !admitted {
			return nil
		}
		if leftOut > 0 {
			record = record.Clone()
			record.AddAttrs(slog.Int("left_out", leftOut))
		}
	}
	return t.Handler.Handle(ctx, record)
}

func (t thinned) WithAttrs(attrs []slog.Attr) slog.Handler {
	return thinned{Handler: t.Handler.WithAttrs(attrs), messages: t.messages}
}

func (t thinned) WithGroup(name string) slog.Handler {
	return thinned{Handler: t.Handler.WithGroup(name), messages: t.messages}
}

func failureOf(record slog.Record) (failure error) {
	if record.Level == slog.LevelWarn {
		record.Attrs(func(attr slog.Attr) bool {
			failure, _ = attr.Value.Any().(error)
			return failure == nil
		})
	}
	return failure
}

// loggedMessages are constants of the program, which bounds their number.
type loggedMessages struct {
	mu    sync.Mutex
	known map[string]*loggedMessage
}

type loggedMessage struct {
	limiter *rate.Limiter
	leftOut int
}

func (m *loggedMessages) admit(text string, at time.Time) (leftOut int, admitted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := m.known[text]
	if seen == nil {
		seen = &loggedMessage{limiter: rate.NewLimiter(rate.Every(logPeriod), logBurst)}
		m.known[text] = seen
	}
	if !seen.limiter.AllowN(at, 1) {
		seen.leftOut++
		return 0, false
	}
	leftOut, seen.leftOut = seen.leftOut, 0
	return leftOut, true
}
