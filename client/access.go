package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// The roles that name no cluster. The others are viewer:CLUSTER and operator:CLUSTER.
const (
	RoleViewer        = "viewer"
	RoleAdministrator = "administrator"
)

// Administers reports whether a token that OwnToken or a login has described is an administrator's.
func (t Token) Administers() bool { return slices.Contains(t.Roles, RoleAdministrator) }

// Operates reports whether such a token may change a cluster.
func (t Token) Operates(cluster string) bool {
	return t.Administers() || slices.Contains(t.Roles, "operator:"+cluster)
}

// User describes a user.
type User struct {
	Name      string    `json:"name"`
	Roles     []string  `json:"roles"`
	Disabled  bool      `json:"disabled"`
	OIDC      bool      `json:"oidc" doc:"The user logs in through the OIDC provider, which gives the roles."`
	CreatedAt time.Time `json:"created_at"`
}

// UserRequest asks for a user who logs in with a password.
type UserRequest struct {
	Name     string   `json:"name"`
	Password string   `json:"password"`
	Roles    []string `json:"roles" minItems:"1" doc:"viewer, viewer:CLUSTER, operator:CLUSTER or administrator."`
}

// UserChange leaves as it is what it does not give.
type UserChange struct {
	Roles    []string `json:"roles,omitempty" minItems:"1" doc:"Replaces all of the user's roles."`
	Disabled *bool    `json:"disabled,omitempty"`
}

// NewPassword is what an administrator sets.
type NewPassword struct {
	Password string `json:"password"`
}

// Users lists the users by name.
func (c *Client) Users(ctx context.Context) ([]User, error) { return list[User](ctx, c, "/users") }

// AddUser makes a user.
func (c *Client) AddUser(ctx context.Context, wanted UserRequest) (User, error) {
	return call[User](ctx, c, request{method: http.MethodPost, path: "/users", body: wanted})
}

// ChangeUser takes effect at once, also for the user's tokens.
func (c *Client) ChangeUser(ctx context.Context, name string, change UserChange) (User, error) {
	return call[User](ctx, c, request{method: http.MethodPatch, path: join("users", name), body: change})
}

// SetPassword replaces a user's password, which ends their logins.
func (c *Client) SetPassword(ctx context.Context, name, password string) error {
	return c.do(ctx, request{method: http.MethodPut, path: join("users", name, "password"), body: NewPassword{password}}, nil)
}

// RemoveUser also ends all of the user's tokens.
func (c *Client) RemoveUser(ctx context.Context, name string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: join("users", name)}, nil)
}

// RevokeHost refuses a host's certificates and cuts its connection. The host stays in its clusters.
func (c *Client) RevokeHost(ctx context.Context, name string) error {
	return c.do(ctx, request{method: http.MethodPost, path: join("hosts", name, "revoke")}, nil)
}

// LoginMethods says which ways there are besides a password.
type LoginMethods struct {
	OIDC bool `json:"oidc"`
}

// OIDCAttempt is a login that has begun.
type OIDCAttempt struct {
	URL     string `json:"url" doc:"Where to send the browser."`
	Attempt string `json:"attempt" doc:"A secret to keep with that browser until it comes back."`
}

// OIDCLogin is an attempt, with what the provider has added to the URL to which it sent the browser back.
type OIDCLogin struct {
	Attempt string `json:"attempt"`
	State   string `json:"state"`
	Code    string `json:"code"`
}

// LoginMethods needs no token.
func (c *Client) LoginMethods(ctx context.Context) (LoginMethods, error) {
	return get[LoginMethods](ctx, c, "/login/methods")
}

// BeginOIDCLogin needs no token.
func (c *Client) BeginOIDCLogin(ctx context.Context) (OIDCAttempt, error) {
	return get[OIDCAttempt](ctx, c, "/login/oidc")
}

// FinishOIDCLogin returns what Login would.
func (c *Client) FinishOIDCLogin(ctx context.Context, login OIDCLogin) (Token, error) {
	return call[Token](ctx, c, request{method: http.MethodPost, path: "/login/oidc", body: login})
}

// AuditEntry is one change, login or refusal.
type AuditEntry struct {
	ID      int64     `json:"id" doc:"Rises with time."`
	Time    time.Time `json:"time"`
	User    string    `json:"user,omitempty" doc:"Absent if the caller is unknown."`
	TokenID string    `json:"token_id,omitempty"`
	Address string    `json:"address,omitempty"`
	Action  string    `json:"action" doc:"Mostly the ID of a route."`
	Target  string    `json:"target" doc:"Mostly the path of the request."`
	Cluster string    `json:"cluster,omitempty"`
	Outcome string    `json:"outcome" doc:"done, refused, failed, or unknown while it is under way and after a crash."`
	Detail  string    `json:"detail,omitempty"`
}

// AuditQuery chooses entries. What is empty chooses all.
type AuditQuery struct {
	User, Cluster, Outcome string
	Since                  time.Time
	// Before is the ID of the last entry of the page before.
	Before int64
	// Limit is 100 unless given.
	Limit int
}

// Audit reads the audit log, newest first.
func (c *Client) Audit(ctx context.Context, wanted AuditQuery) ([]AuditEntry, error) {
	query := url.Values{"user": {wanted.User}, "cluster": {wanted.Cluster}, "outcome": {wanted.Outcome}, "before": {strconv.FormatInt(wanted.Before, 10)}}
	if !wanted.Since.IsZero() {
		query.Set("since", wanted.Since.Format(time.RFC3339Nano))
	}
	if wanted.Limit != 0 {
		query.Set("limit", strconv.Itoa(wanted.Limit))
	}
	return list[AuditEntry](ctx, c, "/audit?"+query.Encode())
}
