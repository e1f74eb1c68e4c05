package httpapi

import (
	"context"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/httpapi/rackanswers"
)

// mostListed bounds each list of a summary's cluster.
const mostListed = 20

type summaryInput struct {
	Cluster string `path:"cluster"`
	Service string `query:"service" doc:"Lists this service's instances."`
	Host    string `query:"host" doc:"Lists the instances on this host."`
	InWindow
}

type roomInput struct {
	Cluster string `path:"cluster"`
	InWindow
}

// summaryRoutes answer in a size that does not grow with a cluster.
func (a *api) summaryRoutes() {
	answer(a, route("list-summaries", "GET /summaries", "Sum up every cluster"), func(ctx context.Context, _ *struct{}) (client.List[client.ClusterSummary], error) {
		names, err := a.Clusters.Names(ctx)
		summaries := make([]cluster.Summary, len(names))
		for i := 0; i < len(names) && err == nil; i++ {
			summaries[i], err = a.Clusters.Summary(ctx, names[i], cluster.InstanceQuery{})
		}
		return listOf(summaries, toSummary), err
	})

	answer(a, ofCluster(route("get-summary", "GET /summary", "Sum up a cluster, and list some of its instances")),
		func(ctx context.Context, in *summaryInput) (client.ClusterSummary, error) {
			summary, err := a.Clusters.Summary(ctx, in.Cluster, cluster.InstanceQuery{Service: in.Service, Host: in.Host, Window: in.window()})
			return toSummary(summary), err
		})

	answer(a, ofCluster(route("get-rack-overview", "GET /racks/overview", "Get the hosts in their racks, with what the masters last said")),
		func(ctx context.Context, in *roomInput) (client.RackOverview, error) {
			room, err := a.Clusters.Room(ctx, in.Cluster, in.window())
			return client.RackOverview{
				SurveyedAt: room.SurveyedAt, Gaps: texts(room.Gaps), Hosts: pageOf(room.Hosts, toRoomHost),
				Racks: each(room.Racks, func(r cluster.RoomRack) client.RackSummary { return client.RackSummary(r) }),
			}, err
		})
}

func firstOf[T any](items []T) []T { return items[:min(len(items), mostListed)] }

func toSummary(s cluster.Summary) client.ClusterSummary {
	alerts := len(s.Alerts)
	s.Alerts, s.Additions, s.Maintenance, s.Leftovers = firstOf(s.Alerts), firstOf(s.Additions), firstOf(s.Maintenance), firstOf(s.Leftovers)
	return client.ClusterSummary{
		Cluster: toCluster(s.Status), Provisional: s.Provisional, Hosts: s.Hosts, Alerts: alerts, Usage: rackanswers.Usages(s.Usage),
		Components: each(s.Components, func(c cluster.ComponentSummary) client.ComponentSummary { return client.ComponentSummary(c) }),
		Instances: pageOf(s.Instances, func(i cluster.ServiceInstance) client.ServiceInstance {
			return client.ServiceInstance{Service: i.Service, Instance: client.Instance(i.InstanceStatus)}
		}),
	}
}

func toRoomHost(h cluster.RoomHost) client.RackOverviewHost {
	return client.RackOverviewHost{Name: h.Name, Rack: h.Rack, Condition: h.Condition, Disputed: h.Disputed, Components: texts(h.Components), Workers: each(h.Workers, rackanswers.Worker)}
}
