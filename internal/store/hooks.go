package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/store/hook"
)

// hookRun is the record of one attempt at one of a plan's hooks.
type hookRun struct {
	position int
	// superseded means that a retry has been asked for, and resolved that an administrator wrote the receipt.
	superseded, resolved bool
	// serverID is that of the server which began the attempt. It is stored only at first, and not read back.
	serverID string
	hook.Result
}

// hasEffect is also true if nobody knows.
func (r hookRun) hasEffect() bool { return r.Receipt.EffectState != hook.NotApplied }

func (r hookRun) key() string { return r.Receipt.ArchiveDigest + "/" + r.Receipt.Phase }

func (r hookRun) save(ctx context.Context, q db.Querier) error {
	receipt, err := json.Marshal(r.Receipt)
	if err == nil {
		_, err = q.ExecContext(ctx, `INSERT INTO store_hook_runs (operation_id, hook, attempt, hook_key, superseded, resolved, receipt, output, server_id)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (operation_id, hook, attempt) DO UPDATE
			SET superseded = excluded.superseded, resolved = excluded.resolved, receipt = excluded.receipt, output = excluded.output`,
			r.Receipt.OperationID, r.position, r.Receipt.Attempt, r.key(), r.superseded, r.resolved, receipt, append([]byte{}, r.Output...), r.serverID)
	}
	if err != nil {
		return fmt.Errorf("cannot store the receipt of the hook %s: %w", r.Receipt.Phase, err)
	}
	return nil
}

// selectReceipts begins a query for queryRuns that leaves out the output.
const selectReceipts = `SELECT hook, superseded, resolved, receipt, '' FROM store_hook_runs `

// readRuns returns an operation's attempts in the order in which they ran.
func readRuns(ctx context.Context, q db.Querier, id string) ([]hookRun, error) {
	return queryRuns(ctx, q, `SELECT hook, superseded, resolved, receipt, output FROM store_hook_runs WHERE operation_id = $1 ORDER BY hook, attempt`, id)
}

func queryRuns(ctx context.Context, q db.Querier, query string, args ...any) ([]hookRun, error) {
	runs, err := db.Collect(ctx, q, func(rows *sql.Rows) (r hookRun, err error) {
		var receipt []byte
		if err := rows.Scan(&r.position, &r.superseded, &r.resolved, &receipt, &r.Output); err != nil {
			return r, err
		}
		err = json.Unmarshal(receipt, &r.Receipt)
		return r, err
	}, query, args...)
	if err != nil {
		return nil, fmt.Errorf("cannot read the receipts of hooks: %w", err)
	}
	return runs, nil
}

// runHook starts an attempt only if there has been none, or a retry has superseded the last.
func (s *Store) runHook(ctx context.Context, current step) (operation.Outcome, error) {
	runs, err := readRuns(ctx, s.db, current.OperationID)
	if err != nil {
		return operation.Outcome{}, err
	}
	run, fresh := current.attempt(current.OperationID, current.hook, runs)
	planned := current.Plan.Preview.Hooks[current.hook]
	if err := s.requireOffline(); err != nil && planned.needsRestart() && run.Receipt.State == hook.Running {
		return operation.Outcome{}, err
	}
	if fresh {
		run.serverID = s.config.ServerID
		if err := s.beginAttempt(ctx, run, planned); err != nil {
			return operation.Outcome{}, err
		}
	}
	if run.Receipt.State == hook.Running {
		s.config.Log.Info("running a hook", "operation", current.OperationID, "release", planned.Release, "hook", planned.Hook.Name,
			"timeout_seconds", planned.Hook.TimeoutSeconds, "directory", filepath.Dir(s.runner.ReceiptPath(run.Receipt.Identity)))
		if run.Result, err = s.verdict(ctx, run, planned); err != nil {
			return operation.Outcome{}, err
		}
		if err := run.save(ctx, s.db); err != nil {
			return operation.Outcome{}, err
		}
	}
	switch {
	case run.Receipt.State != hook.Applied:
		return operation.Outcome{}, &operation.Pause{Phase: operation.RecoveryRequired, Why: s.unsettled(run, planned, runs)}
	case run.resolved:
		return operation.Outcome{Note: "applied, on an administrator's word"}, nil
	case run.hasEffect():
		return operation.Outcome{Note: "applied"}, nil
	}
	return operation.Outcome{Note: "nothing to do"}, nil
}

// verdict runs or awaits an attempt, unless another server began it. This one may have
// prepared the same attempt in an earlier term, and would take it for one that never ran.
func (s *Store) verdict(ctx context.Context, run hookRun, planned PlannedHook) (hook.Result, error) {
	var began string
	err := s.db.QueryRowContext(ctx, `SELECT server_id FROM store_hook_runs WHERE operation_id = $1 AND hook = $2 AND attempt = $3`,
		run.Receipt.OperationID, run.position, run.Receipt.Attempt).Scan(&began)
	if err == nil && s.config.Confirm != nil {
		err = s.config.Confirm()
	}
	if err != nil {
		return hook.Result{}, err
	}
	if began != "" && began != s.config.ServerID {
		return hook.Elsewhere(run.Receipt.Identity), nil
	}
	return s.runner.Run(ctx, hook.Call{Identity: run.Receipt.Identity, Hook: planned.Hook})
}

// attempt returns the current attempt at a hook or, if there is none, a fresh one that is not stored yet.
func (p *storedPlan) attempt(operationID string, position int, runs []hookRun) (run hookRun, fresh bool) {
	number := 1
	for _, earlier := range runs {
		if earlier.position == position && !earlier.superseded {
			return earlier, false
		} else if earlier.position == position {
			number = earlier.Receipt.Attempt + 1
		}
	}
	planned := p.Plan.Preview.Hooks[position]
	identity := hook.Identity{OperationID: operationID, PlanDigest: p.Plan.Digest, ArchiveDigest: planned.Archive, Phase: planned.Hook.Name, Attempt: number}
	run.position = position
	run.Receipt = hook.Receipt{SchemaVersion: schemaVersion, Identity: identity, State: hook.Running, EffectState: hook.Unknown, Observations: map[string]any{}}
	return run, true
}

// beginAttempt stores a RUNNING receipt. From then on, the operation cannot be cancelled without a verdict.
func (s *Store) beginAttempt(ctx context.Context, run hookRun, planned PlannedHook) error {
	a, err := s.archive(ctx, s.db, planned.Archive)
	if err != nil {
		return err
	}
	id := run.Receipt.OperationID
	unpack := func(dir string) error { return s.shelf.Extract(ctx, a.Pack, dir) }
	if err := s.runner.Prepare(hook.Call{Identity: run.Receipt.Identity, Hook: planned.Hook}, unpack); err != nil {
		return &operation.Pause{Phase: operation.RecoveryRequired, Why: &operation.Failure{
			Message: err.Error(), Code: string(mpack.StorageFailure),
			Hint: "It has not run. Put the cause right, and run " + command("recover", id) + ". Or do its work by hand, and run " +
				command("resolve", id, "--applied --reason ...") + ".",
		}}
	}
	return s.engine.Amend(ctx, id, func(tx db.Querier, op operation.Operation) (bool, error) {
		if op.Phase == operation.Cancelling {
			return false, operation.ErrCancelled
		}
		return false, run.save(ctx, tx)
	})
}

func command(words ...string) string { return "`howdah operations " + strings.Join(words, " ") + "`" }

// unsettled explains a receipt that is not APPLIED, and names only the ways on that are open.
func (s *Store) unsettled(run hookRun, planned PlannedHook, runs []hookRun) *operation.Failure {
	id, subject := run.Receipt.OperationID, fmt.Sprintf("the hook %s of %s", planned.Hook.Name, planned.Release)
	why := &operation.Failure{Code: string(mpack.RecoveryRequired), Details: map[string]any{"hook": run.key(), "release_id": planned.Release}}
	if run.Receipt.State == hook.Failed && !run.hasEffect() {
		why.Message = subject + " failed, and had no effect"
		if cause, given := run.Receipt.Observations[hook.LaunchError].(string); given {
			why.Message = fmt.Sprintf("%s could not be launched, and had no effect: %.500s", subject, cause)
		}
		why.Hint = "Put the cause right, and run " + command("retry", id) + "."
		if !planned.Hook.Idempotent {
			why.Hint = "It is not idempotent, so it does not run again. Do its work by hand, and run " + command("resolve", id, "--applied --reason ...") + "."
		}
		giveUp := command("cancel", id)
		if slices.ContainsFunc(runs, func(other hookRun) bool { return other.position != run.position && other.hasEffect() }) {
			giveUp = command("resolve", id, "--abandon --reason ...")
		}
		if why.Hint += " Or give up with " + giveUp; strings.HasPrefix(planned.Hook.Name, "after-") {
			why.Hint += ", which leaves the change published without this hook's work"
		}
		why.Hint += "."
		return why
	}
	if why.Message = "it is not known what " + subject + " did"; run.Receipt.EffectState == hook.Applied {
		why.Message = subject + " had an effect, and did not finish"
	}
	if detail, given := run.Receipt.Observations["detail"].(string); given {
		why.Message += fmt.Sprintf(": %.500s", detail)
	}
	why.Details["receipt_path"] = s.runner.ReceiptPath(run.Receipt.Identity)
	why.Hint = command("show", id) + " has its output. Find out what it did, finish or undo that, and record it with " +
		command("resolve", id) + " and --applied, --not-applied or --abandon."
	return why
}

// HookRuns returns every attempt at an operation's hooks, with its output.
func (s *Store) HookRuns(ctx context.Context, id string) ([]HookRun, error) {
	_, stored, err := s.findOperation(ctx, id)
	if err != nil {
		return nil, err
	}
	runs, err := readRuns(ctx, s.db, id)
	described := make([]HookRun, len(runs))
	for i, run := range runs {
		planned := stored.Plan.Preview.Hooks[run.position]
		described[i] = HookRun{Release: planned.Release, Idempotent: planned.Hook.Idempotent, Current: !run.superseded, Result: run.Result}
	}
	return described, err
}
