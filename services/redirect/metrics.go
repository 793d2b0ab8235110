package redirect

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// outcome is how a request was answered.
type outcome int

const (
	outcomeRedirected outcome = iota
	outcomeNotFound
	outcomeGone
	outcomeUnavailable
	outcomeLimited
	// outcomeHeld is a page in place of the redirect: a preview, or a request for a password or a confirmation.
	outcomeHeld
	outcomeOther
	outcomeCount
)

// tier is where a look-up found its answer.
type tier int

const (
	tierProcess tier = iota
	tierShared
	tierStore
	tierStale
	tierCount
)

// metrics resolves every label beforehand, so that a request only adds to counters.
type metrics struct {
	requests [outcomeCount]prometheus.Counter
	duration prometheus.Histogram
	hits     [tierCount]atomic.Uint64
	warmed   prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	m := &metrics{
		duration: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "ginnel_redirect_duration_seconds",
			Help:    "Time taken to decide the answer to a visit.",
			Buckets: []float64{.0001, .0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5},
		}),
		warmed: factory.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_redirect_warmed_keys_total",
			Help: "Links copied to the shared cache after it came back.",
		}),
	}
	requests := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "ginnel_redirect_requests_total",
		Help: "Requests to the redirect service, by how they were answered.",
	}, []string{"outcome"})
	for i, label := range [outcomeCount]string{
		outcomeRedirected: "redirected", outcomeNotFound: "not_found", outcomeGone: "gone",
		outcomeUnavailable: "unavailable", outcomeLimited: "rate_limited", outcomeHeld: "held", outcomeOther: "other",
	} {
		m.requests[i] = requests.WithLabelValues(label)
	}
	for i, label := range [tierCount]string{
		tierProcess: "process", tierShared: "shared", tierStore: "store", tierStale: "stale",
	} {
		factory.NewCounterFunc(prometheus.CounterOpts{
			Name:        "ginnel_redirect_lookups_total",
			Help:        "Look-ups of a key, by the tier that answered. Stale is an old entry served because a read failed.",
			ConstLabels: prometheus.Labels{"tier": label},
		}, func() float64 { return float64(m.hits[i].Load()) })
	}
	return m
}

func (m *metrics) observe(result outcome, elapsed time.Duration) {
	m.requests[result].Inc()
	m.duration.Observe(elapsed.Seconds())
}

// Hits counts look-ups by the tier that answered, with a link or with "no such link".
type Hits struct {
	Process, Shared, Store uint64
	// Stale counts old entries that were served because a read failed or was slow.
	Stale uint64
}

// Hits returns the counts since the process started.
func (s *Service) Hits() Hits {
	hits := &s.metrics.hits
	return Hits{
		Process: hits[tierProcess].Load(), Shared: hits[tierShared].Load(),
		Store: hits[tierStore].Load(), Stale: hits[tierStale].Load(),
	}
}
