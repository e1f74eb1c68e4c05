package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"howdah.dev/howdah/client"
)

const (
	cookieLogin    = "howdah-login"
	cookieLanguage = "howdah-language"
	cookieTheme    = "howdah-theme"

	fieldToken = "token"
)

var themes = []string{"light", "dark"}

// secure also believes a proxy, since a lie could only make the cookies stricter.
func (v *visit) secure() bool {
	return v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https"
}

// cookieName has the prefix that keeps a sibling domain from planting the cookie.
func (v *visit) cookieName(name string) string {
	if v.secure() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	if found, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return found.Value
	}
	return ""
}

// setCookie removes one whose value is empty.
func (v *visit) setCookie(name, value string, until time.Time) {
	cookie := &http.Cookie{Name: v.cookieName(name), Value: value, Path: "/", HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode, MaxAge: -1}
	if value != "" {
		cookie.MaxAge = int(time.Until(until).Seconds())
	}
	http.SetCookie(v.w, cookie)
}

func (v *visit) identify() (err error) {
	v.login, err = v.api.OwnToken(v.ctx)
	return err
}

// formToken follows from the login, which it does not give away.
func (v *visit) formToken() string {
	sum := hmac.New(sha256.New, []byte(v.secret))
	sum.Write([]byte("howdah console form"))
	return hex.EncodeToString(sum.Sum(nil))
}

// checkFormToken takes an upload's from its first part, before any of the archive is read.
func (v *visit) checkFormToken() error {
	given := []byte(v.r.PostForm.Get(fieldToken))
	if v.parts != nil {
		if part, err := v.parts.NextPart(); err == nil && part.FormName() == fieldToken {
			given, _ = io.ReadAll(io.LimitReader(part, 4*sha256.Size)) // what is cut short does not match
		}
	}
	if !hmac.Equal(given, []byte(v.formToken())) {
		return &client.Error{Status: http.StatusForbidden, Message: v.t("Nothing was done, because the form is from an earlier login or from another site. Send it again.")}
	}
	return nil
}

func showLogin(v *visit) error {
	if link := v.field("link"); !v.posted() {
		known := v.identify() == nil
		if link != "" {
			// A link that is opened twice leads in, like the first time.
			if err := v.enter(v.api.LoginByLink(v.ctx, link)); !v.takeRefusal(err) {
				return err
			}
		}
		if known {
			return v.goTo(v.localPath("next", "/"))
		}
	}
	return showLoginForm(v)
}

func logIn(v *visit) error {
	return v.enter(v.api.Login(v.ctx, client.Credentials{User: v.field("user"), Password: v.r.PostForm.Get("password")}))
}

func (v *visit) enter(login client.Token, err error) error {
	if refusal, refused := errors.AsType[*client.Error](err); refused && refusal.Status == http.StatusUnauthorized {
		message := v.t("The user name or the password is wrong.")
		if !v.posted() {
			message = v.t("The link has been used, or has expired. `howdah console` prints another.")
		}
		return &client.Error{Status: http.StatusForbidden, Message: message}
	} else if err != nil {
		return err
	}
	v.setCookie(cookieLogin, login.Secret, login.ExpiresAt)
	return v.goTo(v.localPath("next", "/"))
}

func logOut(v *visit) error {
	if err := v.api.RevokeToken(v.ctx, v.login.ID); err != nil {
		return err
	}
	v.setCookie(cookieLogin, "", time.Time{})
	v.w.Header().Set("Clear-Site-Data", `"storage"`) // unsaved texts
	return v.goTo("/login")
}

// setPreferences forgets one that it does not know, which leaves it to the browser.
func setPreferences(v *visit) error {
	for name, known := range map[string][]string{cookieTheme: themes, cookieLanguage: {english, chinese}} {
		if value := v.field(name); v.r.PostForm.Has(name) {
			if !slices.Contains(known, value) {
				value = ""
			}
			v.setCookie(name, value, time.Now().AddDate(1, 0, 0))
		}
	}
	return v.goTo(v.localPath("next", "/"))
}
