package analytics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"ginnel/pkg/domain/stats"
)

const classes = stats.InGrace + 1

type metrics struct {
	clicks        [classes]prometheus.Counter
	repeats       prometheus.Counter
	rewinds       prometheus.Counter
	unflushed     prometheus.Gauge
	flushDuration prometheus.Histogram
	flushFailures prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) metrics {
	auto := promauto.With(registry)
	clicks := auto.NewCounterVec(prometheus.CounterOpts{
		Name: "ginnel_analytics_clicks_total", Help: "Clicks counted, by kind: person, robot or grace.",
	}, []string{"kind"})
	return metrics{
		clicks: [classes]prometheus.Counter{
			stats.Person:  clicks.WithLabelValues("person"),
			stats.Robot:   clicks.WithLabelValues("robot"),
			stats.InGrace: clicks.WithLabelValues("grace"),
		},
		repeats: auto.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_analytics_repeated_batches_total", Help: "Batches skipped because their source had sent them before.",
		}),
		rewinds: auto.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_analytics_rewinds_total", Help: "Times that a stream gave new batches the offsets of ones that it had lost.",
		}),
		unflushed: auto.NewGauge(prometheus.GaugeOpts{
			Name: "ginnel_analytics_unflushed_clicks", Help: "Clicks counted in memory and not yet stored.",
		}),
		flushDuration: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "ginnel_analytics_flush_duration_seconds", Help: "Time taken by flushes that succeeded.",
			Buckets: prometheus.ExponentialBuckets(0.002, 3, 10),
		}),
		flushFailures: auto.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_analytics_flush_failures_total", Help: "Flushes that failed. Their clicks stay in the log.",
		}),
	}
}
