package httpapi

import (
	"context"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
)

// upkeepRoutes make the plans that need no cluster file. They are applied like any other.
func (a *api) upkeepRoutes() {
	answerBoth(a, route("plan-restart", "POST /plans/restart", "Plan a restart"),
		func(ctx context.Context, in *withBody[client.RestartRequest]) (client.Plan, error) {
			return planned(a.Clusters.PlanRestart(ctx, cluster.RestartRequest{
				Target: in.target(), Component: in.Body.Component, Hosts: in.Body.Hosts, Instances: in.Body.Instances,
				Rolling: in.Body.Rolling, AllowUnavailable: in.Body.AllowUnavailable,
			}))
		})

	answerBoth(a, route("plan-finalize", "POST /plans/finalize", "Plan to finalise the upgrades"),
		func(ctx context.Context, in *InTarget) (client.Plan, error) {
			return planned(a.Clusters.PlanFinalize(ctx, in.target()))
		})

	answer(a, ofCluster(route("plan-maintenance", "POST /plans/maintenance", "Plan to begin or end the maintenance of hosts")),
		func(ctx context.Context, in *withBody[client.MaintenanceRequest]) (client.Plan, error) {
			return planned(a.Clusters.PlanMaintenance(ctx, cluster.MaintenanceRequest{
				Cluster: in.Cluster, Targets: in.Body.Hosts, End: in.Body.End, Stop: in.Body.Stop, AllowUnavailable: in.Body.AllowUnavailable,
			}))
		})

	answer(a, ofCluster(route("plan-purge", "POST /plans/purge", "Plan to delete what removed instances have left on disk")),
		func(ctx context.Context, in *withBody[client.PurgeRequest]) (client.Plan, error) {
			return planned(a.Clusters.PlanPurge(ctx, in.Cluster, in.Body.Names))
		})

	answer(a, steering("resume", "Have a paused restart go on"), func(ctx context.Context, in *byID) (client.Operation, error) {
		resumed, err := a.Clusters.Resume(ctx, in.ID)
		return toOperation(resumed), err
	})
}

func planned(plan cluster.Plan, err error) (client.Plan, error) { return toPlan(plan), err }
