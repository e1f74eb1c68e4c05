package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	largestMessage = 4 << 20
	patience       = 3 * time.Second
)

// ErrOtherToken means that the pod was started before its cluster's Secret was made anew.
var ErrOtherToken = errors.New("the pod has another token")

// direct knows no proxy, keeps no connection to an address that another pod may get, and lets no pod send it elsewhere.
var direct = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Client is the controller's side of one runner. Every call can be repeated.
type Client struct{ Address, Token string }

// State asks how the instance is.
func (c Client) State(ctx context.Context) (state State, err error) {
	err = c.call(ctx, "/state", struct{}{}, &state)
	return state, err
}

// Prepare has empty data prepared, after which the instance starts.
func (c Client) Prepare(ctx context.Context, how Preparation) (outcome Outcome, err error) {
	err = c.call(ctx, "/prepare", how, &outcome)
	return outcome, err
}

// Hook runs a hook.
func (c Client) Hook(ctx context.Context, call HookCall) (outcome Outcome, err error) {
	err = c.call(ctx, "/hook", call, &outcome)
	return outcome, err
}

func (c Client) call(ctx context.Context, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.Address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := direct.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(io.LimitReader(response.Body, largestMessage)); err != nil {
		return err
	}
	if response.StatusCode == http.StatusUnauthorized {
		return ErrOtherToken
	} else if response.StatusCode != http.StatusOK {
		return errors.New(strings.TrimSpace(string(body)))
	}
	return json.Unmarshal(body, out)
}
