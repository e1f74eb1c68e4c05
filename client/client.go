// Package client is the Go client of Howdah's HTTP API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Prefix is where the API lies on a server.
const Prefix = "/api/howdah/v1"

// HeaderAPI is set in each of the API's answers, which tells them from a proxy's or a stranger's.
const HeaderAPI = "Howdah-Api"

const (
	retryPause    = 500 * time.Millisecond
	submitRetries = 20
)

// List is the form of every answer that has several things.
type List[T any] struct {
	Items []T `json:"items"`
}

// Config says how to reach a server.
type Config struct {
	// Server is a URL. A bare host:port means HTTP on loopback, and HTTPS elsewhere.
	// The servers of one installation can be listed with commas. The next is used when one fails to answer.
	Server string
	// Token is a login or API token. Only the ways to log in and Healthy work without one.
	Token string
	// HTTP defaults to http.DefaultClient.
	HTTP *http.Client
}

// Client talks to one installation. It is safe for concurrent use.
type Client struct {
	config  Config
	servers []string
	// turn rises whenever the server in use fails to answer.
	turn atomic.Int64
}

// New returns a client, without contacting a server.
func New(config Config) (*Client, error) {
	servers, err := parseServers(config.Server)
	if err != nil {
		return nil, err
	}
	config.Token = strings.TrimSpace(config.Token)
	if config.HTTP == nil {
		config.HTTP = http.DefaultClient
	}
	return &Client{config: config, servers: servers}, nil
}

type request struct {
	method, path string
	// body is sent as it is if it is a stream, as YAML if it is a []byte, and otherwise as JSON.
	body   any
	header http.Header
	// outsideAPI leaves Prefix off the path.
	outsideAPI bool
}

// stream is a body that is sent as it is read. A size of 0 is unknown.
type stream struct {
	io.Reader
	size int64
}

func join(parts ...string) (path string) {
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}

func call[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	err = c.do(ctx, r, &answer)
	return answer, err
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, path: path})
}

func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	answer, err := get[List[T]](ctx, c, path)
	return answer.Items, err
}

type keyInContext struct{}

// WithIdempotencyKey has the call that is given the context start its operation under this key, and not a random one.
// A repeat, even by another process, then returns the first operation.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, keyInContext{}, key)
}

// submit repeats a request whose answer was lost. Its key makes that start one operation only.
func (c *Client) submit(ctx context.Context, path string, body any) (Operation, error) {
	key, _ := ctx.Value(keyInContext{}).(string)
	r := request{method: http.MethodPost, path: path, body: body, header: http.Header{"Idempotency-Key": {cmp.Or(key, rand.Text())}}}
	for attempt := 0; ; attempt++ {
		operation, err := call[Operation](ctx, c, r)
		if !errors.Is(err, ErrUnreachable) || attempt == 0 && neverSent(err) || attempt == submitRetries || sleep(ctx, retryPause) != nil {
			return operation, err
		}
	}
}

func (c *Client) sendOnce(ctx context.Context, r request) (*http.Response, error) {
	response, err := c.reach(ctx, r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return nil, c.refusal(ctx, response, body)
}

// reach tries each server once, as long as it is safe to send the request again.
func (c *Client) reach(ctx context.Context, r request) (*http.Response, error) {
	for left := len(c.servers) - 1; ; left-- {
		turn := c.turn.Load()
		sent, err := c.prepare(ctx, c.serverAt(turn), r)
		if err != nil {
			return nil, err
		}
		response, err := c.config.HTTP.Do(sent)
		if err == nil {
			return response, nil
		}
		failure := c.unreachable(ctx, errors.Unwrap(err))
		if ctx.Err() != nil {
			return nil, failure
		}
		if c.turn.CompareAndSwap(turn, turn+1); left == 0 || r.method != http.MethodGet && !neverSent(err) {
			return nil, failure
		}
	}
}

func (c *Client) do(ctx context.Context, r request, answer any) error {
	response, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // it has been read
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return c.unreachable(ctx, err)
	case answer == nil:
		return nil
	}
	if err := json.Unmarshal(body, answer); err != nil {
		return fmt.Errorf("cannot read the answer of %s: %w", c.Server(), err)
	}
	return nil
}

func (c *Client) prepare(ctx context.Context, server string, r request) (*http.Request, error) {
	content, contentType, err := encode(r.body)
	if err != nil {
		return nil, err
	}
	if !r.outsideAPI {
		r.path = Prefix + r.path
	}
	sent, err := http.NewRequestWithContext(ctx, r.method, server+r.path, content)
	if err != nil {
		return nil, err
	}
	if streamed, ok := r.body.(stream); ok {
		sent.ContentLength = streamed.size
	}
	maps.Copy(sent.Header, r.header)
	if contentType != "" {
		sent.Header.Set("Content-Type", contentType)
	}
	if c.config.Token != "" {
		sent.Header.Set("Authorization", "Bearer "+c.config.Token)
	}
	return sent, nil
}

func encode(body any) (content io.Reader, contentType string, err error) {
	switch body := body.(type) {
	case nil:
		return http.NoBody, "", nil
	case stream:
		return body, "application/octet-stream", nil
	case []byte:
		return bytes.NewReader(body), "application/yaml", nil
	case textual:
		if err := body.checkTexts(); err != nil {
			return nil, "", err
		}
	}
	encoded, err := json.Marshal(body)
	return bytes.NewReader(encoded), "application/json", err
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
