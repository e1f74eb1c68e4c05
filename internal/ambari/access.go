package ambari

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/store"
)

// rebuff is the form of Ambari's errors outside the store's envelope.
type rebuff struct {
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func (r *rebuff) Error() string { return r.Message }

// admit returns the request with its caller in the context.
func (a *api) admit(r *http.Request, route access.Route) (*http.Request, error) {
	route.Passwords = true
	ctx, err := a.Gate.Admit(r, route)
	_, _, byPassword := r.BasicAuth()
	switch status := access.Status(ctx, err); {
	// Ambari answers a failed login with 403 and no challenge.
	case errors.Is(err, access.ErrNoCredentials):
		return r, &rebuff{http.StatusForbidden, "this needs a user name and password, or a token"}
	case status == http.StatusUnauthorized && byPassword:
		return r, &rebuff{http.StatusForbidden, err.Error()}
	case status != 0:
		return r, &rebuff{status, err.Error()}
	// A browser can be led to send a remembered password, but not to add a header.
	case err == nil && byPassword && r.Method != http.MethodGet && r.Method != http.MethodHead && r.Header.Values("X-Requested-By") == nil:
		return r, &rebuff{http.StatusBadRequest, "as a guard against CSRF, a write needs the header X-Requested-By, with any value"}
	}
	return r.WithContext(ctx), err
}

// routeOf is for a call outside the store. Each request that it makes of Howdah's API is judged again.
func routeOf(r *http.Request) access.Route {
	if r.Method == http.MethodGet {
		return access.Route{Name: access.AmbariRead}
	}
	return access.Route{Name: access.AmbariChange, Cluster: func(context.Context) (string, error) {
		below, inCluster := strings.CutPrefix(r.URL.Path, Prefix+"/clusters/")
		if !inCluster {
			return "", nil
		}
		name, _, _ := strings.Cut(below, "/")
		return blueprint.ClusterName(name), nil
	}}
}

func (a *api) caller(ctx context.Context) (store.Caller, error) {
	token, _ := auth.Caller(ctx)
	id, err := a.Auth.UserID(ctx, token.User)
	return store.Caller{ID: id, Name: token.User}, err
}
