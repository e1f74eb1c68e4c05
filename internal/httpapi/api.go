// Package httpapi serves Howdah's own API. It translates between the types of
// package client and the domains, and has no rules of its own.
package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/backup"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/fleet"
	"howdah.dev/howdah/internal/lease"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/software"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/version"
)

// Domains is what the API is a front end to.
type Domains struct {
	DB         *db.DB
	Auth       *auth.Service
	Gate       *access.Gate
	OIDC       *auth.OIDC // nil without a provider
	Fleet      *fleet.Fleet
	Clusters   *cluster.Manager
	Store      *store.Store
	Blueprints blueprint.Registry
	Operations *operation.Engine
	Software   *software.Cache
	Backup     backup.Source
	Servers    func(context.Context) ([]lease.Server, error)
	Log        *slog.Logger
}

type api struct {
	Domains
	huma huma.API
}

// New returns the handler of the API, of its OpenAPI description and of /healthz.
// It must lie within the gate's Watch.
func New(domains Domains) http.Handler {
	config := huma.DefaultConfig("Howdah", version.String())
	config.OpenAPIPath = client.Prefix + "/openapi"
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil // the docs page would load scripts from a CDN
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Formats = shallow(config.Formats)
	config.Security = []map[string][]string{{"token": {}}}

	mux := http.NewServeMux()
	a := &api{Domains: domains, huma: humago.New(mux, config)}
	a.huma.UseMiddleware(a.guard)
	a.accessRoutes()
	a.hostRoutes()
	a.serverRoutes()
	a.backupRoutes()
	a.softwareRoutes()
	a.planRoutes()
	a.clusterRoutes()
	a.summaryRoutes()
	a.upkeepRoutes()
	a.rackRoutes()
	a.alertRoutes()
	a.versionRoutes()
	a.configRoutes()
	a.secretRoutes()
	a.recordRoutes()
	a.commandRoutes()
	a.programRoutes()
	a.operationRoutes()
	a.storeRoutes()
	a.storePlanRoutes()
	a.storeOperationRoutes()
	a.setupRoutes()
	a.blueprintRoutes()
	mux.HandleFunc("GET /healthz", a.health)
	mux.HandleFunc(client.Prefix+"/", noRoute)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(client.HeaderAPI, "v1")
		mux.ServeHTTP(w, r)
	})
}

func (a *api) health(w http.ResponseWriter, r *http.Request) {
	if err := a.DB.PingContext(r.Context()); err != nil {
		a.Log.Error("cannot reach the database", "error", err)
		http.Error(w, "cannot reach the database", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n")) // the client has gone if this fails
}

type reply[T any] struct{ Body T }

// answer registers a route that answers with a body.
func answer[In, Out any](a *api, route huma.Operation, handle func(context.Context, *In) (Out, error)) {
	route.Path = client.Prefix + route.Path
	huma.Register(a.huma, route, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, a.refusal(ctx, err)
		}
		release(ctx, &out)
		return &reply[Out]{Body: out}, nil
	})
}

// perform registers a route that answers with 204.
func perform[In any](a *api, route huma.Operation, handle func(context.Context, *In) error) {
	route.Path = client.Prefix + route.Path
	huma.Register(a.huma, route, func(ctx context.Context, in *In) (*struct{}, error) {
		if err := handle(ctx, in); err != nil {
			return nil, a.refusal(ctx, err)
		}
		return nil, nil
	})
}

// route takes a pattern such as "GET /hosts".
func route(id, pattern, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	// The server bounds how slowly a body may come, whatever its size.
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, BodyReadTimeout: -1}
}

// each converts a list, and never returns nil, so that JSON has [] and not null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// texts is each for a list that needs no converting.
func texts(items []string) []string { return append([]string{}, items...) }

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func listOf[From, To any](items []From, convert func(From) To) client.List[To] {
	return client.List[To]{Items: each(items, convert)}
}
