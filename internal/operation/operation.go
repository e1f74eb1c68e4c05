// Package operation runs every change that Howdah makes. An operation is stored
// data: a graph of steps, run as parallel as their needs allow and resumed after
// a crash. The engine knows kinds of steps, never services.
//
//	ACCEPTED --> PREPARING --> PUBLISHING --> SUCCEEDED or FAILED
//	    |            |             |
//	    +------------+-------------+--------> CANCELLING --> CANCELLED
//
// PREPARING and PUBLISHING are left out when no step calls for them. A step can also
// pause its operation, which later goes on from PREPARING, or is cancelled:
//
//	WAITING_MAINTENANCE  until no other operation uses its scopes
//	WAITING_RESTART      until a server that is starting resumes it
//	RECOVERY_REQUIRED    until an operator has it resumed
//
// A step is stored as running before its handler is called, and as done before
// anything that needs it starts. So a step that is stored as done never runs
// again, and one that may be half done is handed back with Attempt.Resumed.
//
// Once a step fails no other is started, so that a bad change does not spread.
// Those already running finish, and the rest are skipped.
package operation

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"howdah.dev/howdah/internal/db"
)

// Phase is how far an operation has come.
type Phase string

// The phases of an operation.
const (
	Accepted   Phase = "ACCEPTED"
	Preparing  Phase = "PREPARING"  // nothing that users see has changed yet
	Publishing Phase = "PUBLISHING" // a step that changes what users see has begun
	Cancelling Phase = "CANCELLING"
	Cancelled  Phase = "CANCELLED"
	Succeeded  Phase = "SUCCEEDED"
	Failed     Phase = "FAILED"

	WaitingMaintenance Phase = "WAITING_MAINTENANCE"
	WaitingRestart     Phase = "WAITING_RESTART"
	RecoveryRequired   Phase = "RECOVERY_REQUIRED"
)

// Paused reports whether the operation rests because of a Pause.
func (p Phase) Paused() bool { return p == WaitingMaintenance || p.NeedsOperator() }

// NeedsOperator reports whether the operation rests until someone acts.
func (p Phase) NeedsOperator() bool { return p == WaitingRestart || p == RecoveryRequired }

// Finished reports whether the phase is final.
func (p Phase) Finished() bool { return p == Succeeded || p == Failed || p == Cancelled }

// Request asks for a new operation.
type Request struct {
	// ID, if given, is used in place of a generated one.
	ID                         string
	Kind, Title, Owner, PlanID string
	// Snapshot names the definitions that the steps were made from.
	Snapshot string
	// IdempotencyKey, unless empty, makes the owner's repeats return the first operation.
	IdempotencyKey string
	// Scopes are names that no other operation may hold until this one has finished.
	Scopes []string
	// Uses are scopes that it shares with other users. It is refused while one is held. One
	// that is in use can be reserved, and its holder then has Blockers to wait for.
	Uses  []string
	Steps []StepSpec
	// Accept, if set, runs in the accepting transaction once the scopes are reserved,
	// and must use only tx. Its error aborts the submission and is returned as it is.
	// It does not run for a repeat.
	Accept func(ctx context.Context, tx db.Querier) error
}

// StepSpec describes one step of a Request.
type StepSpec struct {
	// Key is unique within the operation.
	Key string
	// Kind selects the handler. A step without one is a barrier, which only joins its
	// Needs: m steps can wait for n others with m+n edges. Operation.Steps omits it.
	Kind        string
	Title, Host string
	// Needs are the keys of the steps that must be done first.
	Needs []string
	// Phase is Preparing, which is the default, or Publishing.
	Phase Phase
	// Input is stored as JSON and given to the handler.
	Input any
}

// Operation is the state of an accepted Request.
type Operation struct {
	ID, Kind, Title, Owner, PlanID string
	Phase                          Phase
	// Scopes are sorted.
	Scopes                        []string
	Snapshot, CancelledBy         string
	CreatedAt, UpdatedAt, EndedAt time.Time
	// Serial rises in the order of acceptance.
	Serial int64
	// Revision is for Engine.Wait. It is never zero, and rises in uneven strides.
	Revision int64
	// Pruned means that its steps are no longer kept.
	Pruned bool
	// Steps are in the order of the request.
	Steps []Step
}

// StepState is how far a step has come.
type StepState string

// The states of a step. A finished operation has no pending, running or paused step.
const (
	Pending       StepState = "pending"
	Running       StepState = "running"
	Paused        StepState = "paused"
	Done          StepState = "done"
	StepFailed    StepState = "failed"
	Skipped       StepState = "skipped"   // not started, because another step failed
	StepCancelled StepState = "cancelled" // it may be half done if StartedAt is set
)

// Step is the state of one step.
type Step struct {
	Key, Kind, Title, Host string
	State                  StepState
	// Progress is the last report of a running step. It is not stored.
	Progress     Progress
	Note, Output string
	// Failure is set on a failed or paused step, and on a cancelled one that had more to say than that.
	Failure            *Failure
	StartedAt, EndedAt time.Time
}

// Progress tells how a running step is doing.
type Progress struct {
	Text string
	// Done and Total measure the work, when Total is not zero.
	Done, Total int64
}

// Handler does one kind of step, and returns soon after ctx ends. Calls are concurrent.
type Handler func(ctx context.Context, a Attempt) (Outcome, error)

// Attempt is one call of a Handler.
type Attempt struct {
	OperationID, Snapshot string
	Step                  Step
	Input                 json.RawMessage
	// Resumed means that the step was paused, or was running when a server stopped or died.
	// None, some or all of its work may be done.
	Resumed bool
	// Report publishes progress. It is cheap, and safe to call from any goroutine.
	Report func(Progress)
}

// Outcome is what a handler has to say. It is kept even if the step fails.
type Outcome struct {
	// Note says in a few words what was done, such as "already formatted".
	Note   string
	Output string
}

// Failure is an error written for the operator. A handler's error of any other type becomes one.
type Failure struct {
	Message string `json:"message"`
	// Hint says what to do about it.
	Hint string `json:"hint,omitempty"`
	// Log holds the last lines of a program's output, and LogPath says where the rest is.
	Log     []string `json:"log,omitempty"`
	LogPath string   `json:"log_path,omitempty"`
	// Code and Details are for programs, and mean what the kind of operation says.
	Code    string         `json:"code,omitempty"`
	Details map[string]any `json:"details,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

var (
	// ErrIdempotencyConflict means that the owner has used the key for another kind, title or plan.
	ErrIdempotencyConflict = errors.New("the idempotency key was used for a different request")
	// ErrCancelled is the context.Cause that handlers see after Engine.Cancel.
	ErrCancelled = errors.New("the operation was cancelled")
	// ErrFinished means that it is too late to cancel.
	ErrFinished = errors.New("it has already finished")
)
