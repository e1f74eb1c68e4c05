package cluster

import (
	"context"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/pack"
)

const kindMaintenance = "maintenance"

// PlanMaintenance plans to begin or end the maintenance of hosts. That is kept apart from the
// cluster file, so that someone else's apply does not end it.
func (m *Manager) PlanMaintenance(ctx context.Context, request MaintenanceRequest) (Plan, error) {
	if len(request.Targets) == 0 {
		return Plan{}, refuse(ErrInvalid, "name at least one host or rack")
	}
	if request.End && request.Stop {
		return Plan{}, refuse(ErrInvalid, "the end of maintenance stops nothing")
	}
	p, err := m.newErrand(ctx, Target{Cluster: request.Cluster}, kindMaintenance, "")
	if err != nil {
		return Plan{}, err
	}
	chosen, err := p.current.matchHosts(request.Targets)
	if err != nil {
		return Plan{}, err
	}
	p.allowUnavailable = request.AllowUnavailable
	if request.End {
		return p.endMaintenance(ctx, chosen)
	}
	return p.beginMaintenance(ctx, chosen, request.Stop)
}

func (p *planner) endMaintenance(ctx context.Context, chosen set) (Plan, error) {
	p.plan.Title = "end the maintenance of " + spec.SomeOf(sortedKeys(chosen))
	maps.DeleteFunc(chosen, func(host string, _ bool) bool { return !p.current.Maintenance[host] })
	if len(chosen) == 0 {
		return p.saveSteps(ctx, nil)
	}
	for _, host := range sortedKeys(chosen) {
		if !p.fleetByName[host].Online {
			p.problem(host, offlineAgentHint, "its agent is not connected")
		}
	}
	if err := p.rerender(ctx, func() { p.current.Maintenance.remove(chosen) }, sortedKeys(chosen)...); err != nil {
		return Plan{}, err
	}
	g := newGraph(operation.Publishing)
	p.addErrandWork(g, g.barrier("begun"))
	return p.saveSteps(ctx, g)
}

// beginMaintenance is never empty: after one that was cut short, it does what is left.
func (p *planner) beginMaintenance(ctx context.Context, chosen set, stop bool) (Plan, error) {
	p.plan.Title = "begin the maintenance of " + spec.SomeOf(sortedKeys(chosen))
	p.current.Maintenance.remove(chosen)
	if err := p.rerender(ctx, func() { p.current.Maintenance.add(sortedKeys(chosen)...) }); err != nil {
		return Plan{}, err
	}
	g := newGraph(operation.Publishing)
	p.addErrandWork(g, g.barrier("begun"))
	g.barrier("rested", "serving")
	g.orderStops(p.current.Services, "rested")
	for _, service := range p.current.Services {
		for _, component := range components(service) {
			var hosts []string
			for _, instance := range service.instancesOf(component) {
				if chosen[instance.Host] && !service.Stopped {
					hosts = append(hosts, instance.Host)
				}
			}
			if len(hosts) > 0 {
				p.addRest(ctx, g, p.roster(p.current, service.Name), component, hosts, stop)
			}
		}
	}
	return p.saveSteps(ctx, g)
}

func (p *planner) addRest(ctx context.Context, g *graph, r roster, component string, hosts []string, stop bool) {
	key := layout.Key(r.service.Name, component)
	if _, found := r.runner(component, pack.HookRest, hosts); found {
		g.barrier("rested", g.addHook(r, component, pack.HookRest, hosts, "serving"))
	} else if r.service.Rules[component].has(pack.HookRest) {
		p.warn("%s cannot prepare for it: %v", r.service.Name, r.noRunner(component, pack.HookRest))
	}
	running := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return !r.hosts[host].Online || !r.seen(r.ref(component, host)).Running()
	})
	if len(running) == 0 {
		return
	}
	p.vetRest(ctx, r, component, running, stop)
	if !stop {
		return
	}
	p.plan.Changes = append(p.plan.Changes, Change{Action: Stop, Service: r.service.Name, Component: component, Hosts: running})
	for _, host := range running {
		if r.handsOver(component) {
			g.barrier("rested", g.addHook(r, component, pack.HookHandover, []string{host}, "serving"))
		}
		ref := r.ref(component, host)
		g.barrier("stopped "+key, g.addFor(stepStop, "stop", ref, ref, "may stop "+key))
	}
}

// vetRest refuses an outage that the plan itself would cause, and warns of one that the operator is about to.
func (p *planner) vetRest(ctx context.Context, r roster, component string, hosts []string, stop bool) {
	key, rules := layout.Key(r.service.Name, component), r.service.Rules[component]
	var objections []capability.Objection
	switch outage := r.outage(component, hosts, r.dependable); {
	case rules.Beside != "":
	case len(r.service.instancesOf(component)) == 1:
		p.warn("%s has one instance, so it is unavailable while %s is down", key, hosts[0])
	case outage != "":
		objections = append(objections, capability.Objection{Message: outage})
	case rules.has(pack.HookRest): // that hook makes it safe, as long as others can step in
		if !slices.ContainsFunc(r.service.instancesOf(component), func(other placed) bool { return r.dependable(other.Ref) }) {
			objections = append(objections, capability.Objection{Message: "no other instance would be up"})
		}
	default:
		var err error
		if objections, err = p.question(ctx, r, component, pack.HookMayStop, [][]string{hosts}); err != nil {
			objections = append(objections, capability.Objection{Message: "cannot tell whether it is safe: " + err.Error()})
		}
	}
	for _, objection := range objections {
		if objection.Lasting = true; stop {
			p.objectToTurn(key, hosts, objection)
		} else {
			p.warn("%s cannot do without %s: %s", key, spec.SomeOf(hosts), objection.Message)
		}
	}
}
