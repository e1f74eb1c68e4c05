package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"howdah.dev/howdah/client"
)

// slowing refuses one request for each of its waits, in seconds, and then answers.
type slowing struct{ waits []int }

func (s *slowing) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if len(s.waits) > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(s.waits[0]))
		w.WriteHeader(http.StatusTooManyRequests)
		s.waits = s.waits[1:]
	}
	_, err := w.WriteString("{}")
	return w.Result(), err
}

func TestAClientWaitsHalfAMinuteInAll(t *testing.T) {
	read := func(ctx context.Context, api *client.Client) (client.Token, error) { return api.OwnToken(ctx) }
	logIn := func(ctx context.Context, api *client.Client) (client.Token, error) {
		return api.Login(ctx, client.Credentials{})
	}
	for _, c := range []struct {
		call    func(context.Context, *client.Client) (client.Token, error)
		waits   []int
		waited  time.Duration
		refused bool
	}{
		{read, []int{20, 10}, 30 * time.Second, false},
		{read, []int{20, 11}, 20 * time.Second, true},
		{logIn, []int{1}, 0, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			api, err := client.New(client.Config{Server: "127.0.0.1:1", HTTP: &http.Client{Transport: &slowing{c.waits}}})
			if err != nil {
				t.Fatal(err)
			}
			began := time.Now()
			_, err = c.call(t.Context(), api)
			if _, refused := errors.AsType[*client.Error](err); refused != c.refused || time.Since(began) != c.waited {
				t.Errorf("told to wait %v: got %v after %s", c.waits, err, time.Since(began))
			}
		})
	}
}
