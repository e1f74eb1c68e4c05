package listener

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	listeners "howdah.dev/howdah/api/listeners/v1alpha1"
)

var listenersByReason = prometheus.NewDesc("howdah_listeners", "Listeners, by the reasons of their conditions.", []string{"ready", "class_resolved"}, nil)

// Census counts the cached Listeners whenever it is scraped.
type Census struct{ Cache client.Reader }

// Describe implements prometheus.Collector.
func (Census) Describe(into chan<- *prometheus.Desc) { into <- listenersByReason }

// Collect implements prometheus.Collector. It gives nothing until the cache is filled.
func (c Census) Collect(into chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var all listeners.ListenerList
	if c.Cache.List(ctx, &all, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	counts := map[[2]string]float64{}
	for _, l := range all.Items {
		reasons := [2]string{"Unknown", "Unknown"}
		for i, kind := range []string{listeners.ConditionReady, listeners.ConditionClassResolved} {
			if found := meta.FindStatusCondition(l.Status.Conditions, kind); found != nil {
				reasons[i] = found.Reason
			}
		}
		counts[reasons]++
	}
	for reasons, count := range counts {
		into <- prometheus.MustNewConstMetric(listenersByReason, prometheus.GaugeValue, count, reasons[:]...)
	}
}
