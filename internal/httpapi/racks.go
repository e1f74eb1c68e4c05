package httpapi

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/httpapi/rackanswers"
	"howdah.dev/howdah/internal/survey"
)

type auditInput struct {
	InTarget
	SkipBlocks bool `query:"skip_blocks" doc:"Spares the file system a reading of all its metadata."`
}

type whatIfInput struct {
	InTarget
	Lose  []string `query:"lose,explode" doc:"A host, whose name can hold *, ? and ranges, or a rack."`
	Limit int      `query:"limit" minimum:"1" maximum:"100000" doc:"The most files to list: 1000 unless given."`
}

type explainInput struct {
	InTarget
	Path  string `query:"path" doc:"The whole path of a file."`
	From  string `query:"from" doc:"The name or IP of a host that would read it."`
	Limit int    `query:"limit" minimum:"1" maximum:"10000" doc:"The most blocks to list: 1000 unless given."`
}

func (a *api) rackRoutes() {
	answer(a, ofCluster(route("get-racks", "GET /racks", "Get the racks as they were last applied")),
		func(ctx context.Context, in *InTarget) (client.RackInventory, error) {
			inventory, err := a.Clusters.Inventory(ctx, in.Cluster)
			return client.RackInventory{Table: inventory.Table, Hosts: each(inventory.Hosts, func(h cluster.RackedHost) client.RackedHost { return client.RackedHost(h) })}, err
		})

	answer(a, ofCluster(route("plan-rack-move", "POST /plans/rack-move", "Plan to put hosts in a rack")),
		func(ctx context.Context, in *withBody[client.RackMoveRequest]) (client.Plan, error) {
			edit := cluster.RackEdit{Cluster: in.Cluster, Note: in.Body.Note, AllowUnavailable: in.Body.AllowUnavailable}
			return planned(a.Clusters.PlanRackMove(ctx, user(ctx), edit, in.Body.Hosts, in.Body.Rack))
		})

	answer(a, takingFiles(ofCluster(route("plan-rack-import", "POST /plans/rack-import", "Plan to take a table of racks in"))),
		func(ctx context.Context, in *withBody[client.RackImportRequest]) (client.Plan, error) {
			edit := cluster.RackEdit{Cluster: in.Cluster, Note: in.Body.Note, AllowUnavailable: in.Body.AllowUnavailable}
			return planned(a.Clusters.PlanRackImport(ctx, user(ctx), edit, in.Body.Table, in.Body.Replace))
		})

	answer(a, ofCluster(route("plan-rack-repair", "POST /plans/rack-repair", "Plan to put right what an audit of the racks finds")),
		func(ctx context.Context, in *withBody[client.RackRepairRequest]) (client.Plan, error) {
			return planned(a.Clusters.PlanRackRepair(ctx, cluster.RackEdit{Cluster: in.Cluster, AllowUnavailable: in.Body.AllowUnavailable}))
		})

	surveying(a, route("audit-racks", "GET /racks/audit", "Set the declared racks beside the masters'"),
		func(ctx context.Context, subject survey.Subject, in *auditInput) (client.RackAudit, error) {
			return rackanswers.Audit(ctx, subject, client.RackAuditRequest{SkipBlocks: in.SkipBlocks})
		})

	surveying(a, route("what-if", "GET /racks/what-if", "Work out what the loss of hosts or racks would cost"),
		func(ctx context.Context, subject survey.Subject, in *whatIfInput) (client.Loss, error) {
			return rackanswers.WhatIf(ctx, subject, client.WhatIfRequest{Lose: in.Lose, Limit: in.Limit})
		})

	surveying(a, route("explain-file", "GET /racks/explain", "Tell where a file's replicas lie"),
		func(ctx context.Context, subject survey.Subject, in *explainInput) (client.FilePlacement, error) {
			return rackanswers.Explain(ctx, subject, client.ExplainRequest{Path: in.Path, From: in.From, Limit: in.Limit})
		})

	surveying(a, route("get-locality", "GET /racks/locality", "Count containers by how near they were to their data"),
		func(ctx context.Context, subject survey.Subject, _ *InTarget) (client.List[client.Locality], error) {
			queues, err := rackanswers.Locality(ctx, subject)
			return client.List[client.Locality]{Items: queues}, err
		})

	surveying(a, route("list-nodes", "GET /nodes", "List the workers by rack, as their masters see them"),
		func(ctx context.Context, subject survey.Subject, _ *InTarget) (client.Nodes, error) {
			return rackanswers.Nodes(ctx, subject)
		})
}

// surveying registers a route that asks the masters of the cluster in its path.
func surveying[In, Out any, Targeted interface {
	*In
	target() cluster.Target
}](a *api, below huma.Operation, ask func(context.Context, survey.Subject, Targeted) (Out, error)) {
	answer(a, ofCluster(below), func(ctx context.Context, in *In) (out Out, err error) {
		subject, err := a.Clusters.Survey(ctx, Targeted(in).target().Cluster)
		if err != nil {
			return out, err
		}
		return ask(ctx, subject, in)
	})
}
