package cluster

import (
	"context"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/store"
	"howdah.dev/howdah/internal/suggest"
)

// Apply starts to carry out a plan. Confirmed must name each of its Confirmations.
func (m *Manager) Apply(ctx context.Context, caller Caller, planID string, confirmed []string) (operation.Operation, error) {
	// A repeat must find its operation even when the plan has expired since.
	if earlier, err := m.operations.Find(ctx, caller.User, caller.IdempotencyKey); err == nil && earlier.PlanID == planID {
		return earlier, nil
	}
	stored, err := m.loadPlan(ctx, planID)
	if err != nil {
		return operation.Operation{}, err
	}
	plan := stored.Plan
	if len(plan.Problems) > 0 {
		first := plan.Problems[0]
		return operation.Operation{}, refuse(ErrConflict, "the plan cannot be applied: %s", strings.TrimPrefix(first.Host+": "+first.Message, ": "))
	}
	if err := checkConfirmed("the plan", plan.Confirmations, confirmed); err != nil {
		return operation.Operation{}, err
	}
	held, shared := stored.Wiring.scopes()
	request := operation.Request{
		Kind: plan.Kind, Title: plan.Title, PlanID: planID,
		Snapshot: plan.Snapshot, Scopes: held, Uses: append(shared, store.Uses(stored.Basis.Stack, stored.Basis.Touched...)...),
		Accept: func(ctx context.Context, tx db.Querier) error {
			if err := requireRevision(ctx, tx, plan.Cluster, stored.Revision); err != nil {
				return err
			}
			if err := m.requireBasis(ctx, tx, stored.Basis); err != nil {
				return err
			}
			if err := m.requireWiring(ctx, tx, stored.Wiring); err != nil {
				return err
			}
			return m.acceptVersion(ctx, tx, stored)
		},
	}
	for _, step := range stored.Steps {
		step.StepSpec.Input = step.Input
		request.Steps = append(request.Steps, step.StepSpec)
	}
	return m.submit(ctx, caller, plan.Cluster, request)
}

// checkConfirmed also refuses a name that the plan does not ask for: left in a script,
// it would one day confirm something that nobody has looked at.
func checkConfirmed(subject string, needed []Confirmation, confirmed []string) error {
	var names, missing []string
	for _, confirmation := range needed {
		names = append(names, confirmation.Name)
		if !slices.Contains(confirmed, confirmation.Name) {
			missing = append(missing, confirmation.Name)
		}
	}
	for _, name := range confirmed {
		if !slices.Contains(names, name) {
			return refuse(ErrInvalid, "%s asks for no confirmation named %q%s", subject, name, suggest.Hint(name, names))
		}
	}
	if len(missing) > 0 {
		return refuse(ErrUnconfirmed, "nothing has changed: %s could cost data, and needs these confirmed by name: %s", subject, strings.Join(missing, ","))
	}
	return nil
}
