package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/pack"
)

// leave retires the members that the spec has dropped. Workers go together, so that no block is copied twice.
func (t turn) leave(ctx context.Context, role *Role) (step, error) {
	going := slices.DeleteFunc(t.of(role), (*member).staying)
	if len(going) == 0 {
		return step{}, nil
	}
	if role.Reach != AsWorker {
		// One that is down goes first, since the quorum may not spare another. A StatefulSet gives up its highest ordinal.
		down := slices.DeleteFunc(slices.Clone(going), (*member).ready)
		if len(down) > 0 {
			going = down
		}
		going = []*member{slices.MaxFunc(going, func(a, b *member) int { return cmp.Compare(a.ordinal, b.ordinal) })}
	}
	names := strings.Join(podsOf(going), ", ")
	if role.Reach == AsWorker && slices.ContainsFunc(going, func(m *member) bool { return m.claim != nil && m.data() != dataDraining }) {
		if why := obstacle(t.hook(ctx, pack.HookMayLeave, role, going)); why != "" {
			return step{reasonLeaving, fmt.Sprintf("asking whether %s may leave: %s", names, why)}, nil
		}
		for _, m := range going {
			if err := t.mark(ctx, m, dataDraining); err != nil {
				return step{}, err
			}
		}
		return t.tell(reasonLeaving, "draining %s", names), nil
	}
	if why := obstacle(t.hook(ctx, pack.HookLeave, role, going)); why != "" {
		return step{reasonLeaving, fmt.Sprintf("taking out %s: %s", names, why)}, nil
	}
	for _, m := range going {
		if err := t.mark(ctx, m, dataLeft); err != nil {
			return step{}, err
		}
		t.spec.noteDeparture(m)
		t.members = slices.DeleteFunc(t.members, func(other *member) bool { return other == m })
	}
	return t.tell(reasonLeaving, "%s has left", names), nil
}
