// Package dependency keeps the latency and the health of the servers that a process talks to.
package dependency

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// failuresToBeDown keeps one slow call from being reported as an outage.
const failuresToBeDown = 3

// Monitor hands out a Probe for each dependency.
type Monitor struct {
	logger   *slog.Logger
	duration *prometheus.HistogramVec
	up       *prometheus.GaugeVec

	mu     sync.Mutex
	probes []*Probe
}

// NewMonitor registers the metrics that all probes share.
func NewMonitor(logger *slog.Logger, registry prometheus.Registerer) *Monitor {
	metrics := promauto.With(registry)
	return &Monitor{
		logger: logger,
		duration: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "ginnel_dependency_duration_seconds",
			Help:    "Time taken by calls to a dependency.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 4},
		}, []string{"dependency", "operation", "outcome"}),
		up: metrics.NewGaugeVec(prometheus.GaugeOpts{
			Name: "ginnel_dependency_up",
			Help: "0 while the latest calls to a dependency have all failed, else 1.",
		}, []string{"dependency"}),
	}
}

// Probe returns the probe of a dependency, such as "redis", or "cassandra-west" for another region's.
// A nil monitor gives a nil probe, which ignores what it is told.
func (m *Monitor) Probe(name string) *Probe {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, probe := range m.probes {
		if probe.name == name {
			return probe
		}
	}
	probe := &Probe{monitor: m, name: name}
	m.probes = append(m.probes, probe)
	m.up.WithLabelValues(name).Set(1)
	return probe
}

// Status is how a dependency has lately answered this process.
type Status struct {
	Name string
	Up   bool
	// Latency is that of the last call that succeeded, or 0 before the first.
	Latency time.Duration
}

// Statuses lists the dependencies in the order that they were first probed.
func (m *Monitor) Statuses() []Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	statuses := make([]Status, len(m.probes))
	for i, probe := range m.probes {
		statuses[i] = Status{
			Name:    probe.name,
			Up:      probe.failures.Load() < failuresToBeDown,
			Latency: time.Duration(probe.latency.Load()),
		}
	}
	return statuses
}

// Probe observes the calls to one dependency. It logs an outage once, and the recovery, so callers needn't.
type Probe struct {
	monitor  *Monitor
	name     string
	failures atomic.Int64
	latency  atomic.Int64
}

// Observe records a call that began at start. failure is nil if the dependency did its job, even by saying no.
func (p *Probe) Observe(operation string, start time.Time, failure error) {
	if p == nil {
		return
	}
	elapsed := time.Since(start)
	if failure != nil {
		p.monitor.duration.WithLabelValues(p.name, operation, "error").Observe(elapsed.Seconds())
		if p.failures.Add(1) == failuresToBeDown {
			p.monitor.up.WithLabelValues(p.name).Set(0)
			p.monitor.logger.Warn("a dependency is failing", "dependency", p.name, "operation", operation, "error", failure)
		}
		return
	}
	p.monitor.duration.WithLabelValues(p.name, operation, "ok").Observe(elapsed.Seconds())
	p.latency.Store(int64(elapsed))
	if p.failures.Swap(0) >= failuresToBeDown {
		p.monitor.up.WithLabelValues(p.name).Set(1)
		p.monitor.logger.Info("a dependency has recovered", "dependency", p.name)
	}
}

// IsTLSRefusal reports whether a handshake failed over the settings of either side, which waiting won't cure.
func IsTLSRefusal(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	alert, ok := errors.AsType[*net.OpError](err)
	return untrusted || notTLS || (ok && alert.Op == "remote error")
}
