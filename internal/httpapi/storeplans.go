package httpapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/definition"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/store"
)

// storeSchema is the version of the records that package store takes.
const storeSchema = 1

type storeApplyInput struct {
	ID             string `path:"id"`
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key returns the first operation."`
}

func (a *api) storePlanRoutes() {
	answer(a, route("plan-mutation", "POST /store/plans", "Work out what a change to the store would do"),
		func(ctx context.Context, in *struct{ Body client.StoreMutation }) (client.StorePlan, error) {
			return toStorePlan(a.Store.Plan(ctx, fromMutation(in.Body)))
		})

	answer(a, route("plan-services", "POST /store/service-plans", "Work out what enabling services of the catalog would do"),
		func(ctx context.Context, in *struct{ Body client.ServiceSelection }) (client.StorePlan, error) {
			selection := store.Selection{SchemaVersion: storeSchema, ServiceIDs: texts(in.Body.ServiceIDs), Maintenance: in.Body.Maintenance}
			if in.Body.ClusterID != 0 {
				selection.ClusterID = &in.Body.ClusterID
			}
			return toStorePlan(a.Store.PlanServices(ctx, selection))
		})

	answer(a, route("plan-rollback", "POST /store/rollback-plans", "Work out what returning to an earlier snapshot would do"),
		func(ctx context.Context, in *struct{ Body client.StoreRollbackRequest }) (client.StorePlan, error) {
			return toStorePlan(a.Store.PlanRollback(ctx, in.Body.Snapshot, in.Body.Maintenance))
		})

	answer(a, route("get-store-plan", "GET /store/plans/{id}", "Get a plan of the store"), func(ctx context.Context, in *byID) (client.StorePlan, error) {
		return toStorePlan(a.Store.FindPlan(ctx, in.ID))
	})

	apply := route("apply-store-plan", "POST /store/plans/{id}/apply", "Carry out a plan of the store")
	apply.DefaultStatus = http.StatusAccepted
	answer(a, apply, func(ctx context.Context, in *storeApplyInput) (client.Operation, error) {
		return a.askStore(ctx, func(caller store.Caller) (store.Operation, error) {
			// The key is optional here, as it is for clusters.
			return a.Store.Submit(ctx, caller, in.ID, cmp.Or(in.IdempotencyKey, rand.Text()))
		})
	})
}

// askStore acts as the user, and returns the operation that results, with its steps.
func (a *api) askStore(ctx context.Context, ask func(store.Caller) (store.Operation, error)) (client.Operation, error) {
	userID, err := a.Auth.UserID(ctx, user(ctx))
	if err != nil {
		return client.Operation{}, err
	}
	record, err := ask(store.Caller{ID: userID, Name: user(ctx)})
	if err != nil {
		return client.Operation{}, err
	}
	found, err := a.Operations.Get(ctx, record.ID)
	return toOperation(found), err
}

func fromMutation(m client.StoreMutation) store.Mutation {
	return store.Mutation{
		SchemaVersion: storeSchema, Action: store.Action(m.Action), Activate: m.Activate, Maintenance: m.Maintenance,
		ArchiveDigests: texts(m.ArchiveDigests), ReleaseIDs: texts(m.ReleaseIDs),
		Bindings: each(m.Bindings, func(b client.ExtensionBinding) definition.Binding { return definition.Binding(b) }),
	}
}

func toStorePlan(p *store.Plan, err error) (client.StorePlan, error) {
	if err != nil {
		return client.StorePlan{}, err
	}
	preview := p.Preview
	plan := client.StorePlan{
		ID: p.ID, Digest: p.Digest, Title: preview.Title, Action: string(p.Mutation.Action), ExpiresAt: time.UnixMilli(p.ExpiresAt).UTC(),
		CatalogRevision: p.CatalogRevision, PreviousSnapshot: p.PreviousSnapshot, CandidateSnapshot: p.CandidateSnapshot,
		AffectedClusters: texts(p.AffectedClusters), MaintenanceRequired: p.MaintenanceRequired, RestartRequired: p.RestartRequired,
		ArchiveDigests: texts(p.Mutation.ArchiveDigests),
		Imports:        texts(preview.Imports), Activates: texts(preview.Activates), Deactivates: texts(preview.Deactivates), Uninstalls: texts(preview.Uninstalls),
		Binds: each(preview.Binds, toBinding), Unbinds: each(preview.Unbinds, toBinding),
		Definitions: each(preview.Services, toDefinitionChange), Warnings: texts(preview.Warnings),
		Choices: each(preview.Choices, func(c store.Choice) client.DependencyChoice {
			return client.DependencyChoice{ReleaseID: c.Release, Wanted: c.Wanted, Chosen: c.Chosen, PassedOver: c.PassedOver}
		}),
		AddedServices: each(preview.Added, func(s store.AddedService) client.AddedService {
			return client.AddedService{Service: s.Service, ReleaseID: s.Release, RequiredBy: s.RequiredBy}
		}),
		Hooks: each(preview.Hooks, func(h store.PlannedHook) client.PlannedHook {
			return client.PlannedHook{ReleaseID: h.Release, Hook: toHook(h.Hook)}
		}),
	}
	if p.Deployment != nil {
		plan.Chosen = new(toChosenServices(*p.Deployment))
	}
	return plan, nil
}

func toDefinitionChange(c store.ServiceChange) client.DefinitionChange {
	return client.DefinitionChange{
		Stack: toStack(c.Stack), Service: c.Service, Before: toEdition(c.Before), After: toEdition(c.After),
		Clusters: c.Clusters, Components: c.Difference.Components,
		Defaults: each(c.Difference.Defaults, func(d definition.DefaultChange) client.DefaultChange { return client.DefaultChange(d) }),
		Files:    each(c.Difference.Files, func(f definition.FileChange) client.DefinitionFileChange { return client.DefinitionFileChange(f) }),
	}
}

func toEdition(e *store.Edition) *client.ServiceDefinition {
	if e == nil {
		return nil
	}
	name, version, _ := mpack.SplitID(e.Release)
	return &client.ServiceDefinition{Pack: name, PackVersion: version, Label: e.Label, Digest: e.Digest}
}

func toChosenServices(d store.Deployment) client.ChosenServices {
	return client.ChosenServices{Stack: toStack(d.Stack), ClusterID: orZero(d.ClusterID), Services: texts(d.ServiceNames)}
}
