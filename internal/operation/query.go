package operation

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"howdah.dev/howdah/internal/db"
)

// waitReadTimeout bounds a read made by Wait, which has to outlive the caller's deadline.
const waitReadTimeout = 30 * time.Second

// Get returns an operation with its steps, or db.ErrNotFound.
func (e *Engine) Get(ctx context.Context, id string) (Operation, error) {
	return e.snapshot(ctx, id, func(tx db.Querier) ([]numberedStep, error) { return readSteps(ctx, tx, id) })
}

// snapshot reads an operation and some of its steps at one moment.
func (e *Engine) snapshot(ctx context.Context, id string, read func(db.Querier) ([]numberedStep, error)) (_ Operation, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot read operation %s: %w", id, err)
		}
	}()
	// Memory is read first. A run that is gone by then has stored its last change.
	progress, reports := e.liveProgress(id)
	tx, err := e.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return Operation{}, err
	}
	defer func() { _ = tx.Rollback() }() // there is nothing to commit
	op, err := readOperation(ctx, tx, `id = $1`, id)
	if err != nil {
		return Operation{}, err
	}
	steps, err := read(tx)
	if err != nil {
		return Operation{}, err
	}
	op.Steps = withoutNumbers(steps)
	if op.Phase.Finished() {
		return op, nil
	}
	op.Revision += reports
	for i := range op.Steps {
		if step := &op.Steps[i]; step.State == Running {
			step.Progress = progress[step.Key]
		}
	}
	return op, nil
}

func (e *Engine) liveProgress(id string) (byKey map[string]Progress, reports int64) {
	if r := e.runOf(id); r != nil {
		return r.progress.snapshot()
	}
	return nil, 0
}

// Find returns the operation that the owner submitted with this key, or db.ErrNotFound.
func (e *Engine) Find(ctx context.Context, owner, idempotencyKey string) (Operation, error) {
	op, err := readOperation(ctx, e.db, `owner = $1 AND idempotency_key = $2`, owner, idempotencyKey)
	if err != nil {
		return Operation{}, fmt.Errorf("cannot find the operation with idempotency key %q: %w", idempotencyKey, err)
	}
	return e.Get(ctx, op.ID)
}

// Wait is a long poll. It returns the operation once it has finished or its Revision
// differs from afterRevision, which may come from before a restart. When the deadline
// of ctx passes it returns the operation as it is, and no error.
func (e *Engine) Wait(ctx context.Context, id string, afterRevision int64) (Operation, error) {
	if err := e.AwaitChange(ctx, id, afterRevision); err != nil {
		return Operation{}, err
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), waitReadTimeout)
	defer stop()
	return e.Get(ctx, id)
}

// AwaitChange is Wait without the reading.
func (e *Engine) AwaitChange(ctx context.Context, id string, afterRevision int64) error {
	changed, unwatch := e.watchers.watch(id)
	defer unwatch()
	recheck := time.NewTicker(e.recheckInterval)
	defer recheck.Stop()
	for {
		if errors.Is(ctx.Err(), context.Canceled) {
			return fmt.Errorf("cannot wait for operation %s: %w", id, ctx.Err())
		}
		if over, err := e.poll(ctx, id, afterRevision); over || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-recheck.C:
		case <-ctx.Done():
		}
	}
}

// poll reports whether a wait is over.
func (e *Engine) poll(ctx context.Context, id string, afterRevision int64) (over bool, err error) {
	expired := ctx.Err() != nil
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), waitReadTimeout)
	defer stop()
	_, reports := e.liveProgress(id)
	op, err := readOperation(ctx, e.db, `id = $1`, id)
	if err != nil {
		return false, fmt.Errorf("cannot wait for operation %s: %w", id, err)
	}
	return expired || op.Phase.Finished() || op.Revision+reports != afterRevision, nil
}

// List returns the operations that are not pruned, without their steps, newest first. A limit below 1 means all.
func (e *Engine) List(ctx context.Context, limit int) ([]Operation, error) {
	if limit < 1 {
		limit = math.MaxInt
	}
	ops, err := db.Collect(ctx, e.db, scanOperation, selectOperations+`WHERE NOT pruned ORDER BY serial DESC, id LIMIT $1`, limit)
	if err != nil {
		return nil, fmt.Errorf("cannot list operations: %w", err)
	}
	return ops, nil
}

// OfKind returns the operations of a kind without their steps, newest first.
func (e *Engine) OfKind(ctx context.Context, kind string) ([]Operation, error) {
	return e.listKind(ctx, kind, ``)
}

// Unfinished is OfKind without those that have finished. The kind "" stands for all.
func (e *Engine) Unfinished(ctx context.Context, kind string) ([]Operation, error) {
	return e.listKind(ctx, kind, `AND ended_at IS NULL`)
}

func (e *Engine) listKind(ctx context.Context, kind, condition string) ([]Operation, error) {
	ops, err := db.Collect(ctx, e.db, scanOperation, selectOperations+`WHERE $1 IN (kind, '') `+condition+` ORDER BY serial DESC, id`, kind)
	if err != nil {
		return nil, fmt.Errorf("cannot list operations: %w", err)
	}
	return ops, nil
}
