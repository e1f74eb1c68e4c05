package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/suggest"
)

// KindRestart is the kind of operation that pauses where a step fails, until it is resumed or cancelled.
const KindRestart = "restart"

// PlanRestart plans to restart processes with the files that they have.
func (m *Manager) PlanRestart(ctx context.Context, request RestartRequest) (Plan, error) {
	p, err := m.newErrand(ctx, request.Target, KindRestart, "restart "+request.Instances.of(strings.TrimSuffix(request.String()+"/"+request.Component, "/")))
	if err != nil {
		return Plan{}, err
	}
	p.allowUnavailable = request.AllowUnavailable
	if err := p.findRestarts(request); err != nil {
		return Plan{}, err
	}
	if len(p.work) == 0 {
		return p.saveSteps(ctx, nil)
	}
	g := newGraph(operation.Publishing)
	g.barrier("configured", g.barrier("published"))
	if !request.Rolling {
		p.addStops(g, "published")
		g.barrier("configured", "halted")
		p.warn("all of this is down at the same time; --rolling keeps services available")
	}
	if err := p.describe(ctx, p.current); err != nil {
		return Plan{}, err
	}
	for _, w := range p.work {
		// What has been stopped needs neither a turn nor a second stop.
		if w.bounce = request.Rolling; !w.bounce {
			w.action = Start
		}
	}
	p.planShifts(ctx, p.current)
	p.addServices(g, p.current)
	// With one service at a time, no gate has been passed when a step pauses the operation.
	for i, service := range p.current.Services {
		if i > 0 && request.Rolling {
			g.barrier("may roll "+service.Name, "up "+p.current.Services[i-1].Name)
		}
	}
	return p.saveSteps(ctx, g)
}

func (p *planner) findRestarts(request RestartRequest) error {
	services, err := p.current.selected(request.Service)
	if err != nil {
		return err
	}
	if request.Service != "" {
		if err := p.current.requireStarted(request.Service); err != nil {
			return err
		}
	}
	if request.Component != "" {
		if request.Service == "" {
			return refuse(ErrInvalid, "name the service of %s, as in %s/SERVICE/%[1]s", request.Component, request.Cluster)
		}
		if names := components(services[0]); !slices.Contains(names, request.Component) {
			return refuse(db.ErrNotFound, "%s has no component %q%s", request.Target, request.Component, suggest.Hint(request.Component, names))
		}
	}
	chosen, err := p.current.matchHosts(request.Hosts)
	if err != nil {
		return err
	}
	named, err := p.current.choose(request.Instances)
	if err != nil {
		return err
	}
	var resting, offline []string
	for _, service := range services {
		if len(named) > 0 && !service.hasAny(named) {
			continue
		}
		if service.Stopped {
			p.warn("%s is stopped and stays so", service.Name)
			continue
		}
		for _, instance := range service.Instances {
			status, present := p.observed[instance.Ref]
			switch {
			case request.Component != "" && instance.Component != request.Component, len(chosen) > 0 && !chosen[instance.Host], len(named) > 0 && !named[instance.Ref]:
			case p.current.Maintenance[instance.Host]:
				resting = appendNew(resting, instance.Host)
			case !p.fleetByName[instance.Host].Online:
				offline = appendNew(offline, instance.Host)
			case !present:
				return notInstalled(instance.Ref)
			default:
				p.work = append(p.work, &work{ref: instance.Ref, action: Restart, status: status, start: true})
			}
		}
	}
	if len(resting) > 0 {
		p.warn("nothing restarts on %s, because of maintenance", spec.SomeOf(resting))
	}
	for _, host := range offline {
		p.problem(host, "Start `howdah agent` there, or leave the host out with `howdah maintenance start`.", "its agent is not connected")
	}
	if p.saved.Number != p.plan.Version {
		p.warn("the saved version %d has not been applied, and a restart does not apply it", p.plan.Version)
	}
	return nil
}

func (s *state) matchHosts(patterns []string) (chosen set, err error) {
	hosts, err := s.selectHosts(patterns)
	chosen.add(hosts...)
	return chosen, err
}

// addStops stops the instances of a restart in the reverse of their order. "halted" waits for them all.
func (p *planner) addStops(g *graph, after string) {
	g.orderStops(p.current.Services, after)
	for _, w := range p.work {
		stopped := g.addFor(stepStop, "stop", w.ref, w.ref, "may stop "+keyOf(w.ref))
		g.barrier("stopped "+keyOf(w.ref), stopped)
		g.barrier("halted", stopped)
	}
}

// pauseRestart turns the failure of a step of a restart into a pause. An apply fails
// instead, since what puts it right is often another file, for which the cluster must be free.
func (m *Manager) pauseRestart(ctx context.Context, a operation.Attempt, failed error) error {
	if failed == nil || ctx.Err() != nil {
		return failed
	}
	if op, err := m.operations.Get(ctx, a.OperationID); err != nil || op.Kind != KindRestart {
		return failed
	}
	why := operation.Failure{Message: failed.Error()}
	if detailed, ok := errors.AsType[*operation.Failure](failed); ok {
		why = *detailed
	}
	return &operation.Pause{Phase: operation.RecoveryRequired, Why: &why}
}

// Resume has a restart that is paused try its step again, and go on. It does nothing to one that is under way.
func (m *Manager) Resume(ctx context.Context, id string) (operation.Operation, error) {
	err := m.operations.Amend(ctx, id, func(_ db.Querier, op operation.Operation) (bool, error) {
		switch {
		case op.Kind != KindRestart:
			return false, refuse(ErrConflict, "only a restart can be resumed, and %s is %q; run its command again, which does what is left", id, op.Title)
		case op.Phase.Finished() || op.Phase == operation.Cancelling:
			return false, refuse(ErrConflict, "cannot resume %s: it is %s", id, op.Phase)
		}
		return true, nil
	})
	if err != nil {
		return operation.Operation{}, err
	}
	return m.operations.Get(ctx, id)
}

// Actions lists what an operation on a cluster would accept now.
func Actions(op operation.Operation) (actions []string) {
	if op.Phase.Finished() || op.Phase == operation.Cancelling {
		return nil
	}
	if op.Kind == KindRestart && op.Phase.NeedsOperator() {
		actions = append(actions, "resume")
	}
	return append(actions, "cancel")
}
