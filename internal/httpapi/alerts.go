package httpapi

import (
	"context"
	"strconv"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/alert"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/window"
)

type alertsInput struct {
	Cluster string `query:"cluster" doc:"Only those of this cluster."`
	InWindow
}

func (a *api) alertRoutes() {
	answer(a, route("list-alerts", "GET /alerts", "List what is wrong, the gravest first"),
		func(ctx context.Context, in *alertsInput) (client.Page[client.Alert], error) {
			alerts, err := a.Clusters.Alerts(ctx, in.Cluster)
			var page window.Page[alert.Alert]
			for _, one := range alerts {
				if in.window().Admits(one.Severity == client.SeverityCritical, one.Cluster, one.Service, one.Host, one.Summary) {
					page.Add(in.window(), one)
				}
			}
			return pageOf(page, toAlert), err
		})

	answer(a, route("list-scrape-targets", "GET /prometheus/targets", "List the services' metrics ports, for Prometheus's HTTP service discovery"),
		func(ctx context.Context, _ *struct{}) ([]client.TargetGroup, error) {
			targets, err := a.Clusters.ScrapeTargets(ctx)
			return each(targets, toTargetGroup), err
		})

	a.metricsRoute()
}

func toAlert(a alert.Alert) client.Alert { return client.Alert(a) }

// toTargetGroup gives maintenance as a meta label, which Prometheus drops, so that it starts no new series.
func toTargetGroup(t cluster.ScrapeTarget) client.TargetGroup {
	return client.TargetGroup{Targets: []string{t.Address}, Labels: map[string]string{
		"cluster": t.Cluster, "service": t.Service, "component": t.Component, "host": t.Host, "rack": t.Rack,
		"__metrics_path__": t.Path, "__meta_howdah_port": t.Port, "__meta_howdah_maintenance": strconv.FormatBool(t.Maintenance),
	}}
}
