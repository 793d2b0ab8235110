package keygen

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	store, hot       tierMetrics
	leased, recycled prometheus.Counter
}

type tierMetrics struct {
	name  string
	depth *prometheus.GaugeVec
	added prometheus.Counter
}

func newMetrics(registry prometheus.Registerer, pool Pool) metrics {
	factory := promauto.With(registry)
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{"tier"})
	}
	depth := gauge("ginnel_key_pool_depth", "Keys in a tier of the region's pool. Every keygen reports the whole pool.")
	low := gauge("ginnel_key_pool_low_mark", "Depth below which a tier is refilled.")
	target := gauge("ginnel_key_pool_target", "Depth that a tier is refilled to.")
	added := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "ginnel_key_pool_refilled_keys_total", Help: "Keys that this process added to a tier.",
	}, []string{"tier"})
	tier := func(name string, marks Marks) tierMetrics {
		low.WithLabelValues(name).Set(float64(marks.Low))
		target.WithLabelValues(name).Set(float64(marks.Target))
		return tierMetrics{name: name, depth: depth, added: added.WithLabelValues(name)}
	}
	return metrics{
		store: tier("store", pool.Marks),
		hot:   tier("hot", pool.hotMarks()),
		leased: factory.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_key_pool_leased_keys_total", Help: "Keys that this process leased to shorteners.",
		}),
		recycled: factory.NewCounter(prometheus.CounterOpts{
			Name: "ginnel_key_pool_recycled_keys_total", Help: "Reclaimed keys that this process mixed into new batches.",
		}),
	}
}

// setDepth leaves the gauge out while the depth is unknown, so that a stale figure can't hide an empty pool.
func (t tierMetrics) setDepth(depth int64, err error) {
	if err != nil {
		t.depth.DeleteLabelValues(t.name)
		return
	}
	t.depth.WithLabelValues(t.name).Set(float64(depth))
}
