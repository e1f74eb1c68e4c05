package operation

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"howdah.dev/howdah/internal/db"
)

const selectOperations = `SELECT id, kind, title, owner, plan_id, phase, scopes, snapshot, cancelled_by,
	serial, writes, created_at, updated_at, ended_at, pruned FROM operations `

func scanOperation(rows *sql.Rows) (Operation, error) {
	var op Operation
	var writes int64
	err := rows.Scan(&op.ID, &op.Kind, &op.Title, &op.Owner, &op.PlanID, &op.Phase, jsonColumn{&op.Scopes}, &op.Snapshot, &op.CancelledBy,
		&op.Serial, &writes, timeColumn{&op.CreatedAt}, timeColumn{&op.UpdatedAt}, timeColumn{&op.EndedAt}, &op.Pruned)
	op.Revision = writes * revisionsPerWrite
	return op, err
}

// readOperation returns the one operation that meets a condition, without its steps.
func readOperation(ctx context.Context, q db.Querier, condition string, names ...string) (Operation, error) {
	if checkNames(names...) != nil {
		return Operation{}, db.ErrNotFound // no such name is stored, and PostgreSQL would reject the query
	}
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = name
	}
	ops, err := db.Collect(ctx, q, scanOperation, selectOperations+`WHERE `+condition, args...)
	if err != nil {
		return Operation{}, err
	}
	if len(ops) == 0 {
		return Operation{}, db.ErrNotFound
	}
	return ops[0], nil
}

// insertOperation sets the serial. It returns false if the owner has used the key before.
func insertOperation(ctx context.Context, tx db.Querier, op *Operation, idempotencyKey string) (bool, error) {
	err := tx.QueryRowContext(ctx, `INSERT INTO operations
		(id, kind, title, owner, plan_id, idempotency_key, scopes, phase, snapshot, created_at, updated_at, writes, serial)
		VALUES ($1, $2, $3, $4, $5, NULLIF($6, ''), $7, $8, $9, $10, $10, 1, (SELECT COALESCE(MAX(serial), 0) + 1 FROM operations))
		ON CONFLICT (owner, idempotency_key) DO NOTHING RETURNING serial`,
		op.ID, op.Kind, op.Title, op.Owner, op.PlanID, idempotencyKey, jsonColumn{op.Scopes}, op.Phase, op.Snapshot, timeColumn{&op.CreatedAt},
	).Scan(&op.Serial)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// touch counts a write and locks the operation's row. It gives sql.ErrNoRows for one that has finished.
func touch(ctx context.Context, tx db.Querier, id string) (phase Phase, err error) {
	err = tx.QueryRowContext(ctx, `UPDATE operations SET writes = writes + 1, updated_at = $2
		WHERE id = $1 AND ended_at IS NULL RETURNING phase`, id, now().UnixMilli()).Scan(&phase)
	return phase, err
}

// writePhase also releases the scopes, if the phase is final.
func writePhase(ctx context.Context, tx db.Querier, id string, phase Phase) error {
	var endedAt time.Time
	if phase.Finished() {
		endedAt = now()
		if err := release(ctx, tx, id); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `UPDATE operations SET phase = $1, ended_at = $2 WHERE id = $3`, phase, timeColumn{&endedAt}, id)
	return err
}

func writeNodes(ctx context.Context, tx db.Querier, id string, nodes []node) error {
	rows := make([][]any, len(nodes))
	for i := range nodes {
		n := &nodes[i]
		rows[i] = []any{id, i, jsonColumn{n.needs}, n.phase, []byte(n.input)}
	}
	return db.InsertRows(ctx, tx, `INSERT INTO operation_nodes (operation_id, node, needs, phase, input) VALUES %s`, rows)
}

// writeSteps inserts or replaces. Unlike an UPDATE of many rows, that is sure to use the primary key.
func writeSteps(ctx context.Context, tx db.Querier, id string, steps []numberedStep) error {
	rows := make([][]any, len(steps))
	for i := range steps {
		s := &steps[i]
		var failure any
		if s.Failure != nil {
			failure = jsonColumn{s.Failure}
		}
		rows[i] = []any{id, s.node, s.Key, s.Kind, s.Title, s.Host,
			s.State, s.Note, s.Output, failure, timeColumn{&s.StartedAt}, timeColumn{&s.EndedAt}}
	}
	return db.InsertRows(ctx, tx, `INSERT INTO operation_steps
		(operation_id, node, step_key, kind, title, host, state, note, output, failure, started_at, ended_at) VALUES %s
		ON CONFLICT (operation_id, node) DO UPDATE SET state = excluded.state, note = excluded.note, output = excluded.output,
			failure = excluded.failure, started_at = excluded.started_at, ended_at = excluded.ended_at`, rows)
}

func readSteps(ctx context.Context, q db.Querier, id string) ([]numberedStep, error) {
	return querySteps(ctx, q, `operation_id = $1 ORDER BY node`, id)
}

func querySteps(ctx context.Context, q db.Querier, condition string, args ...any) ([]numberedStep, error) {
	return db.Collect(ctx, q, func(rows *sql.Rows) (s numberedStep, err error) {
		err = rows.Scan(&s.node, &s.Key, &s.Kind, &s.Title, &s.Host,
			&s.State, &s.Note, &s.Output, jsonColumn{&s.Failure}, timeColumn{&s.StartedAt}, timeColumn{&s.EndedAt})
		return s, err
	}, `SELECT node, step_key, kind, title, host, state, note, output, failure, started_at, ended_at
		FROM operation_steps WHERE `+condition, args...)
}

func readGraph(ctx context.Context, q db.Querier, id string) ([]node, error) {
	nodes, err := db.Collect(ctx, q, func(rows *sql.Rows) (n node, err error) {
		err = rows.Scan(jsonColumn{&n.needs}, &n.phase, (*[]byte)(&n.input))
		return n, err
	}, `SELECT needs, phase, input FROM operation_nodes WHERE operation_id = $1 ORDER BY node`, id)
	if err != nil {
		return nil, err
	}
	steps, err := readSteps(ctx, q, id)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		nodes[step.node].step = step.Step
	}
	return nodes, nil
}
