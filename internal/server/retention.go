package server

import (
	"context"
	"errors"
	"time"

	"howdah.dev/howdah/internal/audit"
	"howdah.dev/howdah/internal/httpapi"
	"howdah.dev/howdah/internal/store"
)

const (
	// firstPruning leaves a server that has just started to its agents.
	firstPruning = 10 * time.Minute
	pruningPause = 6 * time.Hour
)

// Retention says for how long history is kept. Zero means for ever.
type Retention struct {
	// History covers the steps of finished operations, and rendered files that are no longer in use.
	History time.Duration
	// Audit covers the audit log.
	Audit time.Duration
}

// DefaultRetention is that of `howdah server`.
var DefaultRetention = Retention{History: 90 * 24 * time.Hour, Audit: 400 * 24 * time.Hour}

// keepPruning returns when ctx ends. What one round fails to remove is left to the next.
func keepPruning(ctx context.Context, d httpapi.Domains, keep Retention) {
	pause := pruningPause
	for _, period := range []time.Duration{keep.History, keep.Audit} {
		if period > 0 {
			pause = min(pause, period)
		}
	}
	for next := min(firstPruning, pause); ; next = pause {
		select {
		case <-ctx.Done():
			return
		case <-time.After(next):
		}
		if err := errors.Join(pruneHistory(ctx, d, keep.History), pruneAudit(ctx, d, keep.Audit)); err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot prune the history", "error", err)
		}
	}
}

func pruneAudit(ctx context.Context, d httpapi.Domains, keep time.Duration) error {
	if keep == 0 {
		return nil
	}
	return audit.Prune(ctx, d.DB, time.Now().Add(-keep))
}

func pruneHistory(ctx context.Context, d httpapi.Domains, keep time.Duration) error {
	if keep == 0 {
		return nil
	}
	before := time.Now().Add(-keep)
	// The store's operations belong to its journal, and their receipts decide whether a hook runs again.
	operations, ofOperations := d.Operations.Prune(ctx, before, store.OperationKind)
	files, ofFiles := d.Clusters.Prune(ctx, before)
	if operations+files > 0 {
		d.Log.Info("history pruned", "operations", operations, "files", files)
	}
	return errors.Join(ofOperations, ofFiles)
}
