package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// ErrUnreachable means that the server gave no answer. The request may still have reached it.
var ErrUnreachable = errors.New("cannot reach the server")

// Error is the server's refusal of a request.
type Error struct {
	Status    int            `json:"status"`
	Code      string         `json:"code" doc:"invalid, mistakes, unconfirmed, unauthenticated, forbidden, too_large, too_often, not_found, conflict, edit_conflict, stale, busy or failed; or, in capitals, a code of the store. More may be added."`
	Message   string         `json:"message"`
	Mistakes  []Mistake      `json:"mistakes,omitempty" doc:"All the mistakes in a cluster file."`
	Operation string         `json:"operation,omitempty" doc:"The ID of the operation that is in the way."`
	Details   map[string]any `json:"details,omitempty" doc:"What goes with a code of the store, such as affected_clusters."`
	// RetryAfter is set with the status 429.
	RetryAfter time.Duration `json:"-"`
}

// The values of Error.Code. It is empty if something other than Howdah answered.
const (
	CodeInvalid         = "invalid"
	CodeMistakes        = "mistakes"    // see Error.Mistakes
	CodeUnconfirmed     = "unconfirmed" // the plan lacks a confirmation
	CodeUnauthenticated = "unauthenticated"
	CodeForbidden       = "forbidden" // the caller lacks a role
	CodeTooLarge        = "too_large"
	CodeTooOften        = "too_often" // see Error.RetryAfter
	CodeNotFound        = "not_found"
	CodeConflict        = "conflict"
	CodeEditConflict    = "edit_conflict" // someone else saved first
	CodeStale           = "stale"         // the cluster has changed; plan or ask again
	CodeBusy            = "busy"          // see Error.Operation
	CodeFailed          = "failed"
)

// The store refuses with the codes of Ambari's contract. These are the ones that call for
// something other than a better request. IsNotFound, IsStale and IsBusy know both families.
const (
	CodeStoreNotFound            = "NOT_FOUND"
	CodeStoreStalePlan           = "STALE_PLAN"           // plan again
	CodeStoreOperationConflict   = "OPERATION_CONFLICT"   // see Error.Operation
	CodeStoreMaintenanceRequired = "MAINTENANCE_REQUIRED" // wait for Error.Operation if it is set, or else consent to maintenance
	CodeStoreRecoveryRequired    = "RECOVERY_REQUIRED"
	CodeStoreStorageFailure      = "STORAGE_FAILURE"
)

// Mistake is one thing that is wrong in a file.
type Mistake struct {
	Line    int    `json:"line" doc:"From 1, or 0 for the file as a whole."`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// IsNotFound reports whether the server refused because it knows no such thing.
func IsNotFound(err error) bool { return hasCode(err, CodeNotFound, CodeStoreNotFound) }

// IsStale reports whether a plan was refused because what it relied on has changed. Plan again.
func IsStale(err error) bool { return hasCode(err, CodeStale, CodeStoreStalePlan) }

// IsEditConflict reports whether nothing was saved because someone else has saved since the request's Base.
func IsEditConflict(err error) bool { return hasCode(err, CodeEditConflict) }

// IsBusy reports whether another operation is in the way. Error.Operation names it, if the server did.
func IsBusy(err error) bool {
	refusal, refused := errors.AsType[*Error](err)
	return refused && refusal.Operation != "" || hasCode(err, CodeBusy, CodeStoreOperationConflict)
}

func hasCode(err error, codes ...string) bool {
	refusal, refused := errors.AsType[*Error](err)
	return refused && slices.Contains(codes, refusal.Code)
}

// refusal reads an error of Howdah's own API, of Ambari's contract, or of a proxy.
func (c *Client) refusal(ctx context.Context, response *http.Response, body []byte) error {
	var answer struct {
		Error
		Enveloped *Error `json:"error"`
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page leaves it empty
	refusal, status := &answer.Error, response.StatusCode
	switch {
	case answer.Enveloped != nil:
		refusal = answer.Enveloped
		if refusal.Code == CodeStoreOperationConflict || refusal.Code == CodeStoreMaintenanceRequired {
			refusal.Operation, _ = refusal.Details["operation_id"].(string)
		}
	case refusal.Code == "" && refusal.Status == status && status == http.StatusForbidden && c.config.Token != "":
		refusal.Code = CodeForbidden
	case refusal.Code == "" && refusal.Status == status && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		refusal.Code = CodeUnauthenticated // the contract gives a failed login no code
	}
	if status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout && refusal.Code != CodeStoreStorageFailure {
		return c.unreachable(ctx, errors.New(cmp.Or(refusal.Message, response.Status)))
	}
	if refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %s: %.200s", c.Server(), response.Status, bytes.TrimSpace(body))
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil && status == http.StatusTooManyRequests {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	refusal.Status = status
	return refusal
}

func (c *Client) unreachable(ctx context.Context, cause error) error {
	var untrusted *tls.CertificateVerificationError
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(cause, &untrusted):
		return fmt.Errorf("cannot trust %s: %w", c.Server(), cause)
	}
	return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.Server(), cause)
}
