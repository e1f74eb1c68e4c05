package cluster

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"howdah.dev/howdah/internal/cluster/history"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/operation"
)

// storedPlan is a plan with what it depended on, and the steps that apply it.
type storedPlan struct {
	Plan     Plan
	Revision int64
	Basis    basis
	Wiring   wiring
	// Next is the version that applying it saves, if any, and Source is that one's file.
	Next   *history.Version
	Source []byte
	// Fresh lists the secret values that are kept only as long as the plan, unless it is applied.
	Fresh []string
	Steps []storedStep
}

// storedStep keeps a step's input as the JSON that it was.
type storedStep struct {
	operation.StepSpec
	Input json.RawMessage
}

// save stores the plan with the files and instances that its steps name by digest.
func (p *planner) save(ctx context.Context, g *graph) error {
	stored := storedPlan{Plan: p.plan, Revision: p.revision, Basis: p.basis, Wiring: p.wiring, Fresh: sortedKeys(p.fresh)}
	if p.next != nil {
		stored.Next, stored.Source = p.next, p.next.Source
	}
	// Encoded by themselves, the inputs would be gone through a second time.
	var steps []operation.StepSpec
	if g != nil {
		steps = g.finish()
	}
	body, err := json.Marshal(struct {
		storedPlan
		Steps []operation.StepSpec
	}{stored, steps})
	if err != nil {
		return err
	}
	summary, err := json.Marshal(p.plan)
	if err != nil {
		return err
	}
	if err := p.storing.Wait(); err != nil {
		return err
	}
	return p.db.InTx(ctx, func(tx db.Querier) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM plans WHERE expires_at < $1`, time.Now().UnixMilli()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO plans (id, expires_at, body) VALUES ($1, $2, $3)`, p.plan.ID, p.plan.ExpiresAt.UnixMilli(), body)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO plan_summaries (plan_id, body) VALUES ($1, $2)`, p.plan.ID, summary); err != nil {
			return err
		}
		return p.storeFresh(ctx, tx, p.plan.ExpiresAt)
	})
}

// storeBlobs stores the new instances and their files. The files that a host's checker will fetch are
// there when it returns. The rest are written while the plan goes on, and save waits for them.
func (p *planner) storeBlobs(ctx context.Context) (err error) {
	checked, rest := map[string][]byte{}, map[string][]byte{}
	for _, w := range p.work {
		if !w.configure {
			continue
		}
		summary := p.summaryOf(w.want)
		if summary.body == nil {
			if summary.body, err = json.Marshal(w.want); err != nil {
				return err
			}
		}
		rest[summary.Digest] = summary.body
		files := rest
		if w.want.Validate != nil {
			files = checked
		}
		for _, file := range w.want.Files {
			// What a host has already is in use, and so is safe from pruning.
			if content, rendered := w.service.Files[file.Digest]; rendered && (w.have == nil || !slices.Contains(w.have.Files, file)) {
				files[file.Digest] = content
			}
		}
	}
	if err := db.PutRendered(ctx, p.db, checked); err != nil {
		return err
	}
	p.storing.Go(func() error { return db.PutRendered(ctx, p.db, rest) })
	return nil
}

// SavedPlan returns a plan that has not expired.
func (m *Manager) SavedPlan(ctx context.Context, id string) (Plan, error) {
	return readPlan[Plan](ctx, m.db, id, `SELECT s.body FROM plans JOIN plan_summaries s ON plan_id = id`)
}

func (m *Manager) loadPlan(ctx context.Context, id string) (storedPlan, error) {
	return readPlan[storedPlan](ctx, m.db, id, `SELECT body FROM plans`)
}

func readPlan[T any](ctx context.Context, q db.Querier, id, selection string) (stored T, err error) {
	unknown := refuse(db.ErrNotFound, "the plan %q does not exist or has expired; plan again", id)
	if uuid.Validate(id) != nil {
		return stored, unknown
	}
	var body []byte
	err = q.QueryRowContext(ctx, selection+` WHERE id = $1 AND expires_at > $2`, id, time.Now().UnixMilli()).Scan(&body)
	if errors.Is(err, sql.ErrNoRows) {
		return stored, unknown
	}
	if err == nil {
		err = json.Unmarshal(body, &stored)
	}
	if err != nil {
		return stored, fmt.Errorf("cannot load the plan %s: %w", id, err)
	}
	return stored, nil
}
