package cluster

import (
	"context"
	"slices"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// Selection names instances, each as SERVICE, SERVICE/COMPONENT or SERVICE/COMPONENT@HOST.
type Selection []string

// of describes the selection within something larger, for a title.
func (s Selection) of(whole string) string {
	if len(s) == 0 {
		return whole
	}
	return spec.SomeOf(s) + " of " + whole
}

func namesOfInstance(ref render.Ref) []string {
	return []string{ref.Service, keyOf(ref), keyOf(ref) + "@" + ref.Host}
}

// choose returns the instances that a selection names. Each of its names must match some.
func (s *state) choose(selection Selection) (map[render.Ref]bool, error) {
	var wanted, matched set
	wanted.add(selection...)
	chosen := map[render.Ref]bool{}
	for _, instance := range s.instances() {
		for _, name := range namesOfInstance(instance.Ref) {
			if wanted[name] {
				chosen[instance.Ref] = true
				matched.add(name)
			}
		}
	}
	if index := slices.IndexFunc(selection, func(name string) bool { return !matched[name] }); index >= 0 {
		return nil, refuse(db.ErrNotFound, "%s has no instance of %q", s.Name, selection[index])
	}
	return chosen, nil
}

// TurnSome starts or stops some instances. One that is stopped while others of its service run
// stays down through reboots, but the next apply starts it.
func (m *Manager) TurnSome(ctx context.Context, caller Caller, cluster string, selection Selection, on bool) (operation.Operation, error) {
	current, err := m.existing(ctx, cluster)
	if err != nil {
		return operation.Operation{}, err
	}
	if len(selection) == 0 {
		return operation.Operation{}, refuse(ErrInvalid, "name at least one instance")
	}
	chosen, err := current.choose(selection)
	if err != nil {
		return operation.Operation{}, err
	}
	services := slices.DeleteFunc(slices.Clone(current.Services), func(service serviceState) bool { return !service.hasAny(chosen) })
	return m.turnInstances(ctx, caller, selection.of(cluster), current, services, on, func(ref render.Ref) bool { return chosen[ref] })
}

func (s serviceState) hasAny(chosen map[render.Ref]bool) bool {
	return slices.ContainsFunc(s.Instances, func(instance placed) bool { return chosen[instance.Ref] })
}

// turnsWhole reports whether the instances that are not chosen already are as the others will be.
func (s serviceState) turnsWhole(on bool, chosen func(render.Ref) bool, observed map[render.Ref]wire.InstanceStatus) bool {
	return !slices.ContainsFunc(s.Instances, func(instance placed) bool { return !chosen(instance.Ref) && observed[instance.Ref].Running() != on })
}

// takeRestarts has a plan start the services of some instances, and returns what makes it restart those that run.
func (p *planner) takeRestarts(selection Selection) (keep func(*work) bool, err error) {
	chosen, err := p.current.choose(selection)
	if err != nil {
		return nil, err
	}
	for _, service := range p.current.Services {
		if !service.hasAny(chosen) {
			continue
		}
		p.woken.add(service.Name)
		if err := p.current.requireStarted(slices.DeleteFunc(slices.Clone(service.Uses), func(used string) bool { return p.woken[used] })...); err != nil {
			return nil, err
		}
	}
	return func(w *work) bool {
		if chosen[w.ref] && w.start && w.status.Running() && w.action != Restart {
			w.action, w.bounce = Restart, true
		}
		return true
	}, nil
}
