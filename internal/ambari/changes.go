package ambari

import (
	"context"
	"io"
	"net/http"

	"howdah.dev/howdah/internal/limit"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/store"
)

const largestJSON = 1 << 20

type submission struct {
	SchemaVersion int    `json:"schema_version"`
	PlanID        string `json:"plan_id"`
}

func (a *api) changeRoutes() {
	a.route("POST /mpack_plans", http.StatusCreated, planner(a.Store.Plan))
	a.route("POST /mpack_service_plans", http.StatusCreated, planner(a.Store.PlanServices))
	a.route("GET /mpack_plans/{id}", http.StatusOK, byID(a.Store.FindPlan))

	a.route("POST /mpack_operations", http.StatusAccepted, a.submit)
	a.route("GET /mpack_operations", http.StatusOK, func(ctx context.Context, _ request) (any, error) {
		return listOf(a.Store.Operations(ctx))
	})
	a.route("GET /mpack_operations/{id}", http.StatusOK, byID(a.Store.Operation))
	a.route("GET /mpack_operations/{id}/members", http.StatusOK, func(ctx context.Context, r request) (any, error) {
		return listOf(a.Store.Members(ctx, r.PathValue("id")))
	})
	a.route("GET /mpack_operations/{id}/deployment", http.StatusOK, byID(a.Store.Handoff))
	a.route("POST /mpack_operations/{id}/recover", http.StatusAccepted, a.command(a.Store.Recover))
	a.route("POST /mpack_operations/{id}/retry", http.StatusAccepted, a.command(a.Store.Retry))
	a.route("POST /mpack_operations/{id}/cancel", http.StatusOK, a.command(a.Store.Cancel))
}

func planner[Wish any](plan func(context.Context, Wish) (*store.Plan, error)) handler {
	return func(ctx context.Context, r request) (any, error) {
		var wish Wish
		if err := r.decode(&wish); err != nil {
			return nil, err
		}
		return plan(ctx, wish)
	}
}

func byID[Record any](find func(ctx context.Context, id string) (Record, error)) handler {
	return func(ctx context.Context, r request) (any, error) { return find(ctx, r.PathValue("id")) }
}

func (a *api) command(issue func(ctx context.Context, caller store.Caller, id string) (store.Operation, error)) handler {
	return func(ctx context.Context, r request) (any, error) {
		caller, err := a.caller(ctx)
		if err != nil {
			return nil, err
		}
		return issue(ctx, caller, r.PathValue("id"))
	}
}

func (a *api) submit(ctx context.Context, r request) (any, error) {
	var asked submission
	if err := r.decode(&asked); err != nil {
		return nil, err
	}
	if asked.SchemaVersion != schemaVersion {
		return nil, mpack.Errorf(mpack.UnsupportedSchema, "schema_version must be %d, not %d", schemaVersion, asked.SchemaVersion)
	}
	caller, err := a.caller(ctx)
	if err != nil {
		return nil, err
	}
	accepted, err := a.Store.Submit(ctx, caller, asked.PlanID, r.Header.Get("Idempotency-Key"))
	if err != nil {
		return nil, err
	}
	r.replyHeader.Set("Location", Prefix+"/mpack_operations/"+accepted.ID)
	return accepted, nil
}

func (r request) decode(into any) error {
	tooLarge := mpack.Errorf(mpack.UploadLimit, "a JSON body can have at most 1 MiB")
	if r.ContentLength > largestJSON {
		return tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(r.Body, largestJSON+1))
	if err != nil {
		return mpack.Errorf(mpack.InvalidManifest, "cannot read the request's body: %v", err)
	}
	if len(content) > largestJSON {
		return tooLarge
	}
	if err := limit.CheckJSON(content); err != nil {
		return mpack.Errorf(mpack.InvalidManifest, "%v", err)
	}
	return mpack.DecodeStrict(content, into)
}
