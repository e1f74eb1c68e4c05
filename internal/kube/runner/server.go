package runner

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"

	"howdah.dev/howdah/internal/agent/probe"
	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
)

// Port is where a runner listens. ReadyPath is for the kubelet, and the only path that takes no token.
const (
	Port      = 9599
	ReadyPath = "/readyz"
)

// State is what a runner says of its instance.
type State struct {
	HasData bool `json:"has_data"`
	// Problem is empty while it is healthy.
	Problem string `json:"problem,omitempty"`
	Leads   bool   `json:"leads,omitempty"`
}

// Preparation is the order to prepare empty data.
type Preparation struct {
	// ID must be the one in the pod's config.
	ID int `json:"id"`
	// First founds the service. Any other joins it.
	First bool `json:"first,omitempty"`
}

// HookCall is the order to run one of the pack's hooks.
type HookCall struct {
	Hook  string           `json:"hook"`
	Scene capability.Scene `json:"scene"`
}

func (r *Runner) handler() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+ReadyPath, func(w http.ResponseWriter, request *http.Request) {
		if problem := r.problem(request.Context()); problem != "" {
			http.Error(w, problem, http.StatusServiceUnavailable)
		}
	})
	routes.Handle("POST /state", order(r, func(ctx context.Context, _ struct{}) (State, error) { return r.state(ctx), nil }))
	routes.Handle("POST /prepare", order(r, func(_ context.Context, how Preparation) (struct{}, error) { return struct{}{}, r.prepare(how) }))
	routes.Handle("POST /hook", order(r, r.hook))
	return routes
}

// order serves a function to whoever has the cluster's token.
func order[In, Out any](r *Runner, do func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		token := r.plan.Load().token
		if token == "" || subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, ErrOtherToken.Error(), http.StatusUnauthorized)
			return
		}
		var in In
		if err := json.NewDecoder(io.LimitReader(request.Body, largestMessage)).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		out, err := do(request.Context(), in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // a caller that has gone will ask again
	}
}

func (r *Runner) problem(ctx context.Context) string {
	if !r.isPrepared() {
		return "its data is not prepared yet"
	}
	for _, check := range r.plan.Load().Instance.Health {
		if probe.Check(ctx, check, nil) != nil {
			return "waiting until " + check.Name
		}
	}
	return ""
}

func (r *Runner) state(ctx context.Context) State {
	state := State{HasData: r.isPrepared(), Problem: r.problem(ctx)}
	if role := r.plan.Load().Instance.Role; role != nil && state.Problem == "" {
		groups, err := probe.Find(ctx, role.Probe, nil)
		state.Leads = err == nil && len(groups) > 1 && slices.Contains(role.Leaders, groups[1])
	}
	return state
}

func (r *Runner) hook(ctx context.Context, call HookCall) (capability.Answer, error) {
	plan := r.plan.Load()
	action, declared := plan.Instance.Hooks[render.HookKey(call.Scene.Component, call.Hook)]
	switch {
	case declared && action.Run != nil:
		return capability.Answer{}, plan.run(ctx, action.Run)
	case r.Capabilities[action.Capability] == nil:
		return capability.Answer{}, fmt.Errorf("this pod cannot run the hook %s of %s", call.Hook, call.Scene.Component)
	}
	return r.Capabilities[action.Capability](ctx, capability.Call{
		With: action.With, Scene: call.Scene, Report: func(text string, _, _ int64) { slog.Info(text, "hook", call.Hook) },
	})
}
