package cluster

import (
	"context"
	"slices"
	"strings"

	"howdah.dev/howdah/internal/db"
	"howdah.dev/howdah/internal/operation"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/store"
)

// Target is a whole cluster, or one service of it.
type Target struct{ Cluster, Service string }

func (t Target) String() string { return strings.TrimSuffix(t.Cluster+"/"+t.Service, "/") }

// Start starts services in their order, and waits until they are healthy.
func (m *Manager) Start(ctx context.Context, caller Caller, target Target) (operation.Operation, error) {
	return m.turn(ctx, caller, target, true)
}

// Stop stops services in the reverse of their order. They stay down through reboots and applies.
func (m *Manager) Stop(ctx context.Context, caller Caller, target Target) (operation.Operation, error) {
	return m.turn(ctx, caller, target, false)
}

func (m *Manager) turn(ctx context.Context, caller Caller, target Target, on bool) (operation.Operation, error) {
	current, services, err := m.target(ctx, target)
	if err != nil {
		return operation.Operation{}, err
	}
	return m.turnInstances(ctx, caller, target.String(), current, services, on, func(render.Ref) bool { return true })
}

// turnInstances serves the hosts that it can reach, and fails for the others only after that.
func (m *Manager) turnInstances(ctx context.Context, caller Caller, subject string, current *state, services []serviceState,
	on bool, chosen func(render.Ref) bool,
) (operation.Operation, error) {
	g := newGraph(operation.Publishing)
	verb, past, kind, order := "stop", "stopped", stepStop, g.orderStops
	if on {
		verb, past, kind, order = "start", "started", stepStart, g.orderStarts
	}
	order(services)
	hosts := m.hostsOf(ctx, current)
	observed, offline := observedIn(current.Name, hosts), map[string]bool{}
	for _, service := range services {
		whole := service.turnsWhole(on, chosen, observed)
		current.service(service.Name).Stopped = !on && whole
		for _, instance := range service.Instances {
			_, present := observed[instance.Ref]
			switch key := keyOf(instance.Ref); {
			case !chosen(instance.Ref), current.Maintenance[instance.Host] && (on || !hosts[instance.Host].Online):
			case !hosts[instance.Host].Online:
				offline[instance.Host] = true
			case present:
				step := g.addFor(kind, verb, instance.Ref, instance.Ref, "may "+verb+" "+key)
				g.barrier(past+" "+key, step)
				g.barrier("done", step)
			case on:
				return operation.Operation{}, notInstalled(instance.Ref)
			}
		}
		if on && whole && len(offline) == 0 {
			ready := g.addServiceHook(roster{cluster: current, service: &service}, pack.HookReady, "running "+service.Name)
			g.barrier("up "+service.Name, ready)
		}
	}
	for _, service := range services {
		if err := current.requireStarted(service.Uses...); on && err != nil {
			return operation.Operation{}, err
		}
	}
	for _, host := range sortedKeys(offline) {
		g.add(stepReach, host, verb+" "+subject, host, "Start `howdah agent` there, and "+verb+" again.", g.barrier("done"))
	}
	request := current.request(verb, subject, services, g)
	request.Accept = func(ctx context.Context, tx db.Querier) error {
		if err := requireRevision(ctx, tx, current.Name, current.Revision); err != nil {
			return err
		}
		current.Revision++
		return m.glances.save(ctx, tx, current)
	}
	return m.submit(ctx, caller, current.Name, request)
}

// Check runs the services' own tests, each after those of the services that it uses.
func (m *Manager) Check(ctx context.Context, caller Caller, target Target) (operation.Operation, error) {
	current, services, err := m.target(ctx, target)
	if err != nil {
		return operation.Operation{}, err
	}
	hosts := m.hostsOf(ctx, current)
	r := roster{cluster: current, hosts: hosts}
	services = slices.DeleteFunc(slices.Clone(services), func(service serviceState) bool { return service.Check == nil })
	g := newGraph(operation.Preparing)
	for _, service := range services {
		checks := append([]render.Check{*service.Check}, service.Check.Spares...)
		check := checks[max(0, slices.IndexFunc(checks, func(check render.Check) bool { return r.dependable(check.On) }))]
		if _, present := r.observed(check.On); !present {
			return operation.Operation{}, notInstalled(check.On)
		}
		if err := current.requireStarted(append([]string{service.Name}, service.Uses...)...); err != nil {
			return operation.Operation{}, err
		}
		g.addCheck(service, check)
	}
	return m.submit(ctx, caller, current.Name, current.request("check", target.String(), services, g))
}

// request is for work that runs from the stored state, and so loads no definition.
func (s *state) request(verb, subject string, touched []serviceState, g *graph) operation.Request {
	var names []string
	for _, service := range touched {
		names = append(names, service.Name)
	}
	return operation.Request{
		Kind: verb, Title: verb + " " + subject, Steps: g.finish(),
		Snapshot: s.Snapshot, Uses: store.Uses(s.Choices.Stack, names...),
	}
}

func (s *state) requireStarted(services ...string) error {
	for _, name := range services {
		if s.service(name).Stopped {
			return refuse(ErrConflict, "%s is stopped; start it first, with `howdah start %s/%s`", name, s.Name, name)
		}
	}
	return nil
}

func (m *Manager) target(ctx context.Context, target Target) (*state, []serviceState, error) {
	current, err := m.existing(ctx, target.Cluster)
	if err != nil {
		return nil, nil, err
	}
	services, err := current.selected(target.Service)
	return current, services, err
}

func notInstalled(ref render.Ref) error {
	return refuse(ErrConflict, "%s is not installed, because the last apply did not finish; apply the cluster file again", ref)
}
