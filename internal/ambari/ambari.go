// Package ambari serves the HTTP contract of Ambari's service store, and the calls of its API
// that scripts use every day. It translates, for package store and for Howdah's own API, and has
// no rules of its own.
package ambari

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"unicode/utf8"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/store"
)

// Prefix is where the contract lies on a server.
const Prefix = "/api/v1"

const schemaVersion = 1

// Domains is what the contract is a front end to.
type Domains struct {
	// API is Howdah's own, through which every call about a cluster goes.
	API   http.Handler
	DB    *db.DB
	Store *store.Store
	Auth  *auth.Service
	Gate  *access.Gate
	Log   *slog.Logger
}

type api struct {
	Domains
	mux *http.ServeMux
}

// request is one from a user who has logged in.
type request struct {
	*http.Request
	// replyHeader is the header of the response.
	replyHeader http.Header
}

// handler returns the body of a reply.
type handler func(ctx context.Context, r request) (any, error)

// New returns the handler of every path under Prefix.
func New(domains Domains) http.Handler {
	a := &api{Domains: domains, mux: http.NewServeMux()}
	a.inventoryRoutes()
	a.changeRoutes()
	a.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, Prefix+"/mpack") {
			a.automate(w, r)
			return
		}
		a.refuse(w, r, mpack.Errorf(mpack.NotFound, "there is no route %s %s, and %s/openapi.json lists Howdah's own API", r.Method, r.URL.EscapedPath(), client.Prefix))
	})
	return a.mux
}

// route takes a pattern such as "GET /mpacks", and the status of success.
func (a *api) route(pattern string, status int, handle handler) {
	method, path, _ := strings.Cut(pattern, " ")
	a.mux.HandleFunc(method+" "+Prefix+path, func(w http.ResponseWriter, r *http.Request) {
		r, err := a.admit(r, access.Route{Name: pattern})
		if err != nil {
			a.refuse(w, r, err)
			return
		}
		// Nothing has such a name, and PostgreSQL would fail rather than say so.
		if !utf8.ValidString(r.URL.Path) || strings.ContainsRune(r.URL.Path, 0) {
			a.refuse(w, r, mpack.Errorf(mpack.NotFound, "there is nothing at %s", r.URL.EscapedPath()))
			return
		}
		body, err := handle(r.Context(), request{Request: r, replyHeader: w.Header()})
		if err != nil {
			a.refuse(w, r, err)
			return
		}
		a.reply(w, r, status, body)
	})
}

// list is the form of every answer that has several things.
type list[T any] struct {
	SchemaVersion int `json:"schema_version"`
	Items         []T `json:"items"`
}

func listOf[T any](items []T, err error) (any, error) {
	return list[T]{SchemaVersion: schemaVersion, Items: orEmpty(items)}, err
}

func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
