package httpapi

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/limit"
)

func ownToken(ctx context.Context) auth.Token {
	token, _ := auth.Caller(ctx)
	return token
}

func user(ctx context.Context) string { return ownToken(ctx).User }

// guard takes every route through the gate, before any of its body is read.
func (a *api) guard(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	admitted, err := a.Gate.Admit(r, access.Route{
		Name: ctx.Operation().OperationID,
		Cluster: func(asking context.Context) (string, error) {
			return a.clusterOf(asking, strings.TrimPrefix(ctx.Operation().Path, client.Prefix), r)
		},
	})
	if err == nil {
		next(huma.WithContext(ctx, admitted))
		return
	}
	failure := a.refusal(r.Context(), err)
	if failure.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeRefusal(w, failure)
}

// clusterOf goes by what the path names. An operation of the store has no cluster.
func (a *api) clusterOf(ctx context.Context, pattern string, r *http.Request) (string, error) {
	switch name := r.PathValue("cluster"); {
	case strings.HasPrefix(pattern, "/plans/{id}"):
		plan, err := a.Clusters.SavedPlan(ctx, r.PathValue("id"))
		return plan.Cluster, err
	case strings.HasPrefix(pattern, "/operations/{id}"):
		found, err := a.Operations.Get(ctx, r.PathValue("id"))
		return cluster.NameIn(found), err
	case name != client.AnyCluster:
		return name, nil
	}
	return "", nil
}

// release is the last look at an answer. It tells the audit log what a change has made, and keeps
// what programs printed, which can hold a secret, from those who do not operate their cluster.
func release(ctx context.Context, answer any) {
	switch answer := answer.(type) {
	case *client.Plan:
		access.Note(ctx, answer.Cluster, "plan "+answer.ID+": "+answer.Title)
	case *client.StorePlan:
		access.Note(ctx, "", "plan "+answer.ID+": "+answer.Title)
	case *client.SaveResult:
		access.Note(ctx, "", describeSave(*answer))
	case *client.Operation:
		access.Note(ctx, answer.Cluster, "operation "+answer.ID+": "+answer.Title)
		conceal(ctx, answer.Cluster, answer.Steps)
	case *client.List[client.Operation]:
		for _, listed := range answer.Items {
			conceal(ctx, listed.Cluster, listed.Steps)
		}
	case *client.Timeline:
		conceal(ctx, answer.Operation.Cluster, answer.Steps.Items)
		conceal(ctx, answer.Operation.Cluster, answer.Stuck)
	case *client.List[client.HookRun]:
		for i := 0; i < len(answer.Items) && !ownToken(ctx).Roles.Allow(auth.Administrator); i++ {
			answer.Items[i].Output = ""
		}
	}
}

func describeSave(saved client.SaveResult) string {
	if saved.Unchanged {
		return "nothing to save"
	}
	return "version " + strconv.FormatInt(saved.Version.Number, 10)
}

func conceal(ctx context.Context, cluster string, steps []client.Step) {
	if ownToken(ctx).Roles.Allow(auth.OperatorOf(cluster)) {
		return
	}
	for i := range steps {
		if steps[i].Output = ""; steps[i].Failure != nil {
			steps[i].Failure.Log = nil
		}
	}
}

// shallow returns formats that refuse deep nesting.
func shallow(formats map[string]huma.Format) map[string]huma.Format {
	formats = maps.Clone(formats)
	for name, format := range formats {
		formats[name] = huma.Format{Marshal: format.Marshal, Unmarshal: func(body []byte, into any) error {
			if err := limit.CheckJSON(body); err != nil {
				return err
			}
			return format.Unmarshal(body, into)
		}}
	}
	return formats
}

func writeRefusal(w http.ResponseWriter, failure *refusal) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(failure.Status)
	_ = json.NewEncoder(w).Encode(failure) // the client has gone if this fails
}
