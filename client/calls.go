package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Healthy returns nil if the server answers and can reach its database.
func (c *Client) Healthy(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodGet, path: "/healthz", outsideAPI: true}, nil)
}

// Login trades a password for a token that lasts some hours.
func (c *Client) Login(ctx context.Context, credentials Credentials) (Token, error) {
	return call[Token](ctx, c, request{method: http.MethodPost, path: "/login", body: credentials})
}

// LoginByLink uses up a link token, and returns what Login would.
func (c *Client) LoginByLink(ctx context.Context, secret string) (Token, error) {
	return call[Token](ctx, c, request{method: http.MethodPost, path: "/login/link", body: LinkLogin{Secret: secret}})
}

// ConsoleLink returns a URL that logs a browser in as the caller, once and within its lifetime.
func (c *Client) ConsoleLink(ctx context.Context, lifetime time.Duration) (string, error) {
	token, err := c.CreateToken(ctx, TokenRequest{Kind: TokenLink, TTLSeconds: int64(lifetime.Seconds())})
	if err != nil {
		return "", err
	}
	return c.Server() + "/login?link=" + token.Secret, nil
}

// OwnToken describes the token with which the client was made.
func (c *Client) OwnToken(ctx context.Context) (Token, error) { return get[Token](ctx, c, "/token") }

// ChangePassword changes the caller's password, which ends their logins.
func (c *Client) ChangePassword(ctx context.Context, change PasswordChange) error {
	return c.do(ctx, request{method: http.MethodPut, path: "/password", body: change}, nil)
}

// CreateToken makes a token. Its Secret cannot be had again.
func (c *Client) CreateToken(ctx context.Context, wanted TokenRequest) (Token, error) {
	return call[Token](ctx, c, request{method: http.MethodPost, path: "/tokens", body: wanted})
}

// Tokens lists the tokens that have not expired.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) { return list[Token](ctx, c, "/tokens") }

// RevokeToken ends a token. Hosts that joined with it stay.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: join("tokens", id)}, nil)
}

// Hosts lists the hosts that have joined.
func (c *Client) Hosts(ctx context.Context) ([]Host, error) { return list[Host](ctx, c, "/hosts") }

// RemoveHost forgets a host, and refuses its agent from then on.
func (c *Client) RemoveHost(ctx context.Context, name string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: join("hosts", name)}, nil)
}

// Clusters returns the condition of every cluster.
func (c *Client) Clusters(ctx context.Context) ([]Cluster, error) {
	return list[Cluster](ctx, c, "/clusters")
}

// Cluster returns the condition of one cluster.
func (c *Client) Cluster(ctx context.Context, name string) (Cluster, error) {
	return get[Cluster](ctx, c, join("clusters", name))
}

// Target is a whole cluster or, if Service is set, one service of it.
type Target struct{ Cluster, Service string }

func (t Target) path(verb string) string {
	if t.Service == "" {
		return join("clusters", t.Cluster, verb)
	}
	return join("clusters", t.Cluster, "services", t.Service, verb)
}

// Start starts services in their order.
func (c *Client) Start(ctx context.Context, target Target) (Operation, error) {
	return c.submit(ctx, target.path("start"), nil)
}

// Stop stops services, and keeps them down until Start.
func (c *Client) Stop(ctx context.Context, target Target) (Operation, error) {
	return c.submit(ctx, target.path("stop"), nil)
}

// Selection is some of a cluster's instances.
type Selection struct {
	Instances []string `json:"instances" doc:"Each is SERVICE, SERVICE/COMPONENT or SERVICE/COMPONENT@HOST."`
}

// StartInstances starts some instances in their order.
func (c *Client) StartInstances(ctx context.Context, cluster string, some Selection) (Operation, error) {
	return c.submit(ctx, join("clusters", cluster, "instances", "start"), some)
}

// StopInstances stops some instances. Unless that stops all of a service, the next apply starts them again.
func (c *Client) StopInstances(ctx context.Context, cluster string, some Selection) (Operation, error) {
	return c.submit(ctx, join("clusters", cluster, "instances", "stop"), some)
}

// Check runs the services' own tests.
func (c *Client) Check(ctx context.Context, target Target) (Operation, error) {
	return c.submit(ctx, target.path("check"), nil)
}

// LogRequest names an instance, and the part of its output to read.
type LogRequest struct {
	Cluster, Service, Component, Host string
	// Lines is how many of the last lines to return, unless From is set.
	Lines int
	// From is the Offset of an earlier Log.
	From *int64
}

// Log reads an instance's output.
func (c *Client) Log(ctx context.Context, wanted LogRequest) (Log, error) {
	query := url.Values{"lines": {strconv.Itoa(wanted.Lines)}}
	if wanted.From != nil {
		query.Set("from", strconv.FormatInt(*wanted.From, 10))
	}
	path := join("clusters", wanted.Cluster, "services", wanted.Service, "components", wanted.Component, "hosts", wanted.Host, "log")
	return get[Log](ctx, c, path+"?"+query.Encode())
}
