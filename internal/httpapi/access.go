package httpapi

import (
	"context"
	"time"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/auth"
)

type byID struct {
	ID string `path:"id"`
}

func (a *api) accessRoutes() {
	login := route("login", "POST /login", "Trade a password for a token")
	login.Security = []map[string][]string{}
	answer(a, login, func(ctx context.Context, in *struct{ Body client.Credentials }) (client.Token, error) {
		return newToken(a.Auth.Login(ctx, in.Body.User, in.Body.Password))
	})

	link := route("login-by-link", "POST /login/link", "Trade a link token for a login")
	link.Security = login.Security
	answer(a, link, func(ctx context.Context, in *struct{ Body client.LinkLogin }) (client.Token, error) {
		return newToken(a.Auth.LoginByLink(ctx, in.Body.Secret))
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

	answer(a, route("create-token", "POST /tokens", "Make a join, API or link token"),
		func(ctx context.Context, in *struct{ Body client.TokenRequest }) (client.Token, error) {
			wanted := auth.Token{Kind: auth.Kind(in.Body.Kind), User: user(ctx), Host: in.Body.Host, Note: in.Body.Note}
			return newToken(a.Auth.CreateToken(ctx, wanted, time.Duration(in.Body.TTLSeconds)*time.Second))
		})

	answer(a, route("list-tokens", "GET /tokens", "List tokens"), func(ctx context.Context, _ *struct{}) (client.List[client.Token], error) {
		tokens, err := a.Auth.Tokens(ctx)
		return listOf(tokens, toToken), err
	})

	perform(a, route("revoke-token", "DELETE /tokens/{id}", "Revoke a token"), func(ctx context.Context, in *byID) error {
		return a.Auth.Revoke(ctx, in.ID)
	})
}

func toToken(t auth.Token) client.Token {
	return client.Token{ID: t.ID, Kind: string(t.Kind), User: t.User, Host: t.Host, Note: t.Note, CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt}
}

func newToken(secret string, t auth.Token, err error) (client.Token, error) {
	token := toToken(t)
	token.Secret = secret
	return token, err
}
