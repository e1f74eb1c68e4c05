package cluster

import (
	"context"
	"maps"
	"slices"

	"howdah.dev/howdah/internal/cluster/layout"
	"howdah.dev/howdah/internal/cluster/spec"
	"howdah.dev/howdah/internal/pack"
	"howdah.dev/howdah/internal/render"
	"howdah.dev/howdah/internal/survey"
)

// RackMove is a host that a plan puts in another rack.
type RackMove struct{ Host, From, To string }

// Effect is what a plan's moves will cost one component, in its pack's words.
type Effect struct {
	Service, Component, Summary string
	Figures                     map[string]int64
}

// rememberMoves notes the instances whose masters must be seen to learn of a new rack.
// Those of a service that is stopped learn all racks anew when it starts.
func (s *scene) rememberMoves(next *state) {
	next.Moving, next.Misplaced = nil, maps.Clone(s.current.Misplaced)
	maps.DeleteFunc(next.Misplaced, func(key string, _ bool) bool { return len(next.Choices.Hosts[key]) == 0 })
	var before map[render.Ref]placed
	if !maps.Equal(s.current.Racks, next.Racks) {
		before = previewOf(s.current, "").instances
	}
	for _, service := range next.Services {
		for _, instance := range service.Instances {
			_, known := before[instance.Ref]
			moves := known && s.current.Racks[instance.Host] != next.Racks[instance.Host] && !service.Stopped && next.Founded[keyOf(instance.Ref)]
			if (moves || s.current.Moving[instance.String()]) && service.Rules[instance.Component].has(pack.HookConfirmMove) {
				next.Moving.add(instance.String())
			}
		}
	}
}

// findMoves chooses those that the plan can see through. One in maintenance waits until that ends.
func (p *planner) findMoves(desired *state) {
	p.moving = map[string][]string{}
	for _, service := range desired.Services {
		for _, instance := range service.Instances {
			if service.Stopped {
				break
			}
			key := keyOf(instance.Ref)
			if desired.Moving[instance.String()] && !desired.Maintenance[instance.Host] && p.fleetByName[instance.Host].Online {
				p.moving[key] = append(p.moving[key], instance.Host)
			}
			if (len(p.moving[key]) > 0 || desired.Misplaced[key]) && service.Rules[instance.Component].has(pack.HookRepair) {
				p.repairing.add(key)
			}
		}
	}
}

// previewMoves asks each service what the moves will cost it.
func (p *planner) previewMoves(ctx context.Context, desired *state) {
	for _, host := range sortedKeys(desired.Racks) {
		if from, known := p.current.Racks[host]; known && from != desired.Racks[host] {
			p.plan.RackMoves = append(p.plan.RackMoves, RackMove{Host: host, From: from, To: desired.Racks[host]})
		}
	}
	if len(p.plan.RackMoves) > 0 {
		p.warnOfRacks(desired)
	}
	for _, service := range desired.Services {
		for _, component := range components(service) {
			key := layout.Key(service.Name, component)
			if len(p.moving[key]) == 0 && !p.repairing[key] {
				continue
			}
			answer, err := p.consult(ctx, p.roster(desired, service.Name), component, pack.HookPreviewMove, [][]string{p.moving[key]})
			if err != nil {
				p.warn("cannot tell what the racks will mean for %s: %v", key, err)
			} else if answer.Note != "" {
				p.plan.Effects = append(p.plan.Effects, Effect{Service: service.Name, Component: component, Summary: answer.Note, Figures: answer.Figures})
			}
			for _, objection := range answer.Objections {
				p.plan.Problems = append(p.plan.Problems, Problem{Message: key + " cannot move: " + objection.Message, Hint: objection.Hint, Output: objection.Items})
			}
		}
	}
}

// warnOfRacks catches a misspelled rack, and moves that leave the cluster worse off.
func (p *planner) warnOfRacks(desired *state) {
	known := slices.Compact(slices.Sorted(maps.Values(p.current.Racks)))
	var fresh []string
	for _, move := range p.plan.RackMoves {
		if _, found := slices.BinarySearch(known, move.To); !found {
			fresh = appendNew(fresh, move.To)
		}
	}
	if len(fresh) == 1 {
		p.warn("%s is a new rack; so far there are %s", fresh[0], spec.SomeOf(known))
	}
	before, after := p.current.rackSite(p.fleetByName), desired.rackSite(p.fleetByName)
	for _, group := range after.Groups {
		spread := func(site survey.Site) bool {
			return slices.ContainsFunc(group.Hosts, func(host string) bool { return site.Racks[host] != site.Racks[group.Hosts[0]] })
		}
		if group.Kind == survey.Workers && spread(before) && !spread(after) {
			p.warn("all of %s will be in %s, so nothing is spread over racks any more", layout.Key(group.Service, group.Component), after.Racks[group.Hosts[0]])
		}
	}
	earlier := before.LayoutFindings()
	for _, finding := range after.LayoutFindings() {
		if !slices.ContainsFunc(earlier, func(f survey.Finding) bool { return f.Summary == finding.Summary }) {
			p.warn("after this, %s", finding.Summary)
		}
	}
}

// takeMoving returns those of a turn's hosts that change racks, which then need no confirming at the end.
func (p *planner) takeMoving(key string, hosts []string) (taken []string) {
	var inTurn set
	inTurn.add(hosts...)
	if len(p.moving[key]) > 0 {
		taken = slices.DeleteFunc(slices.Clone(p.moving[key]), func(host string) bool { return !inTurn[host] })
		p.moving[key] = slices.DeleteFunc(p.moving[key], func(host string) bool { return inTurn[host] })
	}
	return taken
}

func (g *graph) addMoveHook(r roster, component, hook string, hosts []string, after string) string {
	if len(hosts) == 0 {
		return after
	}
	return g.addHook(r, component, hook, hosts, after)
}

// addMoveEnds confirms the moves that took no turn, and then repairs what all of them have left misplaced.
func (p *planner) addMoveEnds(g *graph, r roster, last string) string {
	for _, component := range components(*r.service) {
		key := layout.Key(r.service.Name, component)
		if last = g.addMoveHook(r, component, pack.HookConfirmMove, p.moving[key], last); p.repairing[key] {
			last = g.addHook(r, component, pack.HookRepair, nil, last)
		}
	}
	return last
}

// noteMoveHook keeps what is left of a move in the state, so that a later plan takes it up.
func (m *Manager) noteMoveHook(ctx context.Context, r roster, input hookInput) error {
	key := layout.Key(input.Service, input.Component)
	m.audits.Delete(input.Cluster)
	return m.amend(ctx, input.Cluster, func(current *state) {
		for _, host := range input.Hosts {
			delete(current.Moving, r.ref(input.Component, host).String())
		}
		if input.Hook == pack.HookRepair {
			delete(current.Misplaced, key)
		} else if r.service.Rules[input.Component].has(pack.HookRepair) {
			current.Misplaced.add(key)
		}
	})
}
