package operation

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/db/dbtest"
)

func TestAPrunedOperationLosesItsStepsAndNeverRunsAgain(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		var calls atomic.Int64
		e := newEngine(database, func(ctx context.Context, a Attempt) (Outcome, error) {
			if a.Step.Key == "hangs" {
				return hang(ctx, a)
			}
			calls.Add(1)
			return Outcome{}, nil
		})
		start(t, e)
		old := Request{Kind: "apply", Owner: "ann", IdempotencyKey: "key", Steps: graph("a b<a")}
		for i := range pruneBatch {
			old.Steps = append(old.Steps, StepSpec{Key: fmt.Sprint("|", i)})
		}
		ended := awaitEnd(t, e, submit(t, e, old))
		kept := awaitEnd(t, e, submit(t, e, Request{Kind: "store", Steps: graph("a")}))
		unfinished := await(t, e, submit(t, e, Request{Steps: graph("hangs")}), "PREPARING hangs:running")

		for i, before := range []time.Time{ended.EndedAt, time.Now().Add(time.Hour), time.Now().Add(time.Hour)} {
			pruned, err := e.Prune(t.Context(), before, "store")
			must(t, err)
			wantEqual(t, "the number pruned", pruned, []int{0, 1, 0}[i])
		}
		wantEqual(t, "the kept one", get(t, e, kept.ID), kept)
		wantEqual(t, "the unfinished one", summary(get(t, e, unfinished.ID)), summary(unfinished))
		wantCount(t, e, 2)
		var nodes int
		must(t, database.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM operation_nodes`).Scan(&nodes))
		wantEqual(t, "the nodes left", nodes, 2)

		repeat, err := e.Submit(t.Context(), old)
		must(t, err)
		wantEqual(t, "the repeat", fmt.Sprint(repeat.ID, " ", summary(repeat), " ", repeat.Pruned), ended.ID+" SUCCEEDED true")
		wantEqual(t, "the steps that ran", calls.Load(), 3)
	})
}
