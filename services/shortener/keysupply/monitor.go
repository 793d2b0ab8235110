package keysupply

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"ginnel/pkg/domain/keypool"
)

const (
	// A source is stopped when stopAt of its last windowSize keys collided. The natural rate is 0.17% at
	// six billion links, and a Redis failover repeats only a small share of the hot set.
	windowSize = 400
	stopAt     = 100
	// restAfter collisions in a row pass one draw to the fallback, so that creates succeed until the stop.
	restAfter = 3
	// stopsInterval is how soon a process learns of another's stop, or of an operator's resume.
	stopsInterval = 2 * time.Second
)

type monitorMetrics struct {
	collisions *prometheus.CounterVec
	stopped    *prometheus.GaugeVec
}

func newMonitorMetrics(registry prometheus.Registerer) monitorMetrics {
	factory := promauto.With(registry)
	return monitorMetrics{
		collisions: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "ginnel_key_collisions_total", Help: "Generated keys that turned out to be in use.",
		}, []string{"source"}),
		stopped: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "ginnel_key_source_stopped", Help: "1 while a source of keys is stopped for too many collisions.",
		}, []string{"source"}),
	}
}

// sourceMonitor watches the collisions of one source of keys.
type sourceMonitor struct {
	source         keypool.Source
	logger         *slog.Logger
	collisionCount prometheus.Counter
	stoppedGauge   prometheus.Gauge

	mu         sync.Mutex
	window     [windowSize]bool
	next       int
	collisions int
	inARow     int
	stopped    bool
	// unshared marks a stop that the store hasn't recorded yet.
	unshared bool
}

func newSourceMonitor(source keypool.Source, logger *slog.Logger, metrics monitorMetrics) *sourceMonitor {
	return &sourceMonitor{
		source: source, logger: logger,
		collisionCount: metrics.collisions.WithLabelValues(string(source)),
		stoppedGauge:   metrics.stopped.WithLabelValues(string(source)),
	}
}

func (m *sourceMonitor) observe(collided bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.window[m.next] {
		m.collisions--
	}
	m.window[m.next], m.next = collided, (m.next+1)%windowSize
	if !collided {
		m.inARow = 0
		return
	}
	m.collisionCount.Inc()
	m.collisions++
	m.inARow++
	if m.collisions >= stopAt && !m.stopped {
		m.stopped, m.unshared = true, true
		m.stoppedGauge.Set(1)
		m.logger.Error("a source of keys is stopped: too many of its keys were in use",
			"source", m.source, "collisions", m.collisions, "of_last", windowSize)
	}
}

func (m *sourceMonitor) isStopped() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stopped
}

// needsRest reports, once, that the latest keys all collided.
func (m *sourceMonitor) needsRest() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inARow < restAfter {
		return false
	}
	m.inARow = 0
	return true
}

// follow takes the region's record as the truth, unless it lacks a stop of ours, which it then reports.
func (m *sourceMonitor) follow(stoppedInRegion bool) (mustShare bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case stoppedInRegion:
		m.stopped, m.unshared = true, false
		m.stoppedGauge.Set(1)
	case m.stopped && !m.unshared:
		m.stopped, m.window, m.collisions, m.inARow = false, [windowSize]bool{}, 0, 0
		m.stoppedGauge.Set(0)
		m.logger.Info("a source of keys is resumed", "source", m.source)
	}
	return m.unshared
}

func (s *Supply) shareStops(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stopped, err := s.options.Stops.Stopped(ctx)
	for _, monitor := range []*sourceMonitor{s.pool, s.fallback} {
		if err == nil && monitor.follow(slices.Contains(stopped, monitor.source)) {
			if err = s.options.Stops.SetStopped(ctx, monitor.source, true); err == nil {
				monitor.follow(true)
			}
		}
	}
	if err != nil {
		s.options.Logger.WarnContext(ctx, "collision stops could not be shared", "error", err)
	}
	// What is left of a stopped pool's lease would only collide after a resume.
	for s.pool.isStopped() && len(s.leased) > 0 {
		s.takeLeased(ctx)
	}
}
