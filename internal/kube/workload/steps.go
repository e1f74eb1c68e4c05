package workload

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/pack"
)

// step is what a cluster is doing or waiting for. It is zero once nothing is left.
type step struct{ reason, message string }

// The reasons of the condition Progressing.
const (
	reasonSettled    = "Settled"
	reasonStopped    = "Stopped"
	reasonStopping   = "Stopping"
	reasonStarting   = "Starting"
	reasonJoining    = "Joining"
	reasonLeaving    = "Leaving"
	reasonRestarting = "Restarting"
	reasonDataLost   = "DataLost"
)

// turn takes one cluster a step further. Every step can be cut short and taken again.
type turn struct {
	*Engine
	*Layout
}

// advance takes the first step that is due. Each waits for those before it, so a member
// leaves or restarts only while all the others serve.
func (t turn) advance(ctx context.Context) (step, error) {
	if t.spec.Stopped {
		if len(t.seen.pods) > 0 {
			return step{reasonStopping, t.seen.pods[0].Name + " has yet to end"}, nil
		}
		return step{}, nil
	}
	for _, next := range []func(context.Context) (step, error){t.replaceBroken, t.prepare, t.join, t.awaitAll, t.leave, t.restart} {
		if due, err := next(ctx); err != nil || due != (step{}) {
			return due, err
		}
	}
	return step{}, nil
}

func (t turn) runner(m *member) runner.Client {
	return runner.Client{Address: net.JoinHostPort(m.pod.Status.PodIP, strconv.Itoa(runner.Port)), Token: string(t.spec.Secrets[runner.TokenKey])}
}

func (t turn) tell(reason, format string, args ...any) step {
	t.Events.Eventf(t.spec.Owner, nil, corev1.EventTypeNormal, reason, reason, format, args...)
	return step{reason, fmt.Sprintf(format, args...)}
}

// current is false while a StatefulSet's status is behind its spec.
func current(set *appsv1.StatefulSet) bool {
	return set != nil && set.Status.ObservedGeneration == set.Generation && set.Status.UpdateRevision != ""
}

func (t turn) stale(m *member) bool {
	set := t.seen.sets[m.RoleGroup]
	return current(set) && m.pod != nil && m.pod.DeletionTimestamp == nil && m.pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision
}

func (t turn) deletePod(ctx context.Context, m *member) error {
	return client.IgnoreNotFound(t.Keeper.Client.Delete(ctx, m.pod, client.Preconditions{UID: &m.pod.UID}))
}

// replaceBroken gives the newest spec to a pod that serves nobody, since that may be its cure.
func (t turn) replaceBroken(ctx context.Context) (step, error) {
	for _, m := range t.members {
		if !t.stale(m) || m.ready() {
			continue
		}
		// The kubelet's word is seconds old, and an election is over sooner.
		if m.running() {
			if state, err := t.runner(m).State(ctx); err == nil && state.Problem == "" {
				continue
			}
		}
		return t.tell(reasonRestarting, "replacing %s, which is not ready and not up to date", m.Pod), t.deletePod(ctx, m)
	}
	return step{}, nil
}

func (t turn) mark(ctx context.Context, m *member, data string) error {
	if m.claim == nil || m.data() == data {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"%d",%q:%q}}}`, m.claim.UID, annotationID, m.ID, annotationData, data)
	return t.Keeper.Client.Patch(ctx, m.claim, client.RawPatch(types.MergePatchType, patch))
}

func (t turn) hook(ctx context.Context, name string, in *member, about ...string) error {
	if _, declared := t.spec.Service.Components[t.spec.Role].Hooks[name]; !declared {
		return nil
	}
	scene := capability.Scene{Component: t.spec.Role, Groups: [][]string{about}}
	for _, m := range t.members {
		scene.Members = append(scene.Members, capability.Member{Component: m.Role, Host: m.Pod, ID: int(m.ID), Healthy: m.ready(), Leaving: m.leaving})
	}
	_, err := t.runner(in).Hook(ctx, runner.HookCall{Hook: name, Scene: scene})
	return err
}

// join runs once for each pod, and not for each member, because a new pod may have a new address.
func (t turn) join(ctx context.Context) (step, error) {
	key, done := client.ObjectKeyFromObject(t.spec.Owner), sets.New[types.UID]()
	before, _ := t.joined.Load(key)
	earlier, _ := before.(sets.Set[types.UID])
	for _, m := range t.members {
		if m.pod != nil && m.Joined && !m.leaving && earlier.Has(m.pod.UID) {
			done.Insert(m.pod.UID)
		}
	}
	defer t.joined.Store(key, done)
	for _, m := range t.members {
		if m.leaving || !m.ready() || m.claim == nil || done.Has(m.pod.UID) {
			continue
		}
		if err := t.mark(ctx, m, dataMember); err != nil {
			return step{}, err
		}
		// One that has an earlier token has joined under that.
		if err := t.hook(ctx, pack.HookJoin, m, m.Pod); err != nil && (!m.Joined || !errors.Is(err, runner.ErrOtherToken)) {
			return step{reasonJoining, fmt.Sprintf("%s cannot join yet: %v", m.Pod, err)}, nil
		}
		if done.Insert(m.pod.UID); !m.Joined {
			m.Joined = true
			t.tell(reasonJoining, "%s has joined, with the ID %d", m.Pod, m.ID)
		}
	}
	return step{}, nil
}

func (t turn) awaitAll(context.Context) (step, error) {
	for _, m := range t.members {
		if !m.leaving && (!m.ready() || !m.Joined) {
			return step{reasonStarting, describe(m)}, nil
		}
	}
	for _, group := range t.spec.Groups {
		if !current(t.seen.sets[group.Name]) {
			return step{reasonStarting, "Kubernetes has yet to take up the StatefulSet " + t.spec.GroupName(group.Name)}, nil
		}
	}
	return step{}, nil
}

// leave retires the highest ordinal first, which is the only one that a StatefulSet can give up.
func (t turn) leave(ctx context.Context) (step, error) {
	var goes, stays *member
	for _, m := range t.members {
		if !m.leaving {
			stays = m
		} else if goes == nil || m.ordinal > goes.ordinal {
			goes = m
		}
	}
	if goes == nil {
		return step{}, nil
	}
	if err := t.hook(ctx, pack.HookLeave, stays, goes.Pod); err != nil {
		return step{reasonLeaving, fmt.Sprintf("%s cannot leave yet: %v", goes.Pod, err)}, nil
	}
	if err := t.mark(ctx, goes, dataLeft); err != nil {
		return step{}, err
	}
	t.members = slices.DeleteFunc(t.members, func(m *member) bool { return m == goes })
	return t.tell(reasonLeaving, "%s has left", goes.Pod), nil
}

// restart replaces one pod that is not up to date, and a leader only after all the others.
func (t turn) restart(ctx context.Context) (step, error) {
	if !slices.ContainsFunc(t.members, t.stale) {
		return step{}, nil
	}
	var next *member
	for _, m := range t.members {
		state, err := t.runner(m).State(ctx)
		// A pod that has the last token refuses a new one, and only its restart mends that.
		if refused := errors.Is(err, runner.ErrOtherToken) && t.stale(m); !refused && (err != nil || state.Problem != "") {
			return step{reasonRestarting, fmt.Sprintf("no pod restarts until %s is healthy", m.Pod)}, nil
		}
		if t.stale(m) && (next == nil || !state.Leads) {
			next = m
		}
	}
	return t.tell(reasonRestarting, "restarting %s", next.Pod), t.deletePod(ctx, next)
}
