package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
)

// planDepartures decides how instances leave a service that stays, and refuses what would cost data or a majority.
func (p *planner) planDepartures(ctx context.Context, desired *state) {
	known := map[render.Ref]placed{}
	if slices.ContainsFunc(p.work, (*work).leaves) {
		for _, instance := range append(p.current.instances(), p.current.Departing...) {
			known[instance.Ref] = instance
		}
	}
	leaving := map[string][]*work{}
	for _, w := range p.work {
		if !w.leaves() {
			continue
		}
		service := desired.service(w.ref.Service)
		if instance, recorded := known[w.ref]; recorded && service != nil && desired.Founded[keyOf(w.ref)] && service.Rules[w.ref.Component].has(pack.HookLeave) {
			w.action, desired.Departing = Drain, append(desired.Departing, instance)
		}
		leaving[keyOf(w.ref)] = append(leaving[keyOf(w.ref)], w)
	}
	for _, service := range desired.Services {
		r := p.roster(desired, service.Name)
		for _, component := range sortedKeys(service.Rules) {
			key := layout.Key(service.Name, component)
			if service.Rules[component].Quorum && desired.Founded[key] && len(p.current.Choices.Hosts[key]) > 0 && len(service.instancesOf(component)) > 0 {
				p.guardQuorum(r, component, leaving[key])
			}
			if hosts := r.gatedRemovals(component, leaving[key]); len(hosts) > 0 && len(p.plan.Problems) == 0 {
				p.askAboutRemoval(ctx, r, component, hosts)
			}
			if works := slices.DeleteFunc(leaving[key], func(w *work) bool { return w.action != Drain }); len(works) > 0 {
				p.askAboutLeaving(ctx, r, component, works)
			}
		}
	}
}

func hostsOf(works []*work) (hosts []string) {
	for _, w := range works {
		hosts = append(hosts, w.ref.Host)
	}
	return hosts
}

// gatedRemovals returns the hosts on which running members of a quorum stop before its users know of their successors.
func (r roster) gatedRemovals(component string, works []*work) []string {
	if r.service == nil || !r.service.Rules[component].Quorum || len(r.service.instancesOf(component)) == 0 {
		return nil
	}
	return hostsOf(slices.DeleteFunc(slices.Clone(works), func(w *work) bool { return w.action != Remove || !w.status.Running() }))
}

// askAboutRemoval lets a service that cannot be asked pass. It is down, so numbers are all there is to go by.
func (p *planner) askAboutRemoval(ctx context.Context, r roster, component string, hosts []string) {
	objections, _ := p.question(ctx, r, component, pack.HookMayStop, [][]string{hosts})
	for _, objection := range objections {
		p.problem("", objection.Hint, "%s cannot do without %s: %s", layout.Key(r.service.Name, component), spec.SomeOf(hosts), objection.Message)
	}
}

func (p *planner) askAboutLeaving(ctx context.Context, r roster, component string, works []*work) {
	key, hosts := layout.Key(r.service.Name, component), hostsOf(works)
	if r.service.Stopped {
		p.problem("", fmt.Sprintf("Run `howdah start %s/%s` first.", r.cluster.Name, r.service.Name), "%s cannot leave %s while the service is stopped", key, spec.SomeOf(hosts))
		return
	}
	answer, err := p.consult(ctx, r, component, pack.HookMayLeave, [][]string{hosts})
	objections := answer.Objections
	if err == nil && len(objections) == 0 {
		return
	}
	problem := Problem{Message: fmt.Sprintf("cannot tell whether %s can leave %s: %v", key, spec.SomeOf(hosts), err), Hint: "Put that right first."}
	if err == nil {
		problem = Problem{Message: fmt.Sprintf("%s cannot leave %s: %s", key, spec.SomeOf(hosts), objections[0].Message), Hint: objections[0].Hint, Output: objections[0].Items}
	}
	if slices.ContainsFunc(works, func(w *work) bool { return r.healthy(w.ref) }) {
		p.plan.Problems = append(p.plan.Problems, problem)
		return
	}
	// What is dead cannot be drained, and must not stay in the cluster for ever.
	for _, w := range works {
		w.action, w.abandoned = Remove, true
		p.confirm("lose", w.ref, "It is down, so nothing can be moved off it, and %s. Whatever only it holds is lost to the service.", problem.Message)
	}
}

// guardQuorum follows a change of members step by step. Each step needs a majority before it and after it.
func (p *planner) guardQuorum(r roster, component string, leaving []*work) {
	key, seated, joins := layout.Key(r.service.Name, component), r.seated(component), r.service.Rules[component].has(pack.HookJoin)
	arriving := count(r.service.instancesOf(component), func(instance placed) bool {
		if joins {
			return r.cluster.Unseated[instance.String()]
		}
		return !slices.Contains(p.current.Choices.Hosts[key], instance.Host)
	})
	if arriving == 0 && len(leaving) == 0 {
		return
	}
	if r.service.Stopped {
		p.problem("", fmt.Sprintf("Run `howdah start %s/%s` first.", r.cluster.Name, r.service.Name), "the members of %s cannot change while the service is stopped", key)
		return
	}
	isUp := func(instance placed) bool {
		return r.healthy(instance.Ref) || r.hosts[instance.Host].Online && p.startsOrAwaits(instance.Ref)
	}
	hint := "Bring the members that are down back first."
	if !joins && len(seated)+arriving < len(r.service.instancesOf(component)) {
		hint = "An earlier change of its members did not finish. Apply that one to its end, or take it back, first."
	}
	refuseUnless := func(up, size int, when string) bool {
		if !majority(up, size) {
			p.problem("", hint, "%s would lose its majority: %d of %d members would be up %s", key, up, size, when)
		}
		return majority(up, size)
	}
	up, size := count(seated, isUp), len(seated)
	if !joins {
		// Its users know only the old members until they restart, and the one that leaves goes first.
		if refuseUnless(up, max(len(p.current.Choices.Hosts[key]), len(r.service.instancesOf(component))), "while its members change") {
			p.requireSteady(r, key)
		}
		return
	}
	if !refuseUnless(up, size, "before its members can change") {
		return
	}
	up, size = up+arriving, size+arriving
	for _, w := range r.deadFirst(leaving) {
		if r.cluster.Unseated[w.ref.String()] {
			continue
		}
		if size--; r.healthy(w.ref) {
			up--
		}
		if !refuseUnless(up, size, "once "+w.ref.Host+" has left") {
			return
		}
	}
}

func (p *planner) requireSteady(r roster, key string) {
	if slices.ContainsFunc(p.work, func(w *work) bool { return keyOf(w.ref) == key && w.action == Restart && r.healthy(w.ref) }) {
		p.problem("", "Apply the change of members by itself, and the rest after that.", "%s would lose its majority if it restarted while its members change", key)
	}
}

// deadFirst is the order in which members leave: dropping a dead one can only help the majority.
func (r roster) deadFirst(leaving []*work) []*work {
	rank := func(w *work) int {
		switch {
		case !r.healthy(w.ref):
			return 0
		case !w.status.Leader:
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(leaving), func(a, b *work) int { return cmp.Compare(rank(a), rank(b)) })
}

// addRemovals takes out what needs no draining before anything starts, which frees its ports.
func (p *planner) addRemovals(g *graph, desired *state) {
	g.orderStops(p.current.Services, "published")
	for _, w := range p.work {
		if w.action != Remove || w.hostGone {
			continue
		}
		handedOver := g.barrier("handed over "+w.ref.Service, "published")
		if r := p.roster(desired, w.ref.Service); r.service != nil && r.healthy(w.ref) {
			g.barrier(handedOver, g.addHook(r, w.ref.Component, pack.HookHandover, []string{w.ref.Host}, "published"))
		}
		if r := p.roster(desired, w.ref.Service); len(r.gatedRemovals(w.ref.Component, []*work{w})) > 0 {
			if _, canAsk := r.runner(w.ref.Component, pack.HookMayStop, nil); canAsk {
				g.barrier(handedOver, p.addGate(g, r, w.ref.Component, []string{w.ref.Host}, "published"))
			}
		}
		removed := g.addRemoval(w, handedOver, g.barrier("may stop "+keyOf(w.ref)))
		g.barrier("stopped "+keyOf(w.ref), removed)
		g.barrier("configured", removed)
	}
}

func (g *graph) addRemoval(w *work, needs ...string) string {
	return g.addFor(stepRemove, "remove", w.ref, removeInput{Ref: w.ref, Overwrite: w.overwrite}, needs...)
}

// addDrains comes last, when new instances can take over and consumers know of them.
func (p *planner) addDrains(g *graph, desired *state) {
	draining := map[string][]*work{}
	for _, w := range p.work {
		if w.action == Drain {
			draining[keyOf(w.ref)] = append(draining[keyOf(w.ref)], w)
		}
	}
	for _, key := range sortedKeys(draining) {
		first := draining[key][0].ref
		r, last := p.roster(desired, first.Service), "serving"
		together := len(draining[key])
		if r.service.Rules[first.Component].Quorum {
			together = 1
		}
		for works := range slices.Chunk(r.deadFirst(draining[key]), together) {
			last = g.addHook(r, first.Component, pack.HookLeave, hostsOf(works), last)
			g.barrier("done", last)
			for _, w := range works {
				if !w.hostGone {
					g.barrier("done", g.addRemoval(w, last))
				}
			}
		}
	}
}
