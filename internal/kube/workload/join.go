package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/pack"
)

// annotationNudged changes to have a kubelet refresh a pod's volumes now, and not within a minute or two.
const annotationNudged = "howdah.dev/nudged"

// inform waits until a role's masters have the files that need no restart.
func (t turn) inform(ctx context.Context, role *Role) (due step, err error) {
	for _, m := range t.of(role) {
		if role.Reach != AsMaster {
			break
		}
		// One that has yet to start will read the newest.
		state, silent := t.state(ctx, m)
		if plan := t.planOf(m); silent != nil || !state.HasData || plan == nil || state.Live == plan.LiveDigest() {
			continue
		}
		due = step{reasonJoining, m.Pod + " has yet to get its newest files"}
		if now := time.Now().UTC().Truncate(3 * time.Second).Format(time.RFC3339); m.pod.Annotations[annotationNudged] != now {
			err = errors.Join(err, t.annotate(ctx, m.pod, map[string]string{annotationNudged: now}, nil))
		}
	}
	return due, err
}

func (m *member) awaitsPlace() bool {
	_, given := m.place()
	return m.role.Reach == AsWorker && m.running() && !given
}

// place lets workers start once the masters know their racks, which those ask only when a worker registers.
func (t turn) place(ctx context.Context, role *Role) (step, error) {
	waiting := slices.DeleteFunc(t.of(role), func(m *member) bool { return !m.awaitsPlace() || m.rack == "" || m.claim == nil })
	if len(waiting) == 0 {
		return step{}, nil
	}
	if at := slices.IndexFunc(t.members, func(m *member) bool { return m.role.Reach == AsMaster }); at >= 0 && !t.hasData() {
		return step{reasonStarting, t.members[at].describe()}, nil
	}
	if due, err := t.first(ctx, t.inform); err != nil || due != (step{}) {
		return due, err
	}
	for _, m := range waiting {
		if err := t.give(ctx, m, runner.Place{Address: m.Address, Ports: m.Ports, Rack: m.rack}); err != nil {
			return step{}, err
		}
	}
	return step{}, nil
}

// placeAsBefore is for a cluster whose masters are told nothing new. A worker at another address gets no
// rack, and so restarts once they are.
func (t turn) placeAsBefore(ctx context.Context) error {
	for _, m := range t.members {
		// The masters know one that drains by the address that it had.
		if !m.awaitsPlace() || !m.Joined || m.data() == dataDraining {
			continue
		}
		address, err := publishedAt(ctx, t.Keeper.Client, t.spec.Owner.GetNamespace(), m)
		if err == nil && address != nil {
			place := runner.Place{Address: address.Address, Ports: address.Ports}
			if place.Address == m.Address {
				place.Rack = m.Rack
			}
			err = t.give(ctx, m, place)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t turn) give(ctx context.Context, m *member, place runner.Place) error {
	text, err := json.Marshal(place)
	if err == nil && !m.counted() {
		err = t.mark(ctx, m, dataMember)
	}
	if err != nil {
		return err
	}
	return t.annotate(ctx, m.pod, map[string]string{runner.AnnotationPlace: string(text)}, nil)
}

// hasData reports whether the role that founds the cluster has done so.
func (t turn) hasData() bool {
	return slices.ContainsFunc(t.members, func(m *member) bool {
		return t.spec.component(m.role).Init != nil && (m.ready() || m.Joined || m.data() == dataMember)
	})
}

// join runs once for each pod, and not for each member, because a new pod may have a new address.
func (t turn) join(ctx context.Context, role *Role) (step, error) {
	// Until then, the spec can still change a fixed role.
	if !t.hasData() {
		return step{}, nil
	}
	stored, _ := t.joined.LoadOrStore(client.ObjectKeyFromObject(t.spec.Owner), &sync.Map{})
	uids := stored.(*sync.Map)
	for _, m := range t.of(role) {
		if m.leaving {
			uids.Delete(m.Pod)
		}
		if last, _ := uids.Load(m.Pod); m.leaving || !m.ready() || m.claim == nil || m.Joined && last == m.pod.UID {
			continue
		}
		if err := t.mark(ctx, m, dataMember); err != nil {
			return step{}, err
		}
		// One that has an earlier token has joined under that.
		outcome, err := t.hook(ctx, pack.HookJoin, role, []*member{m})
		if why := obstacle(outcome, err); why != "" && (!m.Joined || !errors.Is(err, runner.ErrOtherToken)) {
			return step{reasonJoining, fmt.Sprintf("%s joins: %s", m.Pod, why)}, nil
		}
		if uids.Store(m.Pod, m.pod.UID); !m.Joined {
			m.Joined, m.Rack = true, cmp.Or(m.Rack, m.rack)
			t.tell(reasonJoining, "%s has joined", m.Pod)
		}
	}
	return step{}, nil
}
