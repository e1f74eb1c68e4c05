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
func (t turn) prepare(ctx context.Context, role *Role) (step, error) {
	if t.spec.component(role).Init == nil {
		return step{}, nil
	}
	members := t.of(role)
	empty, silent, err := t.findEmpty(ctx, members)
	if err != nil || len(empty) == 0 {
		return step{}, err
	}
	founder := slices.IndexFunc(members, func(m *member) bool { return m.data() == dataFounding })
	established := slices.ContainsFunc(members, func(m *member) bool { return m.Joined || m.data() == dataMember })
	switch {
	case slices.ContainsFunc(members, (*member).ready):
		return t.prepareToJoin(ctx, members, empty)
	case established:
		return step{reasonStarting, fmt.Sprintf("%s has no data, and waits until the others serve", empty[0].Pod)}, t.checkSurvivors(role, empty)
	case founder >= 0 && !slices.Contains(empty, members[founder]):
		return step{reasonStarting, members[founder].describe()}, nil
	case founder < 0 && len(empty) < len(members):
		return step{reasonStarting, "a new cluster starts once all its pods run: " + silent}, nil
	}
	for _, m := range t.members {
		if slices.Contains(t.spec.component(role).After, m.Role) && !m.ready() {
			return step{reasonStarting, m.describe()}, nil
		}
	}
	first := members[max(founder, 0)]
	if founder < 0 {
		if err := t.mark(ctx, first, dataFounding); err != nil {
			return step{}, err
		}
		t.tell(reasonStarting, "%s founds the cluster", first.Pod)
	}
	if why := obstacle(t.runner(first, role.Name).Prepare(ctx, runner.Preparation{ID: int(first.ID), First: true})); why != "" {
		return step{reasonStarting, fmt.Sprintf("%s founds the cluster: %s", first.Pod, why)}, nil
	}
	return step{reasonStarting, first.describe()}, nil
}

// findEmpty also describes a member that cannot be asked, if there is one.
func (t turn) findEmpty(ctx context.Context, members []*member) (empty []*member, silent string, err error) {
	for _, m := range members {
		if m.ready() {
			continue
		}
		if !m.running() || m.claim == nil {
			silent = m.describe()
			continue
		}
		switch state, err := t.state(ctx, m); {
		case err != nil:
			silent = fmt.Sprintf("%s, and the controller cannot ask it at port %d", m.describe(), runner.Port)
		case state.Damage != "":
			return nil, "", report.Stalled(reasonDataDamaged, "the data of %s %s; if none of it is needed, delete the claim %s and the pod", m.Pod, state.Damage, m.claim.Name)
		case !state.HasData:
			empty = append(empty, m)
		case m.data() == "": // its claim was restored without annotations
			if err := t.mark(ctx, m, dataMember); err != nil {
				return nil, "", err
			}
		}
	}
	return empty, silent, nil
}

// checkSurvivors reports a cluster whose members with data are too few ever to serve.
func (t turn) checkSurvivors(role *Role, empty []*member) error {
	counted, survivors := 0, 0
	for _, m := range t.of(role) {
		// One that was never taken in is not missed.
		if lost := slices.Contains(empty, m); m.Joined || !lost && m.counted() {
			if counted++; !lost {
				survivors++
			}
		}
	}
	switch {
	case survivors == 0:
		return report.Stalled(reasonDataLost, "the cluster had data, and the volume of every %s is empty; restore them, or delete the cluster and its claims to begin anew", role.Name)
	case t.spec.component(role).Count.Quorum && 2*survivors <= counted:
		return report.Stalled(reasonDataLost, "only %d of %d members have their data, which is no majority; restore the volume of %s", survivors, counted, empty[0].Pod)
	}
	return nil
}

func (t turn) prepareToJoin(ctx context.Context, members, empty []*member) (due step, err error) {
	// Should the founder now lose its data, it must not found a second service.
	for _, m := range members {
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
		if why := obstacle(t.runner(m, m.Role).Prepare(ctx, runner.Preparation{ID: int(m.ID)})); why != "" {
			due = step{reasonJoining, fmt.Sprintf("%s copies the others' data: %s", m.Pod, why)}
		}
	}
	return due, nil
}
