package store

import (
	"context"

	"howdah.dev/howdah/internal/operation"
)

// Actions lists what an operation would accept now: recover, retry, the outcomes of a resolution, and cancel.
func (s *Store) Actions(ctx context.Context, id string) (actions []string, err error) {
	op, stored, err := s.findOperation(ctx, id)
	if err != nil || op.Phase.Finished() || op.Phase == operation.Cancelling {
		return nil, err
	}
	offer := func(action string, refusal error) {
		if refusal == nil {
			actions = append(actions, action)
		}
	}
	if op.Phase == operation.RecoveryRequired {
		open, err := stored.openHook(ctx, s.db, id)
		if err != nil {
			return nil, err
		}
		offer("recover", nil)
		offer("retry", open.checkRetry())
		offer(ResolvedApplied, open.checkVerdict(ResolvedApplied))
		offer(ResolvedNotApplied, open.checkVerdict(ResolvedNotApplied))
	}
	if op.Phase.NeedsOperator() {
		offer(ResolvedAbandoned, nil)
	}
	offer("cancel", guardCancel(ctx, s.db, op))
	return actions, nil
}
