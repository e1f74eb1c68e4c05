package client

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// longestHoldUp is how long in all a request waits for a server that says it comes too often.
const longestHoldUp = 30 * time.Second

// send returns a response that is no refusal. The caller closes its body.
// It does not send a stream again, nor a password, whose owner should hear that it was slowed.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	switch r.body.(type) {
	case stream, Credentials, PasswordChange:
		return c.sendOnce(ctx, r)
	}
	for waited := time.Duration(0); ; {
		response, err := c.sendOnce(ctx, r)
		refusal, refused := errors.AsType[*Error](err)
		if !refused || refusal.RetryAfter <= 0 || refusal.RetryAfter > longestHoldUp-waited {
			return response, err
		}
		waited += refusal.RetryAfter
		if err := sleep(ctx, refusal.RetryAfter); err != nil {
			return nil, err
		}
	}
}
