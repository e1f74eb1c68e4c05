package instance

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/secret"
)

const (
	setupVerb = "setup"

	// A service that has just become healthy may need a few seconds to accept an action.
	actionTries      = 6
	firstActionRetry = 200 * time.Millisecond
	actionTimeout    = time.Minute
)

// Act calls a capability, for no instance in particular.
func (h *Host) Act(ctx context.Context, action render.Action, values secret.Values) error {
	if action.Run != nil {
		return errors.New("cannot run a command without an instance to run it in")
	}
	return h.call(ctx, "carry out", action, values)
}

func (s *supervisor) setUp(ctx context.Context, progress Progress) (err error) {
	r := s.snapshot()
	for _, action := range r.Instance.Setup {
		if action.Run == nil {
			progress.say("setting up: " + action.Capability)
			err = s.host.call(ctx, "set up", action, r.Secrets)
		} else {
			progress.say("setting up")
			err = persist(ctx, func() error {
				_, err := s.runAnew(ctx, setupVerb, *action.Run)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// capability finds an action's, and fills in the secrets of its arguments.
func (h *Host) capability(action render.Action, values secret.Values) (do capability.Func, with map[string]string, err error) {
	if do = h.config.Capabilities[action.Capability]; do == nil {
		return nil, nil, missingCapability(action.Capability)
	}
	with, err = fillMap(values, action.With)
	return do, with, err
}

func (h *Host) call(ctx context.Context, verb string, action render.Action, values secret.Values) error {
	do, with, err := h.capability(action, values)
	if do == nil {
		return err
	}
	if err == nil {
		err = persist(ctx, func() (err error) {
			// The keeper calls capabilities too, and a bug in one must not end the agent.
			defer func() {
				if cause := recover(); cause != nil {
					err = backoff.Permanent(fmt.Errorf("the agent has a bug: %v", cause))
				}
			}()
			ctx, cancel := context.WithTimeout(ctx, actionTimeout)
			defer cancel()
			_, err = do(ctx, capability.Call{With: with, Report: func(string, int64, int64) {}})
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot %s %s: %w", verb, action.Capability, err)
	}
	return nil
}

func persist(ctx context.Context, try func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() },
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: firstActionRetry, Multiplier: 2, MaxInterval: 4 * time.Second}),
		backoff.WithMaxTries(actionTries), backoff.WithMaxElapsedTime(actionTimeout))
	return err
}
