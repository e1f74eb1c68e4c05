package operation

import (
	"context"
	"database/sql"
	"fmt"

	"howdah.dev/howdah/internal/db"
)

// HaltRestored keeps the unfinished operations of a backup from carrying on, since the world has
// gone on without them. Those of one kind, which cannot always be cancelled, are left to an
// operator. The rest end as cancelled when the engine next runs. It returns what it found.
func HaltRestored(ctx context.Context, tx db.Querier, heldKind string) ([]Operation, error) {
	unfinished, err := db.Collect(ctx, tx, func(rows *sql.Rows) (op Operation, err error) {
		err = rows.Scan(&op.ID, &op.Kind, &op.Title, &op.Phase)
		return op, err
	}, `SELECT id, kind, title, phase FROM operations WHERE ended_at IS NULL ORDER BY serial`)
	if err != nil {
		return nil, err
	}
	for i := range unfinished {
		switch op := &unfinished[i]; {
		case op.Phase == Cancelling:
		case op.Kind != heldKind:
			op.Phase = Cancelling
			_, err = tx.ExecContext(ctx, `UPDATE operations SET phase = $1, cancelled_by = 'a restore' WHERE id = $2`, op.Phase, op.ID)
		default:
			op.Phase = RecoveryRequired
			err = holdRestored(ctx, tx, op.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot halt operation %s: %w", unfinished[i].ID, err)
		}
	}
	return unfinished, nil
}

// holdRestored pauses an operation whose steps run one after another.
func holdRestored(ctx context.Context, tx db.Querier, id string) error {
	why := &Failure{
		Message: "it was unfinished when the backup was made, so this step and later ones may have run since",
		Hint: fmt.Sprintf("Find out what its hooks did. Then carry on with `howdah operations recover %[1]s`, "+
			"or record the outcome with `howdah operations resolve %[1]s`.", id),
		Code: string(RecoveryRequired),
	}
	_, err := tx.ExecContext(ctx, `UPDATE operation_steps SET state = $1, failure = $2 WHERE operation_id = $3
		AND node = (SELECT min(node) FROM operation_steps WHERE operation_id = $3 AND state <> $4)`, Paused, jsonColumn{why}, id, Done)
	if err != nil {
		return err
	}
	return writePhase(ctx, tx, id, RecoveryRequired)
}
