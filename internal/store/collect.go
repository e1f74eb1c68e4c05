package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/operation"
)

// Collect removes the archives that nothing refers to, the plans that expired unaccepted,
// and the directories of finished hooks. Releases, operations and receipts stay on record.
func (s *Store) Collect(ctx context.Context, keep Retention, dryRun bool) (Collected, error) {
	if keep.Snapshots < 0 || keep.Uploads < 0 {
		return Collected{}, malformed("what to keep cannot be negative")
	}
	s.collecting.Lock()
	defer s.collecting.Unlock()
	// Operations are read before the state, or one that publishes in between would be in neither.
	unfinished, err := s.engine.Unfinished(ctx, OperationKind)
	if err != nil {
		return Collected{}, err
	}
	now, err := s.current(ctx, s.db)
	if err != nil {
		return Collected{}, err
	}
	started := time.Now()
	reasons, err := s.references(ctx, now, unfinished, keep, started)
	if err != nil {
		return Collected{}, fmt.Errorf("cannot find out what is still needed: %w", err)
	}
	collected, err := s.sortShelf(ctx, now, reasons)
	if err != nil {
		return Collected{}, err
	}
	const expired = ` FROM store_plans WHERE expires_at < $1 AND id NOT IN (SELECT plan_id FROM store_operations)`
	if err := s.db.QueryRowContext(ctx, `SELECT COUNT(*)`+expired, started.UnixMilli()).Scan(&collected.Plans); err != nil || dryRun {
		return collected, err
	}
	if _, err := s.db.ExecContext(ctx, `DELETE`+expired, started.UnixMilli()); err != nil {
		return Collected{}, fmt.Errorf("cannot remove expired plans: %w", err)
	}
	return collected, errors.Join(s.remove(ctx, now, collected.Removed), s.forgetHooks(unfinished))
}

// HoldArchives keeps Collect waiting until release is called.
func (s *Store) HoldArchives() (release func()) {
	s.collecting.RLock()
	return s.collecting.RUnlock
}

// remove keeps the index of an archive that the record of a release or of an accepted plan still lists.
func (s *Store) remove(ctx context.Context, now *state, archives []CollectedArchive) error {
	unpublished, err := s.queryPlans(ctx, `id IN (SELECT plan_id FROM store_operations WHERE operation_id NOT IN (SELECT operation_id FROM store_publications))`)
	if err != nil {
		return err
	}
	defer s.offers.Clear()
	defer s.definitions.Clear()
	for _, a := range archives {
		listed := slices.ContainsFunc(unpublished, func(p *storedPlan) bool { return slices.Contains(p.Plan.Mutation.ArchiveDigests, a.Archive) })
		if !listed && now.releases[a.Release].Archive != a.Archive {
			if _, err := s.db.ExecContext(ctx, `DELETE FROM store_archives WHERE digest = $1`, a.Archive); err != nil {
				return fmt.Errorf("cannot remove the index of %s: %w", a.Release, err)
			}
		}
		s.archives.Delete(a.Archive)
		if err := s.shelf.Remove(a.Archive); err != nil {
			return err
		}
		s.config.Log.Info("archive removed", "release", a.Release, "archive", a.Archive)
	}
	return nil
}

func (s *Store) queryPlans(ctx context.Context, condition string, args ...any) ([]*storedPlan, error) {
	return db.Collect(ctx, s.db, func(rows *sql.Rows) (stored *storedPlan, err error) {
		var body []byte
		if err := rows.Scan(&body); err != nil {
			return nil, err
		}
		err = json.Unmarshal(body, &stored)
		return stored, err
	}, `SELECT body FROM store_plans WHERE `+condition, args...)
}

// references gives a reason to keep each archive that has one, by its digest.
func (s *Store) references(ctx context.Context, now *state, unfinished []operation.Operation, keep Retention, at time.Time) (map[string]string, error) {
	reasons := map[string]string{}
	uploads, err := db.Collect(ctx, s.db, func(rows *sql.Rows) (digest string, err error) {
		err = rows.Scan(&digest)
		return digest, err
	}, `SELECT digest FROM store_archives WHERE uploaded_at > $1`, at.Add(-keep.Uploads).UnixMilli())
	if err != nil {
		return nil, err
	}
	for _, digest := range uploads {
		reasons[digest] = "it was uploaded recently"
	}

	signers, err := s.signers(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range now.releases {
		if slices.Contains(signers[r.Archive], builtInSigner) {
			reasons[r.Archive] = "it is built in, so there is no file to import again"
		}
	}

	clusters, err := s.config.Clusters(ctx, s.db)
	if err != nil {
		return nil, err
	}
	for i, p := range slices.Backward(now.switches()) {
		reason := ""
		if i <= keep.Snapshots {
			reason = fmt.Sprintf("a rollback to the snapshot %.12s needs it", p.snapshot)
		}
		if user := slices.IndexFunc(clusters, func(c Cluster) bool { return slices.Contains(c.Snapshots, p.snapshot) }); user >= 0 {
			reason = fmt.Sprintf("the cluster %s runs from the snapshot %.12s", clusters[user].Name, p.snapshot)
		}
		if reason != "" {
			then := now.at(p.revision)
			for _, id := range then.active() {
				reasons[then.releases[id].Archive] = reason
			}
		}
	}

	plans, err := s.livePlans(ctx, unfinished, at)
	for _, stored := range plans {
		digests := slices.Concat(stored.Plan.Mutation.ArchiveDigests, slices.Collect(maps.Values(stored.Members)))
		for _, digest := range digests {
			reasons[digest] = fmt.Sprintf("the plan to %s is open or under way", stored.Plan.Preview.Title)
		}
	}
	return reasons, err
}

// livePlans returns those that can still be accepted, and those of unfinished operations.
func (s *Store) livePlans(ctx context.Context, unfinished []operation.Operation, at time.Time) ([]*storedPlan, error) {
	plans, err := s.queryPlans(ctx, `expires_at >= $1 AND id NOT IN (SELECT plan_id FROM store_operations)`, at.UnixMilli())
	if err != nil {
		return nil, err
	}
	for _, op := range unfinished {
		stored, err := loadPlan(ctx, s.db, op.PlanID)
		if err != nil {
			return nil, err
		}
		plans = append(plans, stored)
	}
	return plans, nil
}

// sortShelf decides the fate of every archive that is outside the inventory.
func (s *Store) sortShelf(ctx context.Context, now *state, reasons map[string]string) (collected Collected, err error) {
	stored, err := s.shelf.List()
	if err != nil {
		return collected, err
	}
	for _, file := range stored {
		entry := CollectedArchive{Archive: file.Digest, Size: file.Size, Reason: "its upload did not finish"}
		a, err := s.archive(ctx, s.db, file.Digest)
		if err != nil && !errors.Is(err, db.ErrNotFound) {
			return collected, err
		}
		if a != nil {
			entry.Release, entry.Reason = a.ID(), "it was never imported"
		}
		if r := now.releases[entry.Release]; r.Archive == file.Digest && r.installed {
			continue
		} else if r.Archive == file.Digest {
			entry.Reason = "it has been uninstalled"
		}
		if reason := reasons[file.Digest]; reason != "" {
			entry.Reason = reason
			collected.Kept = append(collected.Kept, entry)
		} else {
			collected.Removed = append(collected.Removed, entry)
		}
	}
	return collected, nil
}

func (s *Store) forgetHooks(unfinished []operation.Operation) error {
	ids, err := s.runner.Operations()
	for _, id := range ids {
		if !slices.ContainsFunc(unfinished, func(op operation.Operation) bool { return op.ID == id }) {
			err = errors.Join(err, s.runner.Forget(id))
		}
	}
	return err
}
