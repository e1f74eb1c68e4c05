package access

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"howdah.dev/howdah/internal/audit"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/limit"
)

const logTimeout = time.Minute

// visit is what is known about a request, and the writer of its answer.
type visit struct {
	http.ResponseWriter
	status int
	entry  audit.Entry
	// logged means that the request belongs in the audit log whatever its outcome.
	logged     bool
	retryAfter int
	leave      func()
	// settle writes the outcome, once.
	settle func()
}

type visitKey struct{}

func visitIn(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// Watch must surround every handler that calls Admit.
func (g *Gate) Watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{ResponseWriter: w, leave: func() {}}
		v.settle = func() { g.log(r.Context(), v) }
		defer func() { v.leave() }()
		next.ServeHTTP(v, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
		if v.status == 0 {
			v.WriteHeader(http.StatusOK)
		}
	})
}

// WriteHeader completes the entry first, so that whoever has an answer finds it in the log.
func (v *visit) WriteHeader(status int) {
	if v.status == 0 {
		v.status = status
		v.settle()
	}
	if status == http.StatusTooManyRequests {
		v.Header().Set("Retry-After", strconv.Itoa(max(v.retryAfter, 1)))
	}
	v.ResponseWriter.WriteHeader(status)
}

func (v *visit) Write(p []byte) (int, error) {
	if v.status == 0 {
		v.WriteHeader(http.StatusOK)
	}
	return v.ResponseWriter.Write(p)
}

func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

func (g *Gate) log(ctx context.Context, v *visit) {
	// A refused read counts if a known caller lacked a role. Expired logins would drown the log.
	if !v.logged && (v.status != http.StatusForbidden || v.entry.User == "") {
		return
	}
	switch v.status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		v.entry.Outcome = audit.Refused
	default:
		if v.entry.Outcome = audit.Done; v.status >= http.StatusBadRequest {
			v.entry.Outcome, v.entry.Detail = audit.Failed, cmp.Or(v.entry.Detail, http.StatusText(v.status))
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logTimeout)
	defer cancel()
	var err error
	if v.entry.ID != 0 {
		err = audit.Settle(ctx, g.config.DB, v.entry)
	} else if v.entry.Outcome == audit.Done || g.refusals.Take(limit.Source(v.entry.Address)) == nil {
		_, err = audit.Add(ctx, g.config.DB, v.entry)
	}
	if err != nil {
		g.config.Log.Error("cannot complete the audit log", "user", v.entry.User, "action", v.entry.Action, "outcome", v.entry.Outcome, "error", err)
	}
}

// Note adds to the audit log's entry what the path does not say. It must be given no secret.
func Note(ctx context.Context, cluster, detail string) {
	if v := visitIn(ctx); v.logged {
		v.entry.Cluster, v.entry.Detail = cmp.Or(cluster, v.entry.Cluster), detail
	}
}

// LoggedIn notes the token that a login has given.
func LoggedIn(ctx context.Context, t auth.Token) {
	v := visitIn(ctx)
	v.entry.User, v.entry.Token = t.User, t.ID
}

// Status returns that of an error about access or a rate, or else 0. The log gets the reason only of these,
// since other errors can quote what was sent.
func Status(ctx context.Context, err error) (status int) {
	tooOften, mustWait := errors.AsType[*limit.TooOften](err)
	switch {
	case mustWait:
		status, visitIn(ctx).retryAfter = http.StatusTooManyRequests, tooOften.Seconds()
	case errors.Is(err, auth.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, auth.ErrDenied), errors.Is(err, ErrNoCredentials):
		status = http.StatusUnauthorized
	default:
		return 0
	}
	visitIn(ctx).entry.Detail = err.Error()
	return status
}
