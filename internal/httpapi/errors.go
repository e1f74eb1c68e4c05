package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"howdah.dev/howdah/client"
	"howdah.dev/howdah/internal/access"
	"howdah.dev/howdah/internal/ambari"
	"howdah.dev/howdah/internal/auth"
	"howdah.dev/howdah/internal/blueprint"
	"howdah.dev/howdah/internal/cluster"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/survey"
	"howdah.dev/howdah/internal/yamlfile"
)

// refusal is the body of every error.
type refusal client.Error

func (r *refusal) Error() string  { return r.Message }
func (r *refusal) GetStatus() int { return r.Status }

// Huma's own errors get the same form. It offers only this global to say so.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		for _, cause := range causes {
			// A detail's own text would quote the value, which can be a password.
			var detail *huma.ErrorDetail
			if errors.As(cause, &detail) {
				message += fmt.Sprintf("; %s: %s", detail.Location, detail.Message)
			}
		}
		return plainRefusal(status, message)
	}
}

var kinds = []struct {
	kind   error
	status int
	code   string
}{
	{auth.ErrConflict, http.StatusConflict, client.CodeConflict},
	{auth.ErrProvider, http.StatusFailedDependency, client.CodeFailed},
	{auth.ErrInvalid, http.StatusBadRequest, client.CodeInvalid},
	{blueprint.ErrInvalid, http.StatusBadRequest, client.CodeInvalid},
	{blueprint.ErrExists, http.StatusConflict, client.CodeConflict},
	{cluster.ErrInvalid, http.StatusBadRequest, client.CodeInvalid},
	{cluster.ErrUnconfirmed, http.StatusBadRequest, client.CodeUnconfirmed},
	{survey.ErrBadQuestion, http.StatusBadRequest, client.CodeInvalid},
	{survey.ErrNoAnswer, http.StatusConflict, client.CodeConflict},
	{db.ErrNotFound, http.StatusNotFound, client.CodeNotFound},
	{cluster.ErrEditConflict, http.StatusConflict, client.CodeEditConflict},
	{cluster.ErrConflict, http.StatusConflict, client.CodeConflict},
	{cluster.ErrStale, http.StatusConflict, client.CodeStale},
	{operation.ErrIdempotencyConflict, http.StatusConflict, client.CodeConflict},
	{operation.ErrFinished, http.StatusConflict, client.CodeConflict},
}

// plainRefusal has the code that its status implies.
func plainRefusal(status int, message string) *refusal {
	code := client.CodeInvalid
	switch {
	case status == http.StatusUnauthorized:
		code = client.CodeUnauthenticated
	case status == http.StatusForbidden:
		code = client.CodeForbidden
	case status == http.StatusRequestEntityTooLarge:
		code = client.CodeTooLarge
	case status == http.StatusTooManyRequests:
		code = client.CodeTooOften
	case status == http.StatusNotFound:
		code = client.CodeNotFound
	case status >= http.StatusInternalServerError:
		code = client.CodeFailed
	}
	return &refusal{Status: status, Code: code, Message: message}
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	message := fmt.Sprintf("there is no route %s %s; %s/openapi.json lists them", r.Method, r.URL.EscapedPath(), client.Prefix)
	writeRefusal(w, plainRefusal(http.StatusNotFound, message))
}

func (a *api) refusal(ctx context.Context, err error) *refusal {
	if own, isOwn := errors.AsType[*refusal](err); isOwn {
		return own
	}
	if status := access.Status(ctx, err); status != 0 {
		return plainRefusal(status, err.Error())
	}
	var mistakes yamlfile.Problems
	if errors.As(err, &mistakes) {
		return &refusal{
			Status: http.StatusUnprocessableEntity, Code: client.CodeMistakes, Message: mistakes.Error(),
			Mistakes: each(mistakes, func(p yamlfile.Problem) client.Mistake { return client.Mistake(p) }),
		}
	}
	if refused, ok := ambari.RefusalOf(err); ok {
		if refused.Status >= http.StatusInternalServerError {
			a.Log.Error("cannot answer a request", "error", err)
		}
		answer := &refusal{Status: refused.Status, Code: string(refused.Code), Message: refused.Message, Details: refused.Details}
		if refused.Code == mpack.OperationConflict || refused.Code == mpack.MaintenanceRequired {
			answer.Operation, _ = refused.Details["operation_id"].(string)
		}
		return answer
	}
	var busy *operation.ConflictError
	if errors.As(err, &busy) {
		message := fmt.Sprintf("the operation %s (%s) is under way", busy.OperationID, busy.Title)
		return &refusal{Status: http.StatusConflict, Code: client.CodeBusy, Message: message, Operation: busy.OperationID}
	}
	for _, known := range kinds {
		if errors.Is(err, known.kind) {
			return &refusal{Status: known.status, Code: known.code, Message: err.Error()}
		}
	}
	// The context is asked because a database driver has errors of its own for this.
	if ctx.Err() != nil {
		return plainRefusal(http.StatusServiceUnavailable, "the server is stopping")
	}
	a.Log.Error("cannot answer a request", "error", err)
	if db.IsFull(err) {
		return plainRefusal(http.StatusInternalServerError, "the disk of the server's database is full; make room there, and try again")
	}
	return plainRefusal(http.StatusInternalServerError, "the server failed; its log has the cause")
}
