// Package access is the one place that decides whether a request of any front end may go ahead.
// It finds out who calls, applies the policy and the limits on rates, and writes the audit log.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"howdah.dev/howdah/internal/audit"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/limit"
)

const (
	// DefaultRate is how many requests a second a token may send. It can save up two seconds' worth.
	DefaultRate = 10_000
	// mostOpen bounds a user's requests that are under way, with long polls and event streams.
	mostOpen = 2000
	// These bound an address's requests without a valid token, and its refusals in the audit log.
	strangerRate, strangerBurst = 10, 1000
	refusalRate, refusalBurst   = 1, 1000
)

// ErrNoCredentials means that a request gave none.
var ErrNoCredentials = errors.New("this needs a token")

// Config is what a Gate works with.
type Config struct {
	DB   *db.DB
	Auth *auth.Service
	Log  *slog.Logger
	// Rate is DefaultRate unless given.
	Rate int
}

// Gate is safe for concurrent use.
type Gate struct {
	config                       Config
	callers, strangers, refusals *limit.Rate

	lock sync.Mutex
	open map[string]int
}

// New returns a gate.
func New(config Config) *Gate {
	rate := cmp.Or(config.Rate, DefaultRate)
	return &Gate{
		config: config, open: map[string]int{},
		callers:   limit.NewRate(float64(rate), 2*rate, fmt.Sprintf("a token may send %d requests a second", rate)),
		strangers: limit.NewRate(strangerRate, strangerBurst, "too many requests without a valid token have come from this address"),
		refusals:  limit.NewRate(refusalRate, refusalBurst, "too many refusals"),
	}
}

// Route is what a request asks for.
type Route struct {
	// Name is its entry in the policy.
	Name string
	// Cluster tells which one the request concerns, or "" for none. It may be nil, and may return db.ErrNotFound.
	Cluster func(context.Context) (string, error)
	// Passwords also accepts HTTP Basic.
	Passwords bool
}

// Admit returns the context with which a request that has come through Watch may go ahead. Its errors
// are ErrNoCredentials, auth.ErrDenied, auth.ErrForbidden, a *limit.TooOften, or the database's.
func (g *Gate) Admit(r *http.Request, route Route) (context.Context, error) {
	ctx, rule := auth.WithAddress(r.Context(), r.RemoteAddr), policy[route.Name]
	// A front end that was admitted calls the API for its caller, under its own entry in the log.
	if caller, nested := auth.Caller(ctx); nested {
		_, err := authorize(ctx, caller, rule, route, false)
		return ctx, err
	}
	v := visitIn(ctx)
	v.entry.Action, v.entry.Target, v.entry.Address = route.Name, r.URL.EscapedPath(), limit.Host(r.RemoteAddr)
	changes := r.Method != http.MethodGet && r.Method != http.MethodHead
	if v.logged = changes || rule == undeclared; rule == anyone {
		return ctx, g.strangers.Take(limit.Source(r.RemoteAddr))
	}

	caller, err := g.identify(ctx, r, route.Passwords)
	if errors.Is(err, auth.ErrDenied) || errors.Is(err, ErrNoCredentials) {
		return ctx, cmp.Or(g.strangers.Take(limit.Source(r.RemoteAddr)), err)
	} else if err != nil {
		return ctx, err
	}
	v.entry.User, v.entry.Token = caller.User, caller.ID
	if err := g.count(v, caller); err != nil {
		return ctx, err
	}
	if v.entry.Cluster, err = authorize(ctx, caller, rule, route, v.logged); err != nil {
		return ctx, err
	}
	// The entry comes first, so that no change is missing from the log after a crash.
	if v.logged {
		v.entry.Outcome = audit.Unknown
		v.entry.ID, err = audit.Add(ctx, g.config.DB, v.entry)
	}
	return auth.WithCaller(ctx, caller), err
}

func (g *Gate) identify(ctx context.Context, r *http.Request, passwords bool) (auth.Token, error) {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.config.Auth.Authenticate(ctx, secret)
	}
	user, password, given := r.BasicAuth()
	if !given || !passwords {
		return auth.Token{}, ErrNoCredentials
	}
	caller, err := g.config.Auth.AuthenticatePassword(ctx, user, password)
	if errors.Is(err, auth.ErrDenied) {
		visitIn(ctx).logged = true // a failed login, even if it was to read
		g.Claimed(ctx, user)
	}
	return caller, err
}

// Claimed notes whom a login is for, if there is such a user. Any other name may be a password in the wrong field.
func (g *Gate) Claimed(ctx context.Context, user string) {
	if _, err := g.config.Auth.User(ctx, user); err == nil {
		visitIn(ctx).entry.User = user
	}
}

func (g *Gate) count(v *visit, caller auth.Token) error {
	if err := g.callers.Take(caller.User + " " + caller.ID); err != nil {
		return err
	}
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.open[caller.User] >= mostOpen {
		return &limit.TooOften{Reason: fmt.Sprintf("a user can have %d requests under way", mostOpen)}
	}
	g.open[caller.User]++
	v.leave = func() {
		g.lock.Lock()
		defer g.lock.Unlock()
		if g.open[caller.User]--; g.open[caller.User] == 0 {
			delete(g.open, caller.User)
		}
	}
	return nil
}

// authorize also returns the route's cluster, if that had to be found out or is wanted.
func authorize(ctx context.Context, caller auth.Token, rule rule, route Route, wantCluster bool) (cluster string, err error) {
	if !wantCluster && (caller.Roles.Allow(auth.Administrator) && !caller.Narrowed || rule == viewer && caller.Roles.Allow(auth.Viewer)) {
		return "", nil
	}
	if route.Cluster != nil {
		cluster, err = route.Cluster(ctx)
	}
	missing := errors.Is(err, db.ErrNotFound)
	if err != nil && !missing {
		return "", err
	}
	switch {
	case rule == anyUser, rule == wholeUser && !caller.Narrowed:
		return cluster, nil
	case rule == wholeUser:
		return cluster, caller.Forbid("this needs a login, or a token without roles of its own")
	case rule == viewer && cluster == "":
		return cluster, caller.Require(auth.Viewer, "this")
	case rule == viewer:
		return cluster, caller.Require(auth.ViewerOf(cluster), "this")
	case (rule == operator || rule == operatorOfFile) && cluster != "":
		return cluster, caller.Require(auth.OperatorOf(cluster), "this")
	// The handler says what is missing, or finds the caller's own operation for a plan that has expired.
	case rule == operatorOfFile, rule == operator && missing:
		if !caller.Roles.OperateAny() {
			return cluster, caller.Forbid("this needs the role of an operator")
		}
		return cluster, nil
	}
	return cluster, caller.Require(auth.Administrator, "this")
}
