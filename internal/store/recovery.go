package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/mpack"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/store/hook"
)

const (
	// cancelWait lets the answer to a cancellation usually say CANCELLED.
	cancelWait      = 3 * time.Second
	maxReasonLength = 2000
)

// openHook is the attempt that an operation is stuck on. Hooks run one at a time, so there is at most one.
type openHook struct {
	hookRun
	planned PlannedHook
	// unstarted means that the hook could not be launched, and that the attempt is not stored.
	unstarted bool
}

// running means that the verdict was lost to a fault, and that the step has to look again.
func (o *openHook) running() bool { return !o.unstarted && o.Receipt.State == hook.Running }

// repair calls work in a transaction, on an operation that needs recovery. Open is nil if it is not stuck on a hook.
func (s *Store) repair(ctx context.Context, id, verb string, work func(tx db.Querier, open *openHook) (resume bool, err error)) (Operation, error) {
	_, stored, err := s.findOperation(ctx, id)
	if err != nil {
		return Operation{}, err
	}
	err = s.engine.Amend(ctx, id, func(tx db.Querier, op operation.Operation) (bool, error) {
		if op.Phase != operation.RecoveryRequired && (verb != "abandon" || !op.Phase.NeedsOperator()) {
			code := mpack.UnsupportedOperation
			if op.Phase.Finished() && verb == "retry" {
				code = mpack.InvalidReceipt // as the contract has it
			}
			return false, mpack.Errorf(code, "cannot %s the operation: it is %s, not %s", verb, op.Phase, operation.RecoveryRequired).With("phase", op.Phase)
		}
		open, err := stored.openHook(ctx, tx, id)
		if err != nil {
			return false, err
		}
		return work(tx, open)
	})
	if err != nil {
		return Operation{}, err
	}
	return s.Operation(ctx, id)
}

// openHook returns nil if the operation is not stuck on a hook.
func (p *storedPlan) openHook(ctx context.Context, q db.Querier, id string) (*openHook, error) {
	key, err := operation.PausedStep(ctx, q, id)
	position, isHook := p.hookOf(key)
	if err != nil || !isHook {
		return nil, err
	}
	runs, err := readRuns(ctx, q, id)
	if err != nil {
		return nil, err
	}
	run, fresh := p.attempt(id, position, runs)
	if run.Receipt.State == hook.Applied {
		return nil, nil
	}
	return &openHook{run, p.Plan.Preview.Hooks[position], fresh}, nil
}

// Recover reads the receipt file of an open hook again, and goes on if nothing is left open. It runs no hook a second time.
func (s *Store) Recover(ctx context.Context, caller Caller, id string) (Operation, error) {
	return s.repair(ctx, id, "recover", func(tx db.Querier, open *openHook) (bool, error) {
		s.config.Log.Info("recovering", "operation", id, "by", caller.Name)
		if open == nil || open.Receipt.State == hook.Running {
			return true, nil // a fault stopped it, not a hook
		}
		receipt, valid := s.runner.Reread(hook.Call{Identity: open.Receipt.Identity, Hook: open.planned.Hook})
		if !valid || open.resolved {
			return false, nil
		}
		open.Receipt = receipt
		return s.settle(ctx, tx, open)
	})
}

// settle stores a new verdict, and says whether the operation can go on. If not, its step explains why.
func (s *Store) settle(ctx context.Context, tx db.Querier, open *openHook) (resume bool, err error) {
	if err := open.save(ctx, tx); err != nil || open.Receipt.State == hook.Applied {
		return err == nil, err
	}
	runs, err := readRuns(ctx, tx, open.Receipt.OperationID)
	if err != nil {
		return false, err
	}
	return false, operation.Explain(ctx, tx, open.Receipt.OperationID, s.unsettled(open.hookRun, open.planned, runs))
}

// Retry runs the open hook again, if it is idempotent and is known to have had no effect.
func (s *Store) Retry(ctx context.Context, caller Caller, id string) (Operation, error) {
	return s.repair(ctx, id, "retry", func(tx db.Querier, open *openHook) (bool, error) {
		if err := open.checkRetry(); err != nil {
			return false, err
		}
		s.config.Log.Info("retrying a hook", "operation", id, "hook", open.key(), "by", caller.Name)
		open.superseded = true
		return true, open.save(ctx, tx)
	})
}

// checkRetry and checkVerdict can be asked of nil.
func (o *openHook) checkRetry() error {
	switch {
	case o == nil || o.unstarted:
		return mpack.Errorf(mpack.UnsupportedOperation, "no hook has failed, so there is none to retry; recover the operation instead")
	case o.Receipt.State != hook.Failed || o.hasEffect():
		return o.refusal("is not known to have failed without effect, so running it again could double one; resolve it first")
	case !o.planned.Hook.Idempotent:
		return o.refusal("is not idempotent, so it never runs twice in one operation; `howdah operations show` names the ways on")
	}
	return nil
}

func (o *openHook) checkVerdict(outcome string) error {
	switch {
	case outcome == ResolvedAbandoned:
	case o != nil && o.running():
		return o.refusal("may still be running; recover the operation to find out")
	case o == nil || o.unstarted && outcome == ResolvedNotApplied:
		return mpack.Errorf(mpack.UnsupportedOperation, "no hook is in doubt; recover the operation, or abandon it")
	}
	return nil
}

func (o *openHook) refusal(complaint string) error {
	return mpack.Errorf(mpack.RecoveryRequired, "the hook %s of %s %s", o.planned.Hook.Name, o.planned.Release, complaint).With("hook", o.key())
}

// Resolve records an administrator's word on an operation that needs recovery. The receipt that it replaces is kept inside the new one.
func (s *Store) Resolve(ctx context.Context, caller Caller, id string, resolution Resolution) (Operation, error) {
	reason := strings.TrimSpace(resolution.Reason)
	unprintable := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }
	if reason == "" || utf8.RuneCountInString(reason) > maxReasonLength || strings.ContainsFunc(reason, unprintable) {
		return Operation{}, malformed("a resolution needs a reason, as plain text of at most %d characters", maxReasonLength)
	}
	outcomes := []string{ResolvedApplied, ResolvedNotApplied, ResolvedAbandoned}
	if !slices.Contains(outcomes, resolution.Outcome) {
		return Operation{}, malformed("unknown outcome %.100q; choose from %s", resolution.Outcome, strings.Join(outcomes, ", "))
	}
	verb := "resolve"
	if resolution.Outcome == ResolvedAbandoned {
		verb = "abandon"
	}
	return s.repair(ctx, id, verb, func(tx db.Querier, open *openHook) (bool, error) {
		if err := open.checkVerdict(resolution.Outcome); err != nil {
			return false, err
		}
		s.config.Log.Warn("resolving by hand", "operation", id, "outcome", resolution.Outcome, "by", caller.Name, "reason", reason)
		if verb == "abandon" {
			_, err := tx.ExecContext(ctx, `UPDATE store_operations SET abandoned = $1 WHERE operation_id = $2`, fmt.Sprintf("abandoned by %s: %s", caller.Name, reason), id)
			return true, err
		}
		verdict := hook.Receipt{SchemaVersion: schemaVersion, Identity: open.Receipt.Identity, State: hook.Applied, EffectState: hook.Applied}
		if resolution.Outcome == ResolvedNotApplied {
			verdict.State, verdict.EffectState = hook.Failed, hook.NotApplied
		}
		verdict.Observations = map[string]any{"reason": "RESOLVED", "detail": reason, "resolved_by": caller.Name, "resolved_at": time.Now().UnixMilli()}
		if old := open.Receipt; !open.unstarted {
			verdict.Observations["replaces"] = map[string]any{"state": old.State, "effect_state": old.EffectState, "observations": old.Observations}
		}
		open.Receipt, open.resolved = verdict, true
		return s.settle(ctx, tx, open)
	})
}

// Cancel stops an operation whose hooks have had no effect. It undoes no publication, and can be repeated.
func (s *Store) Cancel(ctx context.Context, caller Caller, id string) (Operation, error) {
	op, _, err := s.findOperation(ctx, id)
	if err != nil {
		return Operation{}, err
	}
	if err := s.engine.Cancel(ctx, id, caller.Name); err != nil && !errors.Is(err, operation.ErrFinished) {
		return Operation{}, err
	}
	waiting, stop := context.WithTimeout(ctx, cancelWait)
	defer stop()
	for !op.Phase.Finished() && waiting.Err() == nil {
		if op, err = s.engine.Wait(waiting, id, op.Revision); err != nil {
			return Operation{}, err
		}
	}
	if op.Phase.Finished() && op.Phase != operation.Cancelled {
		return Operation{}, malformed("cannot cancel the operation: it has ended as %s", op.Phase).With("phase", op.Phase)
	}
	return s.Operation(ctx, id)
}

func guardCancel(ctx context.Context, tx db.Querier, op operation.Operation) error {
	runs, err := readRuns(ctx, tx, op.ID)
	if err != nil {
		return err
	}
	for _, run := range slices.Backward(runs) {
		if !run.hasEffect() {
			continue
		}
		complaint := "may have had an effect; resolve the operation"
		if run.Receipt.State == hook.Running {
			complaint = "is running"
		} else if run.Receipt.EffectState == hook.Applied {
			complaint = "has had an effect; if the operation is stuck, resolve or abandon it"
		}
		return mpack.Errorf(mpack.RecoveryRequired, "cannot cancel the operation: its hook %s %s", run.Receipt.Phase, complaint).With("hook", run.key())
	}
	return nil
}
