package httpapi

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/store"
)

// longPoll is shorter than the idle timeouts of common proxies.
const longPoll = 25 * time.Second

type operationsInput struct {
	Limit      int  `query:"limit" default:"20" minimum:"1" maximum:"10000"`
	Unfinished bool `query:"unfinished" doc:"All that have yet to finish, whatever the limit."`
}

type timelineInput struct {
	ID    string `path:"id"`
	After string `query:"after" doc:"A revision. The answer waits up to 25 seconds for another."`
	InWindow
}

type operationInput struct {
	ID       string `path:"id"`
	After    string `query:"after" doc:"A revision. The answer waits up to 25 seconds for another."`
	GatherMS int    `query:"gather_ms" minimum:"0" maximum:"10000" doc:"With after: lets changes gather for so long, unless the operation ends first."`
}

func (a *api) operationRoutes() {
	answer(a, route("list-operations", "GET /operations", "List the newest operations"),
		func(ctx context.Context, in *operationsInput) (client.List[client.Operation], error) {
			if in.Unfinished {
				operations, err := a.Operations.Unfinished(ctx, "")
				return listOf(operations, toOperation), err
			}
			operations, err := a.Operations.List(ctx, in.Limit)
			return listOf(operations, toOperation), err
		})

	answer(a, route("get-operation", "GET /operations/{id}", "Get an operation, or wait for it to change"),
		func(ctx context.Context, in *operationInput) (client.Operation, error) {
			if in.After == "" {
				found, err := a.Operations.Get(ctx, in.ID)
				return a.withPublication(ctx, found, err)
			}
			waiting, cancel := context.WithTimeout(ctx, longPoll)
			defer cancel()
			if in.GatherMS > 0 {
				a.Operations.Linger(waiting, in.ID, time.Duration(in.GatherMS)*time.Millisecond)
			}
			after, _ := strconv.ParseInt(in.After, 10, 64) // what is no revision differs from all of them
			found, err := a.Operations.Wait(waiting, in.ID, after)
			return a.withPublication(ctx, found, err)
		})

	answer(a, route("get-timeline", "GET /operations/{id}/timeline", "Get some of an operation's steps, and what can be done about it"), a.timeline)

	answer(a, steering("cancel", "Ask an operation to stop"), func(ctx context.Context, in *byID) (client.Operation, error) {
		if err := a.Operations.Cancel(ctx, in.ID, user(ctx)); err != nil {
			return client.Operation{}, err
		}
		found, err := a.Operations.Get(ctx, in.ID)
		return toOperation(found), err
	})
}

func (a *api) timeline(ctx context.Context, in *timelineInput) (client.Timeline, error) {
	if in.After != "" {
		waiting, cancel := context.WithTimeout(ctx, longPoll)
		defer cancel()
		after, _ := strconv.ParseInt(in.After, 10, 64) // what is no revision differs from all of them
		if err := a.Operations.AwaitChange(waiting, in.ID, after); err != nil {
			return client.Timeline{}, err
		}
	}
	found, err := a.Operations.Timeline(ctx, in.ID, in.window())
	timeline := client.Timeline{Steps: client.Page[client.Step]{Items: each(found.Steps, toStep), Total: found.Matches}, Stuck: each(found.Stuck, toStep), Counts: map[string]int{}}
	for state, count := range found.Counts {
		timeline.Counts[string(state)] = count
	}
	found.Steps = nil
	actions := cluster.Actions(found.Operation)
	if timeline.Operation, err = a.withPublication(ctx, found.Operation, err); err == nil && found.Kind == store.OperationKind {
		actions, err = a.Store.Actions(ctx, in.ID)
	}
	timeline.Actions = texts(actions)
	return timeline, err
}

// steering describes a route that tells an operation what to do, and answers before that is done.
func steering(verb, summary string) huma.Operation {
	steers := route(verb+"-operation", "POST /operations/{id}/"+verb, summary)
	steers.DefaultStatus = http.StatusAccepted
	return steers
}

func (a *api) withPublication(ctx context.Context, o operation.Operation, err error) (client.Operation, error) {
	converted := toOperation(o)
	if err != nil || o.Kind != store.OperationKind || !o.Phase.Finished() {
		return converted, err
	}
	record, err := a.Store.Operation(ctx, o.ID)
	if record.EffectiveSnapshot != nil {
		converted.Published = *record.EffectiveSnapshot
	}
	return converted, err
}

func toOperation(o operation.Operation) client.Operation {
	return client.Operation{
		ID: o.ID, Kind: o.Kind, Title: o.Title, Cluster: cluster.NameIn(o), Owner: o.Owner, Phase: string(o.Phase), Finished: o.Phase.Finished(),
		NeedsOperator: o.Phase.NeedsOperator(), PlanID: o.PlanID, Snapshot: o.Snapshot, CancelledBy: o.CancelledBy,
		CreatedAt: o.CreatedAt, EndedAt: o.EndedAt, Revision: strconv.FormatInt(o.Revision, 10), Pruned: o.Pruned, Steps: each(o.Steps, toStep),
	}
}

func toStep(s operation.Step) client.Step {
	return client.Step{
		Key: s.Key, Title: s.Title, Host: s.Host, State: string(s.State), Progress: client.Progress(s.Progress),
		Note: s.Note, Output: s.Output, Failure: toFailure(s.Failure), StartedAt: s.StartedAt, EndedAt: s.EndedAt,
	}
}

func toFailure(f *operation.Failure) *client.Failure {
	if f == nil {
		return nil
	}
	return &client.Failure{Message: f.Message, Hint: f.Hint, Log: f.Log, LogPath: f.LogPath, Code: f.Code, Details: f.Details}
}
