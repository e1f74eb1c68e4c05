package workload

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"

	commons "howdah.dev/howdah/api/commons/v1alpha1"
	"howdah.dev/howdah/internal/kube/owned"
	"howdah.dev/howdah/internal/topology"
)

// Engine runs the clusters of one kind.
type Engine struct {
	Keeper *owned.Keeper
	Events events.EventRecorder

	// joined holds, for each cluster, the UIDs of the pods whose join hook has run.
	joined sync.Map
}

// Layout is a cluster whose objects are written.
type Layout struct {
	spec    *Spec
	members []*member
	seen    observed
	racks   topology.Table
	groups  []rendered
}

// Lay writes the objects of a spec that is checked.
func (e *Engine) Lay(ctx context.Context, s *Spec) (*Layout, error) {
	seen, err := observe(ctx, e.Keeper.Client, s)
	if err != nil {
		return nil, err
	}
	members, err := roster(s, seen)
	if err != nil {
		return nil, err
	}
	l := &Layout{spec: s, members: members, seen: seen}
	// The last member has nobody to leave to.
	s.Operation.Stopped = s.Operation.Stopped || !slices.ContainsFunc(members, (*member).staying)
	if err := l.locate(ctx, e.Keeper.Client); err != nil {
		return nil, err
	}
	if err := e.gatherSecrets(ctx, s); err != nil {
		return nil, err
	}
	l.forgetDepartures()
	if l.groups, err = l.renderGroups(); err != nil {
		return nil, err
	}
	objects, err := l.objects()
	if err != nil {
		return nil, err
	}
	if err := e.write(ctx, l, objects); err != nil {
		return nil, err
	}
	s.Status.ProductVersion = s.version()
	return l, e.keepClasses(ctx, l)
}

// of returns a role's members, by ID.
func (l *Layout) of(role *Role) []*member {
	return slices.DeleteFunc(slices.Clone(l.members), func(m *member) bool { return m.role != role })
}

// Members returns a role's, with those that have yet to leave.
func (l *Layout) Members(role *Role) []commons.Member { return statusOf(l.of(role)) }

// Nodes returns those to which a role's wanted pods are scheduled.
func (l *Layout) Nodes(role *Role) (nodes []string) {
	for _, m := range l.of(role) {
		if m.staying() && m.pod != nil && m.pod.Spec.NodeName != "" {
			nodes = append(nodes, m.pod.Spec.NodeName)
		}
	}
	return nodes
}

// ClientPorts returns the ports that clients use, as a role's first group has them.
func (l *Layout) ClientPorts(role *Role) []corev1.ServicePort {
	for _, group := range l.groups {
		if group.role == role {
			return l.spec.servicePorts(group, false)
		}
	}
	return nil
}
