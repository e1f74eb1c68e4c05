package operation

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"howdah.dev/howdah/internal/db"
)

const (
	// defaultShutdownGrace bounds the attempts to store the last results of a stopping server.
	// A step whose result is lost stays running, and is resumed.
	defaultShutdownGrace = 10 * time.Second
	// The pause between attempts at a failing database grows from the first to the second.
	firstRetryPause, longestRetryPause = 10 * time.Millisecond, 5 * time.Second
)

// run drives one operation for as long as this server does.
//
// A commit costs an fsync, so a transaction for each change of state would put two
// between dependent steps and cap the whole operation at the disk's rate. Instead
// one transaction stores every result that has arrived and starts every step that
// has become ready. Results that arrive meanwhile share the next one.
type run struct {
	engine   *Engine
	id       string
	snapshot string
	log      *slog.Logger
	cancel   context.CancelCauseFunc // ends the handlers' context
	progress progressBoard
	results  chan result
	schedule *schedule
}

// drive returns when the operation has finished or paused or ctx has ended, and no handler is running.
func (r *run) drive(ctx, handlerCtx context.Context) {
	nodes, err := retry(ctx, r.log, "cannot load the operation", func() ([]node, error) {
		if err := r.awaitEarlierWriter(ctx); err != nil {
			return nil, err
		}
		op, err := readOperation(ctx, r.engine.db, `id = $1`, r.id)
		if err != nil {
			return nil, err
		}
		r.snapshot = op.Snapshot
		return readGraph(ctx, r.engine.db, r.id)
	})
	if err != nil {
		return
	}
	r.schedule = newSchedule(nodes)
	r.results = make(chan result, min(len(nodes), maxRunning))

	for ctx.Err() == nil {
		b, err := r.record(ctx, true)
		if err != nil {
			break
		}
		if b.phase.Finished() || b.phase.Paused() {
			return
		}
		for _, i := range b.resuming {
			r.launch(handlerCtx, i, true)
		}
		for _, step := range b.starting {
			r.launch(handlerCtx, step.node, r.schedule.nodes[step.node].foundPaused)
		}
		// Some handler is running, and it returns on a cancellation or a shutdown too.
		r.schedule.take(<-r.results)
	}
	r.suspend(ctx)
}

// awaitEarlierWriter takes the operation's lock and gives it back. PostgreSQL may still be
// committing the last batch of a server that has died, and reading past it would rerun done steps.
func (r *run) awaitEarlierWriter(ctx context.Context) error {
	tx, err := r.engine.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE operations SET writes = writes WHERE id = $1`, r.id)
	return errors.Join(err, tx.Rollback())
}

// suspend stores what the handlers still achieve during a shutdown.
func (r *run) suspend(ctx context.Context) {
	for r.schedule.running > 0 {
		r.schedule.take(<-r.results)
	}
	if len(r.schedule.ended) == 0 {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), r.engine.shutdownGrace)
	defer stop()
	if _, err := r.record(ctx, false); err != nil {
		r.log.Error("cannot record the last results before stopping; their steps will be resumed", "error", err)
	}
}

// record stores the next batch. It fails only once ctx has ended.
func (r *run) record(ctx context.Context, mayStart bool) (batch, error) {
	b, err := retry(ctx, r.log, "cannot record the state of the operation", func() (b batch, err error) {
		err = r.engine.db.InTx(ctx, func(tx db.Querier) error {
			b, err = r.write(ctx, tx, mayStart)
			return err
		})
		return b, err
	})
	if err != nil {
		return batch{}, err
	}
	r.schedule.stored(b)
	r.engine.watchers.notify(r.id)
	for _, step := range b.settled {
		r.progress.close(step.Key)
	}
	if b.phase.Finished() {
		r.log.Info("operation finished", "phase", b.phase)
	} else if b.phase.Paused() {
		r.log.Info("operation paused", "phase", b.phase)
	}
	return b, nil
}

func (r *run) write(ctx context.Context, tx db.Querier, mayStart bool) (batch, error) {
	// This locks the row, so a cancellation is either seen here or comes after the whole batch.
	phase, err := touch(ctx, tx, r.id)
	if errors.Is(err, sql.ErrNoRows) { // an earlier transaction finished it, unknown to us
		op, err := readOperation(ctx, tx, `id = $1`, r.id)
		return batch{phase: op.Phase}, err
	}
	if err != nil {
		return batch{}, err
	}
	if phase.Paused() { // likewise, an earlier transaction paused it
		return batch{phase: phase}, nil
	}
	if phase == Cancelling {
		r.cancel(ErrCancelled)
	}

	// Decide as late as possible: a failure that came while waiting for the lock must still stop the rest.
	for range len(r.results) {
		r.schedule.take(<-r.results)
	}
	b := r.schedule.next(phase, mayStart, now())
	if err := writeSteps(ctx, tx, r.id, slices.Concat(b.settled, b.starting)); err != nil {
		return batch{}, err
	}
	if b.phase == phase {
		return b, nil
	}
	return b, writePhase(ctx, tx, r.id, b.phase)
}

// retry repeats work until it succeeds, ctx ends or the server is fenced off, and logs each failure under the complaint.
func retry[T any](ctx context.Context, log *slog.Logger, complaint string, work func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstRetryPause, longestRetryPause
	attempt := func() (T, error) {
		result, err := work()
		if errors.Is(err, db.ErrFenced) {
			err = backoff.Permanent(err)
		}
		return result, err
	}
	return backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, pause time.Duration) {
			log.Warn(complaint, "error", err, "retry_in", pause)
		}))
}
