package operation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"howdah.dev/howdah/internal/db"
)

// launch calls the handler of a step that is stored as running. Exactly one result follows.
func (r *run) launch(ctx context.Context, i int, resumed bool) {
	n := &r.schedule.nodes[i]
	key := n.step.Key
	r.progress.open(key)
	attempt := Attempt{OperationID: r.id, Snapshot: r.snapshot, Step: n.step, Input: n.input, Resumed: resumed, Report: func(p Progress) {
		if r.progress.report(key, p) {
			r.engine.watchers.notify(r.id)
		}
	}}
	go func() {
		ended := result{numberedStep: numberedStep{node: i}} // has no state after a panic or runtime.Goexit
		defer func() {
			if ended.State == "" {
				ended.Step, _ = conclude(ctx, attempt.Step, Outcome{}, panicFailure(recover()))
			}
			if ended.Failure != nil {
				r.log.Warn("step "+string(ended.State), "step", key, "reason", ended.Failure.Message)
			}
			r.results <- ended
		}()
		outcome, err := r.call(ctx, attempt)
		ended.Step, ended.pause = conclude(ctx, attempt.Step, outcome, err)
	}()
}

func (r *run) call(ctx context.Context, attempt Attempt) (Outcome, error) {
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	handler := r.engine.handler(attempt.Step.Kind)
	if handler == nil {
		return Outcome{}, &Failure{
			Message: fmt.Sprintf("cannot run a step of kind %q: this server does not know it", attempt.Step.Kind),
			Hint:    "Another version of Howdah accepted this operation. Plan and apply the change again.",
		}
	}
	return handler(ctx, attempt)
}

// conclude returns the step as its handler left it, and the phase that a paused one asks for.
func conclude(ctx context.Context, step Step, outcome Outcome, err error) (Step, Phase) {
	pause, paused := errors.AsType[*Pause](err)
	switch cause := context.Cause(ctx); {
	case err == nil:
		step.State = Done
	case cause == nil && paused:
		step.State, step.Failure, step.Output = Paused, asFailure(err), storable(outcome.Output)
		return step, pause.Phase
	case cause == nil:
		step.State, step.Failure = StepFailed, asFailure(err)
	case errors.Is(cause, ErrCancelled):
		step.State = StepCancelled
		if !errors.Is(err, ErrCancelled) && !errors.Is(err, context.Canceled) {
			step.Failure = asFailure(err)
		}
	default:
		return step, "" // the shutdown may have caused the error, so the step is left to be resumed
	}
	step.Note, step.Output, step.EndedAt = storable(outcome.Note), storable(outcome.Output), now()
	return step, ""
}

// asFailure keeps the whole message of err, and the details of a Failure that it wraps.
func asFailure(err error) *Failure {
	failure := &Failure{Message: storable(err.Error())}
	if detailed, ok := errors.AsType[*Failure](err); ok {
		failure.Hint, failure.LogPath = storable(detailed.Hint), storable(detailed.LogPath)
		failure.Code, failure.Details = detailed.Code, detailed.Details
		for _, line := range detailed.Log {
			failure.Log = append(failure.Log, storable(line))
		}
	}
	if db.IsFull(err) {
		failure.Message = "the disk of the server's database is full: " + failure.Message
		failure.Hint = cmp.Or(failure.Hint, "Make room there, and run the command again.")
	}
	return failure
}

func panicFailure(value any) *Failure {
	return &Failure{
		Message: fmt.Sprintf("the step panicked: %v", value),
		Hint:    "This is a bug in Howdah. Please report it with the stack trace.",
		Log:     strings.Split(strings.TrimSpace(string(debug.Stack())), "\n"),
	}
}
