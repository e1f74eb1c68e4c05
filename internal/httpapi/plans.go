package httpapi

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
)

const largestClusterFile = 8 << 20

type planInput struct {
	RawBody []byte `contentType:"application/yaml"`
}

type applyInput struct {
	Repeatable
	ID   string `path:"id"`
	Body client.ApplyRequest
}

// takingFiles makes room in a JSON body for files, which grow when they are encoded.
func takingFiles(takes huma.Operation) huma.Operation {
	takes.MaxBodyBytes = 2 * largestClusterFile
	return takes
}

func checkFileSize(file []byte) error {
	if len(file) > largestClusterFile {
		return plainRefusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("the file is too large: a cluster file can have %d MiB", largestClusterFile>>20))
	}
	return nil
}

func (a *api) plan(ctx context.Context, name string, wanted client.PlanRequest) (client.Plan, error) {
	if err := checkFileSize(wanted.File); err != nil {
		return client.Plan{}, err
	}
	if name == client.AnyCluster && wanted.File != nil {
		name = ""
	}
	return planned(a.Clusters.Plan(ctx, user(ctx), cluster.PlanRequest{
		Cluster: name, File: wanted.File, Secrets: wanted.Secrets, Note: wanted.Note, Place: wanted.Place, Overwrite: wanted.OverwriteDrift,
		AllowUnavailable: wanted.AllowUnavailable, Check: wanted.Check, Restart: wanted.Restart,
	}))
}

func (a *api) planRoutes() {
	plan := route("plan", "POST /plans", "Work out what a cluster file would change")
	plan.MaxBodyBytes = largestClusterFile
	answer(a, plan, func(ctx context.Context, in *planInput) (client.Plan, error) {
		return a.plan(ctx, client.AnyCluster, client.PlanRequest{File: in.RawBody})
	})

	planCluster := takingFiles(ofCluster(route("plan-cluster", "POST /plans", "Work out what a file, or the newest saved version, would change")))
	planCluster.Description = "With a file, the cluster can be given as " + client.AnyCluster + "."
	answer(a, planCluster, func(ctx context.Context, in *withBody[client.PlanRequest]) (client.Plan, error) {
		return a.plan(ctx, in.Cluster, in.Body)
	})

	answer(a, route("get-plan", "GET /plans/{id}", "Get a plan that has not expired"), func(ctx context.Context, in *byID) (client.Plan, error) {
		return planned(a.Clusters.SavedPlan(ctx, in.ID))
	})

	apply := route("apply", "POST /plans/{id}/apply", "Carry out a plan")
	apply.DefaultStatus = http.StatusAccepted
	answer(a, apply, func(ctx context.Context, in *applyInput) (client.Operation, error) {
		started, err := a.Clusters.Apply(ctx, in.caller(ctx), in.ID, in.Body.Confirm)
		return toOperation(started), err
	})
}

func toPlan(p cluster.Plan) client.Plan {
	return client.Plan{
		ID: p.ID, Kind: p.Kind, Title: p.Title, Cluster: p.Cluster, ExpiresAt: p.ExpiresAt, Snapshot: p.Snapshot, Empty: p.Empty, Version: p.Version,
		Edits:         each(p.Edits, toSetting),
		Reversals:     each(p.Reversals, toReversal),
		Drift:         each(p.Drift, toDriftedFile),
		Claims:        each(p.Claims, func(c cluster.ClaimChange) client.ClaimChange { return client.ClaimChange(c) }),
		Moves:         each(p.Moves, toDefinitionMove),
		RackMoves:     each(p.RackMoves, func(m cluster.RackMove) client.RackMove { return client.RackMove(m) }),
		Effects:       each(p.Effects, func(e cluster.Effect) client.Effect { return client.Effect(e) }),
		Changes:       each(p.Changes, toChange),
		Turns:         each(p.Turns, func(t cluster.Turn) client.Turn { return client.Turn(t) }),
		Upgrades:      each(p.Upgrades, func(u cluster.UpgradeChange) client.UpgradeChange { return client.UpgradeChange(u) }),
		Confirmations: each(p.Confirmations, func(c cluster.Confirmation) client.Confirmation { return client.Confirmation(c) }),
		Problems: each(p.Problems, func(p cluster.Problem) client.Problem {
			return client.Problem(p)
		}),
		Checks:   texts(p.Checks),
		Warnings: texts(p.Warnings),
		Notices:  texts(p.Notices),
	}
}

func toReversal(r cluster.Reversal) client.Reversal {
	return client.Reversal{Difference: toDifference(r.Difference), Version: toVersion(r.Version), Undoes: r.Undoes}
}

func toDefinitionMove(m cluster.Move) client.DefinitionMove {
	return client.DefinitionMove{Service: m.Service, From: toServiceDefinition(m.From), To: toServiceDefinition(m.To)}
}

func toChange(c cluster.Change) client.Change {
	return client.Change{
		Action: string(c.Action), Service: c.Service, Component: c.Component, Hosts: c.Hosts, Details: c.Details,
		Diffs: each(c.Diffs, func(d cluster.Diff) client.Diff { return client.Diff(d) }),
	}
}
