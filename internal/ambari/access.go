package ambari

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/store"
)

// rebuff is the form of Ambari's errors outside the store's envelope.
type rebuff struct {
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func (r *rebuff) Error() string { return r.Message }

// authenticate returns the user's name. Every user is an administrator.
func (a *api) authenticate(r *http.Request) (string, error) {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token, err := a.Auth.Authenticate(r.Context(), secret)
		return token.User, deniedAs(http.StatusUnauthorized, err)
	}
	// Ambari answers a failed login with 403 and no challenge.
	user, password, given := r.BasicAuth()
	if !given {
		return "", &rebuff{http.StatusForbidden, "this needs a user name and password, or a token"}
	}
	if err := a.Auth.CheckPassword(r.Context(), user, password); err != nil {
		return "", deniedAs(http.StatusForbidden, err)
	}
	// A browser can be led to send a remembered password, but not to add a header.
	if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Header.Values("X-Requested-By") == nil {
		return "", &rebuff{http.StatusBadRequest, "as a guard against CSRF, a write needs the header X-Requested-By, with any value"}
	}
	return user, nil
}

func deniedAs(status int, err error) error {
	if errors.Is(err, auth.ErrDenied) {
		return &rebuff{status, err.Error()}
	}
	return err
}

func (a *api) caller(ctx context.Context, r request) (store.Caller, error) {
	id, err := a.Auth.UserID(ctx, r.user)
	return store.Caller{ID: id, Name: r.user}, err
}
