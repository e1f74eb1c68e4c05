package operation

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/window"
)

// mostStuck bounds Timeline.Stuck, since one cause can fail a step on every host.
const mostStuck = 5

// Timeline is an operation, whose Steps are only those in a window, by host.
type Timeline struct {
	Operation
	// Matches counts the steps that pass the window's filters, and Counts all of them, by state.
	Matches int
	Counts  map[StepState]int
	// Stuck lists the first steps that have failed or are paused.
	Stuck []Step
}

// Timeline takes the same time for any number of hosts, but for counting. The window
// matches hosts, and its trouble is a step that runs, is paused or has failed.
func (e *Engine) Timeline(ctx context.Context, id string, w window.Window) (t Timeline, err error) {
	t.Operation, err = e.snapshot(ctx, id, func(tx db.Querier) ([]numberedStep, error) {
		if t.Counts, err = countSteps(ctx, tx, id); err != nil {
			return nil, err
		}
		stuck, err := querySteps(ctx, tx, `operation_id = $1 AND state IN ('failed', 'paused') ORDER BY state DESC, ended_at LIMIT $2`, id, mostStuck)
		if t.Stuck = withoutNumbers(stuck); err != nil {
			return nil, err
		}
		condition, args := `operation_id = $1`, []any{id}
		if w.Attention {
			condition += ` AND state IN ('running', 'failed', 'paused')`
		}
		if w.Match != "" {
			literal := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(strings.ToLower(storable(w.Match)))
			condition, args = condition+` AND host LIKE $2 ESCAPE '\'`, append(args, "%"+literal+"%")
		}
		if err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM operation_steps WHERE `+condition, args...).Scan(&t.Matches); err != nil {
			return nil, err
		}
		if w.Limit == 0 {
			w.Limit = t.Matches
		}
		return querySteps(ctx, tx, fmt.Sprintf(`%s ORDER BY host, node LIMIT %d OFFSET %d`, condition, w.Limit, w.Offset), args...)
	})
	return t, err
}

func countSteps(ctx context.Context, q db.Querier, id string) (map[StepState]int, error) {
	counts := map[StepState]int{}
	_, err := db.Collect(ctx, q, func(rows *sql.Rows) (state StepState, err error) {
		var count int
		err = rows.Scan(&state, &count)
		counts[state] = count
		return state, err
	}, `SELECT state, COUNT(*) FROM operation_steps WHERE operation_id = $1 GROUP BY state`, id)
	return counts, err
}

// Recent is Get with only the steps that run, or that have ended since a time.
func (e *Engine) Recent(ctx context.Context, id string, since time.Time) (Operation, error) {
	return e.snapshot(ctx, id, func(tx db.Querier) ([]numberedStep, error) {
		running, err := querySteps(ctx, tx, `operation_id = $1 AND state = 'running'`, id)
		if err != nil {
			return nil, err
		}
		ended, err := querySteps(ctx, tx, `operation_id = $1 AND state IN ('done', 'failed', 'paused', 'cancelled') AND ended_at > $2`, id, since.UnixMilli())
		return slices.Concat(running, ended), err
	})
}
