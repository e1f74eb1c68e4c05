package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/pack"
)

// gatePatience is how long a turn waits for a service that cannot spare its instances.
const gatePatience = 10 * time.Minute

const allowUnavailableHint = "To go ahead all the same, add --allow-unavailable."

// gateInput asks whether some instances of a component can be down for a while.
type gateInput struct {
	hookInput
	// AllowUnavailable overrules the objections that no waiting would end.
	AllowUnavailable bool `json:"allow_unavailable,omitempty"`
}

// gate judges by how things are when a turn comes, which can be hours after its plan.
func (m *Manager) gate(ctx context.Context, a operation.Attempt, input gateInput) (operation.Outcome, error) {
	for began := time.Now(); ; {
		r, err := m.currentRoster(ctx, input.target())
		if err != nil {
			return operation.Outcome{}, err
		}
		asked := time.Now()
		objection := m.objectToStop(ctx, r, input)
		switch {
		case objection == nil:
			return operation.Outcome{}, nil
		case objection.Lasting:
			objection.Hint = joinSentences(objection.Hint, allowUnavailableHint)
			return operation.Outcome{}, failureOf(*objection)
		case time.Since(began) > gatePatience:
			objection.Message = fmt.Sprintf("it is still not safe to go on after %s: %s", gatePatience, objection.Message)
			return operation.Outcome{}, failureOf(*objection)
		}
		a.Report(operation.Progress{Text: "waiting: " + objection.Message})
		// A question that is hard to answer is asked less often.
		if err := pause(ctx, lookAgain+time.Since(asked)); err != nil {
			return operation.Outcome{}, err
		}
	}
}

func (m *Manager) objectToStop(ctx context.Context, r roster, input gateInput) *capability.Objection {
	if !slices.ContainsFunc(input.Hosts, func(host string) bool { return r.seen(r.ref(input.Component, host)).Running() }) {
		return nil // they are down already
	}
	if outage := r.outage(input.Component, input.Hosts, r.healthy); outage != "" {
		return &capability.Objection{Message: outage, Hint: "`howdah status` says what is wrong with the others."}
	}
	objections, err := m.question(ctx, r, input.Component, pack.HookMayStop, [][]string{input.Hosts})
	if err != nil {
		return &capability.Objection{Message: fmt.Sprintf("cannot tell whether it is safe: %v", err)}
	}
	for _, objection := range objections {
		if !objection.Lasting || !input.AllowUnavailable {
			return &objection
		}
	}
	return nil
}

func joinSentences(first, second string) string {
	if first == "" {
		return second
	}
	return first + " " + second
}
