package console

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"howdah.dev/howdah/client"
)

const (
	// cookieAttempt holds a login at the OIDC provider while it lasts, and the page to go to afterwards.
	cookieAttempt = "howdah-attempt"
	attemptLife   = 15 * time.Minute
	codeLife      = 5 * time.Minute
)

func (c *console) accessRoutes() {
	c.open("GET /login/oidc", beginOIDC, showLoginForm)
	c.open("GET /login/oidc/callback", finishOIDC, showLoginForm)
	c.form("/login/cli", showCode, makeCode)
	c.page("/audit", showAudit)
}

func showLoginForm(v *visit) error {
	methods, err := v.api.LoginMethods(v.ctx)
	if err != nil {
		return err
	}
	return v.show("login", page{Title: v.t("Log in"), Data: map[string]any{"Next": v.localPath("next", "/"), "OIDC": methods.OIDC}})
}

func beginOIDC(v *visit) error {
	begun, err := v.api.BeginOIDCLogin(v.ctx)
	if err != nil {
		return err
	}
	v.setCookie(cookieAttempt, url.Values{"attempt": {begun.Attempt}, "next": {v.localPath("next", "/")}}.Encode(), time.Now().Add(attemptLife))
	return v.goTo(begun.URL)
}

func finishOIDC(v *visit) error {
	kept, _ := url.ParseQuery(v.cookie(cookieAttempt)) // without it the API refuses
	v.setCookie(cookieAttempt, "", time.Time{})
	v.r.Form.Set("next", kept.Get("next"))
	if v.ticked("error") {
		return &client.Error{Status: http.StatusForbidden, Message: v.t("The provider did not log you in: %s", v.field("error")[:min(len(v.field("error")), 40)])}
	}
	login, err := v.api.FinishOIDCLogin(v.ctx, client.OIDCLogin{Attempt: kept.Get("attempt"), State: v.field("state"), Code: v.field("code")})
	if refusal, refused := errors.AsType[*client.Error](err); refused && refusal.Status == http.StatusUnauthorized {
		refusal.Status = http.StatusForbidden // to be shown, and not answered with another login
	}
	return v.enter(login, err)
}

func showCode(v *visit) error { return v.show("code", page{Title: v.t("Log in on the command line")}) }

func makeCode(v *visit) error {
	code, err := v.api.CreateToken(v.ctx, client.TokenRequest{Kind: client.TokenLink, TTLSeconds: int64(codeLife.Seconds())})
	if err != nil {
		return err
	}
	return v.show("code", page{Title: v.t("Log in on the command line"), Data: code.Secret})
}

func showAudit(v *visit) error {
	query := client.AuditQuery{User: v.field("user"), Cluster: v.field("cluster"), Limit: pageSize + 1}
	query.Before, _ = strconv.ParseInt(v.field("before"), 10, 64) // what is no number counts as not given
	if v.ticked("refused") {
		query.Outcome = "refused"
	}
	entries, err := v.api.Audit(v.ctx, query)
	if err != nil {
		return err
	}
	older := ""
	if len(entries) > pageSize {
		entries = entries[:pageSize]
		older = withQuery(v.r.URL.RequestURI(), "before", strconv.FormatInt(entries[pageSize-1].ID, 10))
	}
	return v.show("audit", page{Title: v.t("Audit log"), Section: "audit", Data: map[string]any{"Entries": entries, "Older": older}})
}

// acts reports whether to offer changes to the cluster in the path or, without one, to the server.
// This only spares a visitor the API's refusal.
func (v *visit) acts() bool { return v.login.Operates(v.target().Cluster) }
