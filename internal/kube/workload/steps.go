package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/kube/report"
	"howdah.dev/howdah/internal/kube/runner"
	"howdah.dev/howdah/internal/pack"
)

// step is what a cluster is doing or waiting for. It is zero once nothing is left.
type step struct{ reason, message string }

// The reasons of the conditions Progressing and Degraded.
const (
	reasonSettled     = "Settled"
	reasonStopped     = "Stopped"
	reasonStopping    = "Stopping"
	reasonStarting    = "Starting"
	reasonJoining     = "Joining"
	reasonLeaving     = "Leaving"
	reasonRestarting  = "Restarting"
	reasonRepairing   = "Repairing"
	reasonAlert       = "Alert"
	reasonDataLost    = "DataLost"
	reasonDataDamaged = "DataDamaged"
)

// turn takes one cluster a step further. Every step can be cut short and taken again.
type turn struct {
	*Engine
	*Layout
}

type roleStep func(context.Context, *Role) (step, error)

// next takes the steps that are due. A member leaves or restarts only while all the others serve.
func (t turn) next(ctx context.Context) (due step, err error) {
	if t.spec.Operation.Stopped {
		if ending := slices.Sorted(maps.Keys(t.seen.pods)); len(ending) > 0 {
			return step{reasonStopping, ending[0] + " has yet to end"}, nil
		}
		return step{}, nil
	}
	if due, err = t.first(ctx, t.replaceBroken); err != nil || due != (step{}) {
		return due, err
	}
	// No pod's start may wait for that of one which it does not need.
	for _, role := range t.spec.Roles {
		for _, start := range []roleStep{t.prepare, t.place, t.join} {
			own, ownErr := start(ctx, role)
			due, err = cmp.Or(due, own), cmp.Or(err, ownErr)
		}
	}
	if err != nil || due != (step{}) {
		return due, err
	}
	return t.first(ctx, t.awaitAll, t.inform, t.open, t.leave, t.restart, t.repair)
}

// first takes each step for each role, until one is due.
func (t turn) first(ctx context.Context, steps ...roleStep) (step, error) {
	for _, next := range steps {
		for _, role := range t.spec.Roles {
			if due, err := next(ctx, role); err != nil || due != (step{}) {
				return due, err
			}
		}
	}
	return step{}, nil
}

// runner returns the client of one component in a member's pod.
func (t turn) runner(m *member, component string) runner.Client {
	port := runner.Port
	if component != m.Role {
		port = runner.SidecarPort
	}
	return runner.Client{Address: net.JoinHostPort(m.pod.Status.PodIP, strconv.Itoa(port)), Token: string(t.spec.Secrets[runner.TokenKey])}
}

func (t turn) state(ctx context.Context, m *member) (runner.State, error) {
	if !m.running() {
		return runner.State{}, fmt.Errorf("%s does not run", m.Pod)
	}
	return t.runner(m, m.Role).State(ctx)
}

func (t turn) tell(reason, format string, args ...any) step {
	message := report.Brief(fmt.Sprintf(format, args...))
	t.Events.Eventf(t.spec.Owner, nil, corev1.EventTypeNormal, reason, reason, "%s", message)
	return step{reason, message}
}

func (t turn) mark(ctx context.Context, m *member, data string) error {
	if m.claim == nil || m.data() == data {
		return nil
	}
	return t.annotate(ctx, m.claim, map[string]string{annotationID: fmt.Sprint(m.ID), annotationData: data}, t.spec.groupLabels(m.Role, m.RoleGroup))
}

func podsOf(members []*member) (pods []string) {
	for _, m := range members {
		pods = append(pods, m.Pod)
	}
	return pods
}

// hook runs one of a role's hooks, or asks how it stands. One that the pack lacks is done.
func (t turn) hook(ctx context.Context, name string, role *Role, groups ...[]*member) (runner.Outcome, error) {
	hook, declared := t.spec.component(role).Hooks[name]
	if !declared {
		return runner.Outcome{Done: true}, nil
	}
	component := cmp.Or(hook.In, role.Name)
	hosts := t.of(t.spec.Role(cmp.Or(t.spec.Service.Components[component].Beside, component)))
	if slices.Contains(pack.OwnHooks, name) {
		hosts = groups[0]
	}
	at := slices.IndexFunc(hosts, func(m *member) bool { return m.ready() && m.staying() })
	if at < 0 {
		return runner.Outcome{}, fmt.Errorf("no %s is ready", component)
	}
	scene := capability.Scene{Component: role.Name}
	for _, group := range groups {
		scene.Groups = append(scene.Groups, podsOf(group))
	}
	for _, m := range t.members {
		if m.role != role && m.role != hosts[at].role {
			continue
		}
		described, err := t.inScene(ctx, m)
		if err != nil {
			return runner.Outcome{}, err
		}
		if scene.Members = append(scene.Members, described); t.spec.sidecar(m.role) != "" {
			described.Component, described.Ports = t.spec.sidecar(m.role), nil
			scene.Members = append(scene.Members, described)
		}
	}
	return t.runner(hosts[at], component).Hook(ctx, runner.HookCall{Hook: name, Scene: scene})
}

// inScene gives a member's ports at the IP by which its peers reach it.
func (t turn) inScene(ctx context.Context, m *member) (capability.Member, error) {
	described := capability.Member{Component: m.Role, Host: m.Pod, ID: int(m.ID), Address: m.endpoint(), Rack: m.rack, Healthy: m.ready(), Leaving: m.leaving}
	if !m.running() || m.role.Reach == AsWorker {
		return described, nil
	}
	ip := m.pod.Status.PodIP
	if m.role.Reach == ByOwnService {
		var own corev1.Service
		if err := t.Keeper.Client.Get(ctx, client.ObjectKeyFromObject(m.pod), &own); err != nil {
			return described, err
		}
		ip = own.Spec.ClusterIP
	}
	described.Ports = map[string]string{}
	for _, container := range m.pod.Spec.Containers {
		for _, port := range container.Ports {
			if container.Name == m.Role {
				described.Ports[port.Name] = net.JoinHostPort(ip, fmt.Sprint(port.ContainerPort))
			}
		}
	}
	return described, nil
}

// obstacle says why a hook has not given its consent, or returns "".
func obstacle(outcome runner.Outcome, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case !outcome.Done:
		return cmp.Or(outcome.Progress, "under way")
	case len(outcome.Answer.Objections) > 0:
		objection := outcome.Answer.Objections[0]
		if len(objection.Items) > 0 {
			return objection.Message + ", such as " + strings.Join(objection.Items[:min(len(objection.Items), 3)], ", ")
		}
		return objection.Message
	}
	return ""
}

// current is false while a StatefulSet's status is behind its spec.
func current(set *appsv1.StatefulSet) bool {
	return set != nil && set.Status.ObservedGeneration == set.Generation && set.Status.UpdateRevision != ""
}

func (t turn) awaitAll(_ context.Context, role *Role) (step, error) {
	for _, m := range t.of(role) {
		// Members of fixed roles join only once the cluster has its data.
		if m.staying() && (!m.ready() || !m.Joined && !role.Fixed) {
			return step{reasonStarting, m.describe() + t.absentGroups()}, nil
		}
	}
	for _, group := range role.Groups {
		if name := t.spec.GroupName(role.Name, group.Name); !current(t.seen.sets[name]) {
			return step{reasonStarting, "Kubernetes has yet to take up the StatefulSet " + name}, nil
		}
	}
	return step{}, nil
}

// absentGroups adds a likely cause to a wait, where a cluster was made anew without a group that it had.
func (t turn) absentGroups() string {
	if at := slices.IndexFunc(t.members, func(m *member) bool { return t.setOf(m) == nil }); at >= 0 {
		m := t.members[at]
		return fmt.Sprintf("; the cluster may need the data of %s, so give it the %s group %q again, and remove that later", m.Pod, m.Role, m.RoleGroup)
	}
	return ""
}

// open waits until a new cluster takes work.
func (t turn) open(ctx context.Context, role *Role) (step, error) {
	if t.spec.Status.Formed {
		return step{}, nil
	}
	if why := obstacle(t.hook(ctx, pack.HookReady, role)); why != "" {
		return step{reasonStarting, t.spec.component(role).Hooks[pack.HookReady].Title + ": " + why}, nil
	}
	t.spec.Status.Formed = role == t.spec.Roles[len(t.spec.Roles)-1]
	return step{}, nil
}
