package httpapi

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/version"
)

// metricsRoute lies outside the API's prefix, where Prometheus looks by default.
func (a *api) metricsRoute() {
	scrape := route("get-metrics", "GET /metrics", "Get alerts and counts in Prometheus's format")
	scrape.Hidden = true
	huma.Register(a.huma, scrape, func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
		health, err := a.Clusters.Health(ctx)
		if err != nil {
			return nil, a.refusal(ctx, err)
		}
		// The default gatherer has the figures of Go and of the process.
		handler := promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, toMetrics(health)}, promhttp.HandlerOpts{})
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			request, writer := humago.Unwrap(ctx)
			handler.ServeHTTP(writer, request)
		}}, nil
	})
}

// toMetrics makes a registry for one scrape, so that no series outlives what it is about.
// Only an alert has a series for a host, and no label holds free text.
func toMetrics(health cluster.Health) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) func(value int, values ...string) {
		vector := promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Namespace: "howdah", Name: name, Help: help}, labels)
		return func(value int, values ...string) { vector.WithLabelValues(values...).Add(float64(value)) }
	}
	gauge("build_info", "Always 1, with the server's version.", "version")(1, version.String())

	hosts := gauge("hosts", "Joined hosts, by whether their agent is connected.", "state")
	hosts(health.HostsOnline, "online")
	hosts(health.HostsOffline, "offline")

	firing := gauge("alert", "1 for each alert that fires.", "alert", "severity", "cluster", "service", "component", "host", "rack", "disk")
	total := gauge("alerts", "Alerts that fire.", "severity")
	total(0, client.SeverityWarning)
	total(0, client.SeverityCritical)
	for _, alert := range health.Alerts {
		firing(1, alert.Name, alert.Severity, alert.Cluster, alert.Service, alert.Component, alert.Host, alert.Rack, alert.Disk)
		total(1, alert.Severity)
	}

	instances := gauge("instances", "Instances of a component, by state.", "cluster", "service", "component", "state")
	resting := gauge("hosts_in_maintenance", "Hosts of a cluster that are in maintenance.", "cluster")
	busy := gauge("operations_running", "1 while an operation holds the cluster.", "cluster")
	for _, c := range health.Clusters {
		resting(c.Maintenance, c.Name)
		busy(map[bool]int{true: 1}[c.Busy], c.Name)
		for _, component := range c.Components {
			for state, number := range component.States {
				instances(number, c.Name, component.Service, component.Name, state)
			}
		}
	}
	return registry
}
