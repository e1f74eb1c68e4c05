package cluster

import (
	"context"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/suggest"
	"howdah.dev/howdah/internal/wire"
)

// noteLeftovers remembers where removed instances leave their data, until they return or it is purged.
func (p *planner) noteLeftovers(desired *state) {
	desired.Leftovers = slices.Clone(p.current.Leftovers)
	for _, w := range p.work {
		desired.Leftovers = slices.DeleteFunc(desired.Leftovers, func(left wire.Purge) bool { return left.Ref == w.ref })
		switch {
		case w.hostGone:
			desired.retireID(w.ref)
		case w.leaves() && w.have != nil && len(w.have.Data) > 0:
			desired.Leftovers = append(desired.Leftovers, wire.Purge{Ref: w.ref, Data: w.have.Data})
		}
	}
}

// retireID gives a host whose data is gone a new ID, should it ever run the component again.
func (s *state) retireID(ref render.Ref) {
	ids := slices.Clone(s.Choices.IDs[keyOf(ref)])
	if index := slices.Index(ids, ref.Host); index >= 0 {
		ids[index], s.Choices.IDs[keyOf(ref)] = "", ids
	}
}

// leftovers leaves out those that are still in use, and those on hosts that are gone.
func (r roster) leftovers() []wire.Purge {
	return slices.DeleteFunc(slices.Clone(r.cluster.Leftovers), func(left wire.Purge) bool {
		_, inUse := r.observed(left.Ref)
		_, joined := r.hosts[left.Host]
		return inUse || !joined
	})
}

func pathsOf(dirs []render.DataDir) (paths []string) {
	for _, dir := range dirs {
		paths = append(paths, dir.Path)
	}
	return paths
}

// PlanPurge plans to delete what removed instances left on disk. Each is named in full, as CLUSTER/SERVICE/COMPONENT@HOST.
func (m *Manager) PlanPurge(ctx context.Context, cluster string, names []string) (Plan, error) {
	if len(names) == 0 {
		return Plan{}, refuse(ErrInvalid, "name what to purge, as in %s/SERVICE/COMPONENT@HOST", cluster)
	}
	p, err := m.newErrand(ctx, Target{Cluster: cluster}, "purge", "purge data of "+cluster)
	if err != nil {
		return Plan{}, err
	}
	byName := map[string]wire.Purge{}
	for _, left := range p.roster(p.current, "").leftovers() {
		byName[left.String()] = left
	}
	g := newGraph(operation.Publishing)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		left, found := byName[name]
		if !found {
			return Plan{}, p.noLeftover(name, sortedKeys(byName))
		}
		if !p.fleetByName[left.Host].Online {
			p.problem(left.Host, "Start `howdah agent` there.", "its agent is not connected")
		}
		details := []string{"delete for good: " + strings.Join(pathsOf(left.Data), ", ")}
		p.plan.Changes = append(p.plan.Changes, Change{Action: Purge, Service: left.Service, Component: left.Component, Hosts: []string{left.Host}, Details: details})
		g.addFor(stepPurge, "purge", left.Ref, left)
	}
	return p.saveSteps(ctx, g)
}

func (p *planner) noLeftover(name string, known []string) error {
	for ref := range p.observed {
		if ref.String() == name {
			return refuse(ErrConflict, "%s is in use; take it out of the cluster file and apply that first", name)
		}
	}
	return refuse(db.ErrNotFound, "no removed instance named %q has left data behind%s", name, suggest.Hint(name, known))
}

func (m *Manager) purge(ctx context.Context, a operation.Attempt, task wire.Purge) (operation.Outcome, error) {
	done, err := m.call(ctx, a, wire.Task{Purge: &task})
	if err != nil {
		return done, err
	}
	return done, m.amend(ctx, task.Cluster, func(current *state) {
		current.Leftovers = slices.DeleteFunc(current.Leftovers, func(left wire.Purge) bool { return left.Ref == task.Ref })
		current.retireID(task.Ref)
		// A plan that was made before would count on the data.
		current.Revision++
	})
}
