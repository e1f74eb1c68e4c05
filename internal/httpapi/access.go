package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
)

const largestLogin = 16 << 10

type byID struct {
	ID string `path:"id"`
}

// open describes a route that needs no token. It is package access that makes it so.
func open(route huma.Operation) huma.Operation {
	route.Security, route.MaxBodyBytes = []map[string][]string{}, largestLogin
	return route
}

func (a *api) accessRoutes() {
	answer(a, open(route("login", "POST /login", "Trade a password for a token")), func(ctx context.Context, in *struct{ Body client.Credentials }) (client.Token, error) {
		a.Gate.Claimed(ctx, in.Body.User)
		secret, token, err := a.Auth.Login(ctx, in.Body.User, in.Body.Password)
		return loggedIn(ctx, secret, token, err)
	})

	answer(a, open(route("login-by-link", "POST /login/link", "Trade a link token for a login")), func(ctx context.Context, in *struct{ Body client.LinkLogin }) (client.Token, error) {
		secret, token, err := a.Auth.LoginByLink(ctx, in.Body.Secret)
		return loggedIn(ctx, secret, token, err)
	})

	answer(a, route("get-own-token", "GET /token", "Describe the caller's token"), func(ctx context.Context, _ *struct{}) (client.Token, error) {
		return toToken(ownToken(ctx)), nil
	})

	perform(a, route("change-password", "PUT /password", "Change the caller's password"),
		func(ctx context.Context, in *struct{ Body client.PasswordChange }) error {
			if err := a.Auth.CheckPassword(ctx, user(ctx), in.Body.Current); err != nil {
				return err
			}
			return a.Auth.SetPassword(ctx, user(ctx), in.Body.New)
		})

	answer(a, route("create-token", "POST /tokens", "Make a join, API or link token"), a.createToken)

	answer(a, route("list-tokens", "GET /tokens", "List the caller's tokens, or for an administrator all"), func(ctx context.Context, _ *struct{}) (client.List[client.Token], error) {
		tokens, err := a.Auth.TokensFor(ctx, ownToken(ctx))
		return listOf(tokens, toToken), err
	})

	perform(a, route("revoke-token", "DELETE /tokens/{id}", "Revoke a token"), func(ctx context.Context, in *byID) error {
		tokens, err := a.Auth.TokensFor(ctx, ownToken(ctx))
		if err != nil {
			return err
		} else if !slices.ContainsFunc(tokens, func(t auth.Token) bool { return t.ID == in.ID }) {
			return fmt.Errorf("token %q: %w", in.ID, db.ErrNotFound)
		}
		return a.Auth.Revoke(ctx, in.ID)
	})

	a.oidcRoutes()
	a.userRoutes()
}

func (a *api) oidcRoutes() {
	noProvider := plainRefusal(http.StatusNotFound, "this server has no OIDC provider")

	answer(a, open(route("list-login-methods", "GET /login/methods", "Tell the ways to log in")), func(context.Context, *struct{}) (client.LoginMethods, error) {
		return client.LoginMethods{OIDC: a.OIDC != nil}, nil
	})

	answer(a, open(route("begin-oidc-login", "GET /login/oidc", "Begin a login at the OIDC provider")), func(ctx context.Context, _ *struct{}) (begun client.OIDCAttempt, err error) {
		if a.OIDC == nil {
			return begun, noProvider
		}
		begun.URL, begun.Attempt, err = a.OIDC.Begin(ctx)
		return begun, err
	})

	answer(a, open(route("finish-oidc-login", "POST /login/oidc", "Trade the provider's code for a login")), func(ctx context.Context, in *struct{ Body client.OIDCLogin }) (client.Token, error) {
		if a.OIDC == nil {
			return client.Token{}, noProvider
		}
		secret, token, err := a.OIDC.Finish(ctx, in.Body.Attempt, in.Body.State, in.Body.Code)
		return loggedIn(ctx, secret, token, err)
	})
}

func (a *api) createToken(ctx context.Context, in *struct{ Body client.TokenRequest }) (client.Token, error) {
	roles, err := auth.ParseRoles(in.Body.Roles...)
	if err != nil {
		return client.Token{}, err
	}
	wanted := auth.Token{Kind: auth.Kind(in.Body.Kind), User: user(ctx), Host: in.Body.Host, Note: in.Body.Note, Roles: roles}
	secret, token, err := a.Auth.CreateToken(ctx, wanted, time.Duration(in.Body.TTLSeconds)*time.Second)
	if err == nil {
		access.Note(ctx, "", strings.TrimSpace(fmt.Sprintf("%s token %s %s%s", token.Kind, token.ID, token.Roles, token.Host)))
	}
	return withSecret(token, secret), err
}

func loggedIn(ctx context.Context, secret string, t auth.Token, err error) (client.Token, error) {
	if err == nil {
		access.LoggedIn(ctx, t)
	}
	return withSecret(t, secret), err
}

func toToken(t auth.Token) client.Token {
	return client.Token{
		ID: t.ID, Kind: string(t.Kind), User: t.User, Roles: t.Roles.Strings(), Host: t.Host, Note: t.Note, CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt,
	}
}

func withSecret(t auth.Token, secret string) client.Token {
	token := toToken(t)
	token.Secret = secret
	return token
}
