package runner

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"

	"howdah.dev/howdah/internal/agent/probe"
	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/digest"
	"howdah.dev/howdah/internal/render"
)

// Port is where a pod's first runner listens, and SidecarPort its second. Only ReadyPath and MetricsPath take no token.
const (
	Port        = 9599
	SidecarPort = 9598
	ReadyPath   = "/readyz"
	MetricsPath = "/metrics"
)

// State is what a runner says of its instance.
type State struct {
	HasData bool `json:"has_data"`
	// Preparing means that it must not be restarted now.
	Preparing bool `json:"preparing,omitempty"`
	// Damage describes data that is neither empty nor prepared.
	Damage string `json:"damage,omitempty"`
	// Problem is empty while it is healthy.
	Problem string `json:"problem,omitempty"`
	// Served means that it has been healthy since it started.
	Served bool `json:"served,omitempty"`
	Leads  bool `json:"leads,omitempty"`
	// Alerts holds the value of each of the pack's probes that fires.
	Alerts map[string]float64 `json:"alerts,omitempty"`
	// Live is the LiveDigest of the files that its process has.
	Live string `json:"live,omitempty"`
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
	routes.Handle("POST /prepare", order(r, func(_ context.Context, how Preparation) (Outcome, error) {
		return r.errands.run("prepare", digest.OfJSON(how), func(context.Context, func(string)) (capability.Answer, error) {
			return capability.Answer{}, r.prepare(how)
		})
	}))
	routes.Handle("POST /hook", order(r, r.hook))
	// A worker's own ports can have other numbers in each pod, which no Service could name.
	for _, port := range r.plan.Load().Instance.Ports {
		if target, err := url.Parse(port.Metrics); err == nil && port.Metrics != "" {
			target.Host = net.JoinHostPort("127.0.0.1", target.Port())
			routes.Handle("GET "+MetricsPath, &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) { request.Out.URL = new(*target) }})
			break
		}
	}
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
	problem := r.plan.Load().unhealthy(ctx)
	if problem == "" && !r.served.Load() {
		return "its setup has yet to finish"
	}
	return problem
}

func (p *loaded) unhealthy(ctx context.Context) string {
	for _, check := range p.Instance.Health {
		if probe.Check(ctx, check, nil) != nil {
			return "waiting until " + check.Name
		}
	}
	return ""
}

func (r *Runner) state(ctx context.Context) State {
	plan, state := r.plan.Load(), State{Problem: r.problem(ctx), Served: r.served.Load()}
	state.Live, _ = r.live.Load().(string)
	if state.Preparing = !r.preparing.TryRLock(); !state.Preparing {
		if state.HasData = r.isPrepared(); !state.HasData {
			state.Damage = plan.damage()
		}
		r.preparing.RUnlock()
	}
	if role := plan.Instance.Role; role != nil && state.Problem == "" {
		groups, err := probe.Find(ctx, role.Probe, nil)
		state.Leads = err == nil && len(groups) > 1 && slices.Contains(role.Leaders, groups[1])
	}
	if state.Problem == "" {
		state.Alerts = plan.firing(ctx, state.Leads)
	}
	return state
}

func (p *loaded) firing(ctx context.Context, leads bool) map[string]float64 {
	values := map[string]float64{}
	for _, alert := range p.Instance.Alerts {
		if alert.Probe == nil || alert.LeaderOnly && !leads {
			continue
		}
		if value, fires := probe.Alert(ctx, alert, nil); fires {
			values[alert.Name] = value
		}
	}
	return values
}

func (r *Runner) hook(_ context.Context, call HookCall) (Outcome, error) {
	plan, key := r.plan.Load(), render.HookKey(call.Scene.Component, call.Hook)
	action, declared := plan.Instance.Hooks[key]
	if !declared {
		return Outcome{}, fmt.Errorf("this pod cannot run the hook %s of %s", call.Hook, call.Scene.Component)
	}
	return r.errands.run(key, digest.OfJSON(call), func(ctx context.Context, report func(string)) (capability.Answer, error) {
		return r.act(ctx, plan, action, call.Scene, report)
	})
}
