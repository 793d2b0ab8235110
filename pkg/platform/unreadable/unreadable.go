// Package unreadable tells the operator of data that this release can't read. Whoever meets such data leaves it as it
// is, because the release that wrote it can.
package unreadable

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
)

// ErrMalformed is in the chain of the error for data that breaks the rules of a known format. No release can read it.
var ErrMalformed = errors.New("malformed")

// Kind is a sort of data, and a metric label.
type Kind string

// The kinds.
const (
	Event  Kind = "event"
	Clicks Kind = "clicks"
	Spool  Kind = "spool"
	Stats  Kind = "stats"
	Job    Kind = "job"
)

// Alarm reports on one kind. It is also the counter of that kind.
type Alarm struct {
	logger *slog.Logger
	prometheus.Counter
}

// NewAlarm returns an alarm. Any number can share a registry. The logger and the registry may be nil.
func NewAlarm(kind Kind, logger *slog.Logger, registry prometheus.Registerer) Alarm {
	counters := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "ginnel_unreadable_total", Help: "Times that data could not be read by this release, and was left as it is.",
	}, []string{"kind"})
	if registry != nil {
		if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](registry.Register(counters)); ok {
			counters = taken.ExistingCollector.(*prometheus.CounterVec)
		}
	}
	return Alarm{logger: cmp.Or(logger, slog.Default()).With("kind", kind), Counter: counters.WithLabelValues(string(kind))}
}

// Raise counts and logs one meeting with such data. where are attributes that help to find it.
func (a Alarm) Raise(ctx context.Context, cause error, where ...any) {
	a.Inc()
	a.logger.With(where...).WarnContext(ctx, "this release can't read some data, and leaves it as it is", "error", cause)
}
