package operation

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"time"

	"howdah.dev/howdah/internal/db"
)

// pruneBatch is how many nodes one transaction removes.
const pruneBatch = 500

// Prune removes the steps of the operations that ended before a time, but for those of one kind. What
// is left of each still answers to its ID and its idempotency key, so a repeat never runs it again.
func (e *Engine) Prune(ctx context.Context, before time.Time, keptKind string) (pruned int, err error) {
	ids, err := db.Collect(ctx, e.db, func(rows *sql.Rows) (id string, err error) {
		err = rows.Scan(&id)
		return id, err
	}, `SELECT id FROM operations WHERE ended_at < $1 AND kind <> $2
		AND (NOT pruned OR EXISTS (SELECT 1 FROM operation_nodes WHERE operation_id = operations.id)) ORDER BY serial`, before.UnixMilli(), keptKind)
	if err != nil {
		return 0, fmt.Errorf("cannot find the operations to prune: %w", err)
	}
	for _, id := range ids {
		for more := true; more; {
			more, err = e.pruneSome(ctx, id)
			if err = cmp.Or(err, db.Yield(ctx)); err != nil {
				return pruned, fmt.Errorf("cannot prune operation %s: %w", id, err)
			}
		}
		pruned++
	}
	return pruned, nil
}

// pruneSome removes an operation's last nodes. The first batch marks it, so nobody takes the rest for the whole.
func (e *Engine) pruneSome(ctx context.Context, id string) (more bool, err error) {
	var first int64
	err = e.db.InTx(ctx, func(tx db.Querier) error {
		if _, err := tx.ExecContext(ctx, `UPDATE operations SET pruned = TRUE WHERE id = $1`, id); err != nil {
			return err
		}
		if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(node), 0) FROM operation_nodes WHERE operation_id = $1`, id).Scan(&first); err != nil {
			return err
		}
		first -= pruneBatch - 1
		for _, table := range []string{"operation_steps", "operation_nodes"} {
			if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE operation_id = $1 AND node >= $2`, id, first); err != nil {
				return err
			}
		}
		return nil
	})
	return first > 0, err
}
