package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/capability"
	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/pack/metainfo"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/wire"
)

// unit is the work on one instance and on those that run beside it, in that order.
type unit struct {
	// ref and status are those of the first, which need not have any work.
	ref    render.Ref
	status wire.InstanceStatus
	works  []*work
}

func (u *unit) has(holds func(*work) bool) bool { return slices.ContainsFunc(u.works, holds) }

// disturbs reports whether the unit is serving, and one of its processes is in for the action.
func (u *unit) disturbs(action Action) bool {
	return u.status.State == wire.Healthy && !u.has(func(w *work) bool { return w.convert }) &&
		u.has(func(w *work) bool { return w.rolls() && w.action == action })
}

// turn is some units that change at the same time.
type turn struct {
	units []*unit
	rack  string
	// ungated means that the operator has accepted an outage, or that there is no way to avoid one.
	ungated bool
}

func (t turn) hosts() (hosts []string) {
	for _, u := range t.units {
		hosts = append(hosts, u.ref.Host)
	}
	return hosts
}

// shift is all the work on one component, sorted by how much care it needs.
type shift struct {
	component string
	// repairs are not serving, or are not disturbed, so they need no turns.
	repairs           []*unit
	reloads, restarts []turn
}

// standIns returns the new hosts that lead while an old one restarts. They hand back, as clients know only the old.
func (s *shift) standIns(r roster) (hosts []string) {
	for _, u := range s.repairs {
		if len(s.restarts) > 0 && r.handsOver(s.component) && u.works[0].ref == u.ref && u.works[0].action == Add {
			hosts = append(hosts, u.ref.Host)
		}
	}
	return hosts
}

// planShifts orders the work on every service, and finds out whether it can be done without an outage.
func (p *planner) planShifts(ctx context.Context, desired *state) {
	p.shifts = map[string][]*shift{}
	for _, service := range desired.Services {
		r, units := p.roster(desired, service.Name), p.unitsOf(service)
		for _, component := range service.startOrder() {
			p.shifts[service.Name] = append(p.shifts[service.Name], p.planShift(ctx, r, component, units[component]))
		}
		for _, s := range service.turnOrder(p.shifts[service.Name]) {
			for _, t := range s.restarts {
				p.plan.Turns = append(p.plan.Turns, t.describe(r, s.component))
			}
			for _, host := range s.standIns(r) {
				p.warn("%s on %s leads while the other restarts, and then hands back; clients do not know it yet, so to them %s is unavailable meanwhile",
					layout.Key(service.Name, s.component), host, service.Name)
			}
		}
	}
}

// unitsOf returns a service's units by the component of their first instance.
func (p *planner) unitsOf(service serviceState) map[string][]*unit {
	units, byRef := map[string][]*unit{}, map[render.Ref]*unit{}
	for _, w := range p.work {
		if w.ref.Service != service.Name || w.leaves() {
			continue
		}
		first := w.ref
		first.Component = cmp.Or(service.Rules[w.ref.Component].Beside, w.ref.Component)
		u := byRef[first]
		if u == nil {
			u = &unit{ref: first, status: p.observed[first]}
			byRef[first], units[first.Component] = u, append(units[first.Component], u)
		}
		if w.ref == first {
			u.works = slices.Insert(u.works, 0, w)
		} else {
			u.works = append(u.works, w)
		}
	}
	return units
}

// startOrder lists the components that have instances, each after those that it starts after.
// One that runs beside another counts as part of that.
func (s *serviceState) startOrder() (order []string) {
	present, entered := components(*s), set{}
	first := func(component string) string { return cmp.Or(s.Rules[component].Beside, component) }
	var visit func(component string)
	visit = func(component string) {
		if entered[component] {
			return
		}
		entered.add(component)
		for _, part := range present {
			for _, other := range present {
				if first(part) == component && s.startsAfter(part, other) {
					visit(first(other))
				}
			}
		}
		order = append(order, component)
	}
	for _, component := range present {
		visit(first(component))
	}
	return order
}

func (s *serviceState) startsAfter(component, other string) bool {
	own, earlier := layout.Key(s.Name, component), layout.Key(s.Name, other)
	return slices.Contains(s.After[component], earlier) || slices.ContainsFunc(s.Waits, func(wait layout.Wait) bool {
		return wait.Command == layout.Command{Subject: own, Name: metainfo.Restart} && wait.For.Subject == earlier
	})
}

// turnOrder has a rollback undo an upgrade from its end: workers must not be newer than their masters.
func (s *serviceState) turnOrder(shifts []*shift) []*shift {
	if shifts = slices.Clone(shifts); s.rollsBack() {
		slices.Reverse(shifts)
	}
	return shifts
}

func (p *planner) planShift(ctx context.Context, r roster, component string, units []*unit) *shift {
	s := &shift{component: component}
	var reloads, restarts []*unit
	for _, u := range units {
		switch {
		case u.disturbs(Restart):
			restarts = append(restarts, u)
		case u.disturbs(Reload):
			reloads = append(reloads, u)
		default:
			s.repairs = append(s.repairs, u)
		}
	}
	// Only a leader may find out that a file is bad, so it reloads first. It restarts last.
	s.reloads = r.intoTurns(component, append(leading(reloads, true), leading(reloads, false)...))
	s.restarts = p.vet(ctx, r, component, r.intoTurns(component, append(leading(restarts, false), leading(restarts, true)...)))
	return s
}

func leading(units []*unit, leads bool) []*unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.status.Leader != leads })
}

// intoTurns takes racks together, unless there is only one: that would be all at once.
func (r roster) intoTurns(component string, units []*unit) (turns []turn) {
	racks := map[string][]*unit{}
	for _, instance := range r.service.instancesOf(component) {
		racks[r.cluster.Racks[instance.Host]] = nil
	}
	if !r.service.Rules[component].ByRack || len(racks) == 1 {
		return oneByOne(units)
	}
	for _, u := range units {
		racks[r.cluster.Racks[u.ref.Host]] = append(racks[r.cluster.Racks[u.ref.Host]], u)
	}
	for _, rack := range sortedKeys(racks) {
		if len(racks[rack]) > 0 {
			turns = append(turns, turn{units: racks[rack], rack: rack})
		}
	}
	return turns
}

func oneByOne(units []*unit) (turns []turn) {
	for _, u := range units {
		turns = append(turns, turn{units: []*unit{u}})
	}
	return turns
}

// vet asks now what the gates will ask later, so that a restart which could not finish does not begin.
func (p *planner) vet(ctx context.Context, r roster, component string, turns []turn) []turn {
	key, rules := layout.Key(r.service.Name, component), r.service.Rules[component]
	if len(turns) == 0 {
		return nil
	}
	if rules.Quorum && len(r.seated(component)) == 2 {
		p.warn("%s has two members, so it has no majority while either restarts", key)
	}
	// Whatever is down on a host that can be reached is started before the first turn.
	upByThen := func(ref render.Ref) bool {
		return r.healthy(ref) || r.hosts[ref.Host].Online && !r.cluster.Maintenance[ref.Host] && p.startsOrAwaits(ref)
	}
	alone := len(r.service.instancesOf(component)) == 1
	for i, t := range turns {
		turns[i].ungated = alone || !rules.Quorum && !rules.Roles && !rules.has(pack.HookMayStop)
		if outage := r.outage(component, t.hosts(), upByThen); outage != "" {
			turns[i].ungated = true
			p.objectToTurn(key, t.hosts(), capability.Objection{Message: outage, Hint: "Bring the others back first.", Lasting: true})
		}
	}
	if alone {
		return turns
	}
	return p.askAboutTurns(ctx, r, component, turns)
}

func (p *planner) startsOrAwaits(ref render.Ref) bool {
	return slices.ContainsFunc(p.work, func(w *work) bool { return w.ref == ref && w.start })
}

// askAboutTurns takes a rack host by host if the service cannot spare all of it.
func (p *planner) askAboutTurns(ctx context.Context, r roster, component string, turns []turn) []turn {
	key := layout.Key(r.service.Name, component)
	groups := make([][]string, len(turns))
	for i, t := range turns {
		groups[i] = t.hosts()
	}
	objections, err := p.question(ctx, r, component, pack.HookMayStop, groups)
	if err != nil {
		p.warn("cannot tell yet whether %s can restart without an outage (%v); each turn waits until it can", key, err)
	}
	var split []turn
	for i, t := range turns {
		if len(t.units) > 1 && slices.ContainsFunc(objections, func(o capability.Objection) bool { return o.Group == i && !o.Lasting }) {
			split = append(split, oneByOne(t.units)...)
		} else {
			split = append(split, t)
		}
	}
	if len(split) > len(turns) {
		return p.askAboutTurns(ctx, r, component, split)
	}
	for _, objection := range objections {
		p.objectToTurn(key, groups[objection.Group], objection)
	}
	return turns
}

func (p *planner) objectToTurn(key string, hosts []string, objection capability.Objection) {
	message := fmt.Sprintf("%s cannot do without %s: %s", key, spec.SomeOf(hosts), objection.Message)
	switch {
	case !objection.Lasting:
		p.warn("%s; that turn waits for up to %s", message, gatePatience)
	case p.allowUnavailable:
		p.warn("%s", message)
	default:
		p.plan.Problems = append(p.plan.Problems, Problem{Message: message, Hint: joinSentences(objection.Hint, allowUnavailableHint), Output: objection.Items})
	}
}

func (t turn) describe(r roster, component string) Turn {
	described := Turn{Service: r.service.Name, Hosts: t.hosts(), Rack: t.rack}
	for _, u := range t.units {
		for _, w := range u.works {
			if w.action == Restart {
				described.Components = appendNew(described.Components, w.ref.Component)
			}
		}
	}
	if first := t.units[0].status; len(t.units) == 1 {
		described.Role, described.Handover = first.Role, first.Leader && r.handsOver(component)
	}
	return described
}

func (r roster) handsOver(component string) bool {
	return r.service.Rules[component].has(pack.HookHandover) && len(r.service.instancesOf(component)) > 1
}
