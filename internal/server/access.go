package server

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/audit"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/httpapi"
	"howdah.dev/howdah/internal/limit"
)

const (
	// largestHeader has room for a pack's signature, and for the cookies of a proxy.
	largestHeader = 64 << 10
	// clientPatience is how long a body or an answer may stand still.
	clientPatience = time.Minute
)

// AccessConfig says how users get in.
type AccessConfig struct {
	// OIDC is not used without an issuer.
	OIDC auth.OIDCConfig
	// TrustedProxies are believed about their clients' addresses.
	TrustedProxies []netip.Prefix
	// RequestRate is access.DefaultRate unless given.
	RequestRate int
}

func guard(d *httpapi.Domains, config AccessConfig) (err error) {
	if config.RequestRate < 0 {
		return errors.New("the rate of requests cannot be negative")
	}
	d.Gate = access.New(access.Config{DB: d.DB, Auth: d.Auth, Log: d.Log, Rate: config.RequestRate})
	if config.OIDC.Issuer != "" {
		d.OIDC, err = d.Auth.NewOIDC(config.OIDC)
	}
	return err
}

// surround is for the handler of the users' listener.
func (c AccessConfig) surround(routes http.Handler) http.Handler {
	return limit.Steady(access.BehindProxies(routes, c.TrustedProxies), clientPatience)
}

func resetPassword(ctx context.Context, database *db.DB, user, password string) error {
	users, err := auth.New(ctx, database)
	if err != nil {
		return err
	}
	if err := users.SetPassword(ctx, user, password); err != nil {
		return err
	}
	if _, err := users.ChangeUser(ctx, user, auth.UserChange{Disabled: new(false)}); err != nil {
		return err
	}
	_, err = audit.Add(ctx, database, audit.Entry{Action: "reset-password", Target: user, Outcome: audit.Done, Detail: "with direct access to the database"})
	return err
}
