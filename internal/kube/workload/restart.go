package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/pack"
)

func (t turn) stale(m *member) bool {
	if m.pod == nil || m.pod.DeletionTimestamp != nil {
		return false
	}
	set := t.setOf(m)
	return current(set) && m.pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision || m.misplaced()
}

func (t turn) deletePods(ctx context.Context, members ...*member) (err error) {
	for _, m := range members {
		err = errors.Join(err, client.IgnoreNotFound(t.Keeper.Client.Delete(ctx, m.pod, client.Preconditions{UID: &m.pod.UID})))
	}
	return err
}

// replaceBroken gives the newest spec to a pod that serves nobody, since that may be its cure.
func (t turn) replaceBroken(ctx context.Context, role *Role) (step, error) {
	members := t.of(role)
	// While one that is up to date is down, the newest spec may be the very cause.
	doubted := slices.ContainsFunc(members, func(m *member) bool { return !t.stale(m) && !m.ready() })
	var next *member
	for _, m := range members {
		if !t.stale(m) || m.ready() {
			continue
		}
		// The kubelet's word is seconds old, and an election is over sooner.
		state, err := t.state(ctx, m)
		if state.Preparing || state.Served && doubted || err == nil && state.Problem == "" && t.sidecarServes(ctx, m) {
			continue
		}
		if next == nil || !state.Leads {
			next = m
		}
	}
	if next == nil {
		return step{}, nil
	}
	return t.tell(reasonRestarting, "replacing %s, which is not ready and not up to date", next.Pod), t.deletePods(ctx, next)
}

func (t turn) sidecarServes(ctx context.Context, m *member) bool {
	sidecar := t.spec.sidecar(m.role)
	if sidecar == "" {
		return true
	}
	state, err := t.runner(m, sidecar).State(ctx)
	return err == nil && state.Problem == ""
}

// restart replaces pods that are not up to date: workers a rack at a time, and others singly, with a leader last.
func (t turn) restart(ctx context.Context, role *Role) (step, error) {
	members := t.of(role)
	stale := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !t.stale(m) })
	if len(stale) == 0 {
		return step{}, nil
	}
	var leaders []*member
	next, answers := stale[0], true
	for _, m := range members {
		if role.Reach == AsWorker {
			break // the masters judge those
		}
		state, err := t.state(ctx, m)
		// A pod that has the last token refuses a new one, and only its restart mends that.
		if refused := errors.Is(err, runner.ErrOtherToken) && t.stale(m); refused {
			answers = false
		} else if err != nil || state.Problem != "" {
			return step{reasonRestarting, fmt.Sprintf("no pod restarts until %s is healthy", m.Pod)}, nil
		}
		if state.Leads {
			leaders = append(leaders, m)
		} else if t.stale(m) {
			next = m
		}
	}
	groups := [][]*member{{next}}
	if rack := slices.DeleteFunc(stale, func(m *member) bool { return m.rack != next.rack }); t.spec.component(role).RollByRack && len(rack) > 1 && len(rack) < len(members) {
		groups = [][]*member{rack, {next}}
	}
	going, why := groups[len(groups)-1], ""
	// It is no use to ask where the service cannot spare even one.
	if spare := len(members) > 2 || len(members) == 2 && !t.spec.component(role).Count.Quorum; spare && answers {
		going, why = t.mayStop(ctx, role, groups)
	}
	if why == "" && len(members) > 1 && slices.Equal(leaders, going) && t.spec.declares(role, pack.HookHandover) {
		why = obstacle(t.hook(ctx, pack.HookHandover, role, going))
	}
	if why != "" {
		return step{reasonRestarting, fmt.Sprintf("before %s restarts: %s", next.Pod, why)}, nil
	}
	return t.tell(reasonRestarting, "restarting %s", strings.Join(podsOf(going), ", ")), t.deletePods(ctx, going...)
}

// mayStop returns the first group that can be spared, or why the last cannot. Where no waiting
// would help, as with files that have one replica, it warns and lets the last go.
func (t turn) mayStop(ctx context.Context, role *Role, groups [][]*member) ([]*member, string) {
	outcome, err := t.hook(ctx, pack.HookMayStop, role, groups...)
	if errors.Is(err, runner.ErrOtherToken) {
		return groups[len(groups)-1], ""
	} else if err != nil || !outcome.Done {
		return nil, obstacle(outcome, err)
	}
	all := outcome.Answer.Objections
	for index, group := range groups {
		outcome.Answer.Objections = slices.DeleteFunc(slices.Clone(all), func(o capability.Objection) bool { return o.Group != index })
		if len(outcome.Answer.Objections) == 0 {
			return group, ""
		}
	}
	if at := slices.IndexFunc(outcome.Answer.Objections, func(o capability.Objection) bool { return !o.Lasting }); at >= 0 {
		outcome.Answer.Objections = outcome.Answer.Objections[at:]
		return nil, obstacle(outcome, nil)
	}
	last := groups[len(groups)-1]
	t.Events.Eventf(t.spec.Owner, nil, corev1.EventTypeWarning, "Unavailable", reasonRestarting, "%s", report.Brief(last[0].Pod+" restarts: "+obstacle(outcome, nil)))
	return last, ""
}

// repair has the data laid out anew once workers are in other racks.
func (t turn) repair(ctx context.Context, role *Role) (step, error) {
	moved := slices.DeleteFunc(t.of(role), func(m *member) bool { return m.rack == "" || m.rack == m.Rack })
	if len(moved) == 0 {
		return step{}, nil
	}
	if why := obstacle(t.hook(ctx, pack.HookRepair, role, moved)); why != "" {
		return step{reasonRepairing, "placing the data for the new racks: " + why}, nil
	}
	for _, m := range moved {
		m.Rack = m.rack
	}
	return step{}, nil
}
