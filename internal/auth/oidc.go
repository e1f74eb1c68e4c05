package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/digest"
)

const (
	// confirmationLifetime bounds how long someone who has left the provider keeps their tokens.
	confirmationLifetime = 30 * 24 * time.Hour
	providerTimeout      = 15 * time.Second
	// OIDCCallback is the path of the console to which the provider sends a browser back.
	OIDCCallback = "/login/oidc/callback"
)

// OIDCConfig names a provider, and says what its claims mean.
type OIDCConfig struct {
	Issuer, ClientID, ClientSecret string
	// RedirectURL ends in OIDCCallback.
	RedirectURL string
	// Scopes are asked for besides openid.
	Scopes []string
	// UserClaim gives a user's name. RolesClaim can reach into objects, as in realm_access.roles.
	UserClaim, RolesClaim string
	// Roles holds VALUE=ROLE, for the values of RolesClaim.
	Roles []string
}

// OIDC logs users in with the authorization code flow. An attempt is a secret that stays with the
// browser, and its state, nonce and PKCE verifier all follow from it, so the server stores nothing.
type OIDC struct {
	service *Service
	config  OIDCConfig
	roles   map[string]Roles
	web     *http.Client
	// provider is found at the first login, so that a server starts while its provider is down.
	provider atomic.Pointer[oidc.Provider]
}

// NewOIDC checks a config, without contacting the provider.
func (s *Service) NewOIDC(config OIDCConfig) (*OIDC, error) {
	config.UserClaim, config.RolesClaim = cmp.Or(config.UserClaim, "email"), cmp.Or(config.RolesClaim, "groups")
	switch {
	case !isSafeURL(config.Issuer):
		return nil, invalid("the OIDC issuer must be an https:// URL, not %q", config.Issuer)
	case !isSafeURL(config.RedirectURL) || !strings.HasSuffix(config.RedirectURL, OIDCCallback):
		return nil, invalid("the OIDC redirect URL must be the console's https:// URL followed by %s, not %q", OIDCCallback, config.RedirectURL)
	case config.ClientID == "":
		return nil, invalid("OIDC needs a client ID")
	case len(config.Roles) == 0:
		return nil, invalid("OIDC needs a role for some value of the claim %s, as in data-team=operator:analytics", config.RolesClaim)
	}
	o := &OIDC{service: s, config: config, roles: map[string]Roles{}, web: &http.Client{Timeout: providerTimeout}}
	for _, pair := range config.Roles {
		split := strings.LastIndex(pair, "=") // a group can be cn=admins,dc=example
		if split < 1 {
			return nil, invalid("write an OIDC role as VALUE=ROLE, not %q", pair)
		}
		role, err := ParseRoles(pair[split+1:])
		if err != nil {
			return nil, err
		}
		o.roles[pair[:split]] = append(o.roles[pair[:split]], role...)
	}
	return o, nil
}

func isSafeURL(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return false
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	return parsed.Scheme == "https" || parsed.Scheme == "http" && (address.IsLoopback() || parsed.Hostname() == "localhost")
}

func derived(attempt, purpose string) string { return digest.Of([]byte(purpose + " " + attempt)) }

func (o *OIDC) flow(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := o.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, o.web), o.config.Issuer); err != nil {
			return nil, nil, refusal{ErrProvider, fmt.Sprintf("cannot use the OIDC provider %s: %.300v", o.config.Issuer, err)}
		}
		o.provider.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: o.config.ClientID, ClientSecret: o.config.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: o.config.RedirectURL, Scopes: append([]string{oidc.ScopeOpenID}, o.config.Scopes...),
	}, nil
}

// Begin returns where to send a browser, and the attempt that it must bring back.
func (o *OIDC) Begin(ctx context.Context) (address, attempt string, _ error) {
	_, flow, err := o.flow(ctx)
	if err != nil {
		return "", "", err
	}
	attempt = rand.Text()
	return flow.AuthCodeURL(derived(attempt, "state"), oidc.Nonce(derived(attempt, "nonce")), oauth2.S256ChallengeOption(derived(attempt, "verifier"))), attempt, nil
}

// Finish trades the provider's code for a login.
func (o *OIDC) Finish(ctx context.Context, attempt, state, code string) (secret string, _ Token, _ error) {
	if attempt == "" || state != derived(attempt, "state") {
		return "", Token{}, denied("this login took too long, or was begun in another browser: begin again")
	}
	provider, flow, err := o.flow(ctx)
	if err != nil {
		return "", Token{}, err
	}
	answer, err := flow.Exchange(oidc.ClientContext(ctx, o.web), code, oauth2.VerifierOption(derived(attempt, "verifier")))
	// Only its code is passed on, since a provider's description can quote the client's secret.
	if refused, isRefusal := errors.AsType[*oauth2.RetrieveError](err); isRefusal {
		return "", Token{}, denied("the OIDC provider refused the login's code: %.100s", cmp.Or(refused.ErrorCode, refused.Response.Status))
	} else if err != nil {
		return "", Token{}, refusal{ErrProvider, fmt.Sprintf("cannot use the OIDC provider %s: %.300v", o.config.Issuer, err)}
	}
	signed, _ := answer.Extra("id_token").(string)
	identity, err := provider.Verifier(&oidc.Config{ClientID: o.config.ClientID}).Verify(ctx, signed)
	var claims map[string]any
	if err == nil {
		err = identity.Claims(&claims)
	}
	if err != nil {
		return "", Token{}, denied("cannot accept the OIDC provider's ID token: %.300v", err)
	}
	if identity.Nonce != derived(attempt, "nonce") {
		return "", Token{}, denied("the OIDC provider's ID token belongs to another login")
	}
	if claims, err = o.withUserInfo(ctx, provider, answer, identity.Subject, claims); err != nil {
		return "", Token{}, err
	}
	name, _ := claims[o.config.UserClaim].(string)
	switch {
	case name == "" || identity.Subject == "" || !plainText(identity.Subject):
		return "", Token{}, denied("the OIDC provider's answer lacks the claim %s, or its subject", o.config.UserClaim)
	case o.config.UserClaim == "email" && fmt.Sprint(claims["email_verified"]) == "false":
		return "", Token{}, denied("the OIDC provider has not verified the address %.130q", name)
	}
	return o.logIn(ctx, identity.Issuer+" "+identity.Subject, name, o.rolesIn(claims))
}

// logIn goes by the subject, so that nobody becomes another user by taking their name at the provider.
func (o *OIDC) logIn(ctx context.Context, subject, name string, roles Roles) (secret string, t Token, err error) {
	s := o.service
	err = s.db.InTx(ctx, func(tx db.Querier) error {
		err := tx.QueryRowContext(ctx, `SELECT name FROM users WHERE subject = $1`, subject).Scan(&name)
		if errors.Is(err, sql.ErrNoRows) && len(roles) > 0 {
			err = s.insertUser(ctx, tx, name, "", roles, sql.NullString{String: subject, Valid: true})
		}
		if errors.Is(err, ErrConflict) {
			return denied("the name %s belongs to another user, whom an administrator must remove first", name)
		} else if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		// Without a role this is still committed, which disarms the user's tokens.
		_, err = tx.ExecContext(ctx, `UPDATE users SET roles = $2, confirmed_at = $3 WHERE subject = $1`, subject, roles.String(), s.now().UnixMilli())
		if err == nil && len(roles) > 0 {
			secret, t, err = s.issueLogin(ctx, tx, name)
		}
		return err
	})
	if err == nil && len(roles) == 0 {
		err = denied("%.130q has no role here: no value of the claim %s gives one", name, o.config.RolesClaim)
	}
	return secret, t, err
}
