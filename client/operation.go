package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// The phases of an operation. It ends in one of the last three.
const (
	PhaseAccepted           = "ACCEPTED"
	PhaseWaitingMaintenance = "WAITING_MAINTENANCE" // for work on the affected services to end
	PhaseWaitingRestart     = "WAITING_RESTART"     // for someone to restart the server
	PhasePreparing          = "PREPARING"
	PhasePublishing         = "PUBLISHING"
	PhaseRecoveryRequired   = "RECOVERY_REQUIRED" // for someone to resume, recover, retry, resolve or cancel it
	PhaseCancelling         = "CANCELLING"
	PhaseSucceeded          = "SUCCEEDED"
	PhaseFailed             = "FAILED"
	PhaseCancelled          = "CANCELLED"
)

// Some values of Operation.Kind.
const (
	KindStore   = "store"   // it changes the store
	KindCommand = "command" // it runs a service's command
	KindRestart = "restart" // it pauses where a step fails, until it is resumed or cancelled
)

// The states of a step.
const (
	StepPending   = "pending"
	StepRunning   = "running"
	StepPaused    = "paused" // its Failure says what it waits for
	StepDone      = "done"
	StepFailed    = "failed"
	StepSkipped   = "skipped"
	StepCancelled = "cancelled"
)

// followPace keeps a follower from hearing of every report of progress. The server does
// the waiting, so that it can cut it short when the operation ends.
const followPace = 100 * time.Millisecond

// Each answer has every step, so Follow asks less often about an operation on thousands of hosts.
const paceOfStep, slowestPace = 250 * time.Microsecond, 10 * time.Second

// Operation is a change that the server carries out, whatever becomes of its client.
type Operation struct {
	ID            string    `json:"id"`
	Kind          string    `json:"kind"`
	Title         string    `json:"title"`
	Cluster       string    `json:"cluster,omitempty" doc:"Absent for one of the store."`
	Owner         string    `json:"owner"`
	Phase         string    `json:"phase" doc:"ACCEPTED, WAITING_MAINTENANCE, WAITING_RESTART, PREPARING, PUBLISHING, RECOVERY_REQUIRED, CANCELLING, CANCELLED, SUCCEEDED or FAILED."`
	Finished      bool      `json:"finished"`
	NeedsOperator bool      `json:"needs_operator" doc:"It will not go on by itself. Its paused step says what to do."`
	PlanID        string    `json:"plan_id,omitempty"`
	Snapshot      string    `json:"snapshot,omitempty" doc:"The snapshot of the store that it was made from."`
	CancelledBy   string    `json:"cancelled_by,omitempty"`
	CreatedAt     time.Time `json:"created_at"`
	EndedAt       time.Time `json:"ended_at,omitzero"`
	Revision      string    `json:"revision" doc:"Pass it as after to wait for the next change."`
	Published     string    `json:"published,omitempty" doc:"The snapshot that a finished operation of the store brought into effect, even if it did not succeed."`
	Pruned        bool      `json:"pruned,omitempty" doc:"It ended longer ago than the server keeps history, so its steps are gone and no list has it."`
	Steps         []Step    `json:"steps,omitempty"`
}

// Step is one step of an operation.
type Step struct {
	Key       string    `json:"key"`
	Title     string    `json:"title"`
	Host      string    `json:"host,omitempty" doc:"Absent for a step that runs on the server."`
	State     string    `json:"state" doc:"pending, running, paused, done, failed, skipped or cancelled."`
	Progress  Progress  `json:"progress,omitzero"`
	Note      string    `json:"note,omitempty"`
	Output    string    `json:"output,omitempty"`
	Failure   *Failure  `json:"failure,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// Progress tells how a running step is doing.
type Progress struct {
	Text  string `json:"text"`
	Done  int64  `json:"done,omitempty"`
	Total int64  `json:"total,omitempty" doc:"In bytes, like done."`
}

// Failure says why a step failed or is paused.
type Failure struct {
	Message string         `json:"message"`
	Hint    string         `json:"hint,omitempty" doc:"What to do about it."`
	Log     []string       `json:"log,omitempty" doc:"The last lines of the program's output."`
	LogPath string         `json:"log_path,omitempty" doc:"Where the rest is, on the step's host."`
	Code    string         `json:"code,omitempty" doc:"A code of the store, in its operations."`
	Details map[string]any `json:"details,omitempty"`
}

// OperationQuery chooses operations.
type OperationQuery struct {
	// Limit is how many to return, or 0 for the server's default.
	Limit int
	// Unfinished returns all that have yet to finish, and no others.
	Unfinished bool
}

// Operations lists the newest operations, without their steps.
func (c *Client) Operations(ctx context.Context, query OperationQuery) ([]Operation, error) {
	path := "/operations?unfinished=" + strconv.FormatBool(query.Unfinished)
	if query.Limit != 0 {
		path += "&limit=" + strconv.Itoa(query.Limit)
	}
	return list[Operation](ctx, c, path)
}

// Operation returns an operation as it is now.
func (c *Client) Operation(ctx context.Context, id string) (Operation, error) {
	return get[Operation](ctx, c, join("operations", id))
}

// CancelOperation asks an operation to stop. Nothing that it has done is undone.
// The operation that it returns may not have stopped yet.
func (c *Client) CancelOperation(ctx context.Context, id string) (Operation, error) {
	return call[Operation](ctx, c, request{method: http.MethodPost, path: join("operations", id, "cancel")})
}

// Follow returns an operation once it has finished, in whatever phase, or needs an
// operator. It outlasts a restart of the server. Observe, unless nil, is given each
// new state, or else the error that keeps the server out of reach for now.
func (c *Client) Follow(ctx context.Context, id string, observe func(Operation, error)) (Operation, error) {
	var last Operation
	for {
		pace := min(max(followPace, time.Duration(len(last.Steps))*paceOfStep), slowestPace)
		path := join("operations", id) + "?" + url.Values{"after": {last.Revision}, "gather_ms": {strconv.FormatInt(pace.Milliseconds(), 10)}}.Encode()
		next, err := get[Operation](ctx, c, path)
		if err != nil && (!errors.Is(err, ErrUnreachable) || ctx.Err() != nil) {
			return last, err
		}
		var pause time.Duration
		if err == nil {
			last = next
		} else {
			pause = retryPause
		}
		if observe != nil {
			observe(last, err)
		}
		if last.Finished || last.NeedsOperator {
			return last, nil
		}
		if err := sleep(ctx, pause); err != nil {
			return last, err
		}
	}
}
