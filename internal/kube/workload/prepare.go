package workload

import (
	"context"
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/runner"
)

// prepare tells pods with empty data whether to found the service or to join it. Two
// founders would make two services of one name, so it founds only when every member has
// said that it is empty, and no claim or status remembers otherwise.
func (t turn) prepare(ctx context.Context) (step, error) {
	var empty []*member
	silent := ""
	for _, m := range t.members {
		if m.ready() {
			continue
		}
		if !m.running() || m.claim == nil {
			silent = describe(m)
			continue
		}
		switch state, err := t.runner(m).State(ctx); {
		case err != nil:
			silent = fmt.Sprintf("%s, and the controller cannot ask it at port %d", describe(m), runner.Port)
		case !state.HasData:
			empty = append(empty, m)
		case m.data() == "": // its claim was restored without annotations
			if err := t.mark(ctx, m, dataMember); err != nil {
				return step{}, err
			}
		}
	}
	if len(empty) == 0 {
		return step{}, nil
	}

	founder := slices.IndexFunc(t.members, func(m *member) bool { return m.data() == dataFounding })
	established := slices.ContainsFunc(t.members, func(m *member) bool { return m.Joined || m.data() == dataMember })
	switch {
	case slices.ContainsFunc(t.members, (*member).ready):
		return t.prepareToJoin(ctx, empty)
	case established && len(empty) == len(t.members):
		return step{}, report.Stalled(reasonDataLost, "the cluster had data, and every member's volume is empty; restore one, or delete the cluster and its claims to begin anew")
	case established:
		return step{reasonStarting, fmt.Sprintf("%s has no data, and waits until the others serve", empty[0].Pod)}, nil
	case founder >= 0 && !slices.Contains(empty, t.members[founder]):
		return step{reasonStarting, describe(t.members[founder])}, nil
	case founder < 0 && len(empty) < len(t.members):
		return step{reasonStarting, "a new cluster starts once all its pods run: " + silent}, nil
	}
	first := t.members[max(founder, 0)]
	if err := t.mark(ctx, first, dataFounding); err != nil {
		return step{}, err
	}
	if err := t.runner(first).Prepare(ctx, runner.Preparation{ID: int(first.ID), First: true}); err != nil {
		return step{reasonStarting, fmt.Sprintf("%s: %v", first.Pod, err)}, nil
	}
	return t.tell(reasonStarting, "%s founds the cluster", first.Pod), nil
}

func (t turn) prepareToJoin(ctx context.Context, empty []*member) (step, error) {
	// Should the founder now lose its data, it must not found a second service.
	for _, m := range t.members {
		if m.data() == dataFounding {
			if err := t.mark(ctx, m, dataMember); err != nil {
				return step{}, err
			}
		}
	}
	for _, m := range empty {
		if m.leaving {
			continue
		}
		if err := t.mark(ctx, m, dataMember); err != nil {
			return step{}, err
		}
		if err := t.runner(m).Prepare(ctx, runner.Preparation{ID: int(m.ID)}); err != nil {
			return step{reasonJoining, fmt.Sprintf("%s: %v", m.Pod, err)}, nil
		}
	}
	return step{}, nil
}
