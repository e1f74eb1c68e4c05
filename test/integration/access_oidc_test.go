package integration

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/auth"
)

// terseUser has only a subject in the ID token, and the rest at the UserInfo endpoint.
type terseUser struct {
	*mockoidc.MockUser
	info string
}

func (u terseUser) Userinfo([]string) ([]byte, error) { return []byte(u.info), nil }

func TestLoginThroughOIDC(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	check(t, err)
	t.Cleanup(func() { check(t, provider.Shutdown()) })
	s := newSite(t)
	s.config.Access.OIDC = auth.OIDCConfig{
		Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret, Scopes: []string{"email", "groups"},
		RedirectURL: "http://" + s.config.Listen + auth.OIDCCallback, Roles: []string{"cn=shop,dc=example=operator:shop", "staff=viewer"},
	}
	s.open()
	logIn := func(subject, email string, groups ...string) (browser, int, string) {
		provider.QueueUser(&mockoidc.MockUser{Subject: subject, Email: email, EmailVerified: true, Groups: groups})
		b := s.browser("")
		status, page := b.visit("/login/oidc?next=/login/cli", nil)
		return b, status, page
	}
	_, page := s.browser("").visit("/hosts", nil)
	wantText(t, page, `href="/login/oidc?next=%2Fhosts"`)

	b, _, page := logIn("1", "olga@example.com", "cn=shop,dc=example", "chess")
	wantText(t, page, "olga@example.com", "Show a code")
	_, page = b.visit("/login/cli", url.Values{"token": {b.token()}})
	login, err := s.client("").LoginByLink(s.ctx, regexp.MustCompile(`howdah_\w+`).FindString(page))
	check(t, err)
	wantEqual(t, "the command line's roles", login.Roles, []string{"operator:shop"})
	wantRefusal(t, s.api.SetPassword(s.ctx, "olga@example.com", userPassword), http.StatusBadRequest, "OIDC provider")
	wantRefusal(t, errorOf(s.api.Login(s.ctx, client.Credentials{User: "olga@example.com"})), http.StatusUnauthorized, "wrong user name")

	for _, refused := range []struct{ subject, email, group, reason string }{
		{"2", "admin", "staff", "belongs to another user"},
		{"3", "olga@example.com", "staff", "belongs to another user"},
		{"4", "", "staff", "lacks the claim email"},
		{"5", "guest@example.com", "chess", "has no role here"},
		{"1", "olga@example.com", "chess", "has no role here"},
	} {
		_, status, page := logIn(refused.subject, refused.email, refused.group)
		wantEqual(t, "the status", status, http.StatusForbidden)
		wantText(t, page, refused.reason)
	}
	wantRefusal(t, errorOf(s.client(login.Secret).Hosts(s.ctx)), http.StatusForbidden, "no role")

	for info, outcome := range map[string]string{
		`{"sub": "7", "email": "tess@example.com", "groups": ["staff"]}`:                          "Show a code",
		`{"sub": "7", "email": "tess@example.com", "groups": ["staff"], "email_verified": false}`: "has not verified",
		`{"sub": "8", "email": "tess@example.com", "groups": ["staff"]}`:                          "lacks the claim email",
		`<html>`: "UserInfo endpoint failed",
	} {
		provider.QueueUser(terseUser{&mockoidc.MockUser{Subject: "7"}, info})
		_, page := s.browser("").visit("/login/oidc?next=/login/cli", nil)
		wantText(t, page, outcome)
	}

	// Each of the three guards refuses a code that was got with another attempt's value.
	for parameter, reason := range map[string]string{"state": "another browser", "nonce": "another login", "code_challenge": "refused the login's code"} {
		own, err := s.api.BeginOIDCLogin(s.ctx)
		check(t, err)
		other, err := s.api.BeginOIDCLogin(s.ctx)
		check(t, err)
		pattern := regexp.MustCompile(`\b` + parameter + `=[^&]+`)
		provider.QueueUser(&mockoidc.MockUser{Subject: "6", Email: "sam@example.com", EmailVerified: true, Groups: []string{"staff"}})
		sent, err := http.NewRequestWithContext(s.ctx, http.MethodGet, pattern.ReplaceAllString(own.URL, pattern.FindString(other.URL)), nil)
		check(t, err)
		response, err := s.web().Transport.RoundTrip(sent)
		check(t, err)
		check(t, response.Body.Close())
		back, err := response.Location()
		check(t, err)
		_, err = s.api.FinishOIDCLogin(s.ctx, client.OIDCLogin{Attempt: own.Attempt, State: back.Query().Get("state"), Code: back.Query().Get("code")})
		wantRefusal(t, err, http.StatusUnauthorized, reason)
	}
}
